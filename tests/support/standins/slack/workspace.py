"""What people do in the workspace, and what they see."""

import time

from bot.platforms.slack.setup import build_manifest
from tests.support.harness import wait_until
from tests.support.standins.slack.agents import Agents
from tests.support.standins.slack.methods import Post, buttons

MESSAGE_EVENTS = {"channel": "channels", "group": "groups", "im": "im", "mpim": "mpim"}
UNFINISHED = ("…_", " …")


def _about(post):
    return {"message": post.payload()}


def _choose(name, post):
    shortcuts = build_manifest()["features"]["shortcuts"]
    (id,) = [shortcut["callback_id"] for shortcut in shortcuts if shortcut["name"] == name]
    return {"type": "message_action", "callback_id": id} | _about(post)


class SlackStandIn(Agents):
    def user(self, name, *, id=None, guest=False, admin=False, outsider=False, **fields):
        id = id or f"U{next(self._serial):08}"
        self.users[id] = {
            "id": id,
            "team_id": "T0OUTSIDE" if outsider else self.team,
            "name": name.lower(),
            "profile": {"display_name": name, "real_name": name},
            "tz": "Europe/London",
            "is_restricted": guest,
            "is_admin": admin,
            **fields,
        }
        return id

    def channel(self, name, members, *, id=None, private=False, invited=True, **fields):
        """Its first member is its creator. Unless `invited` is false, the bot is in it."""
        id = id or f"C{next(self._serial):08}"
        flags = {"is_private": private, "creator": members[0], **fields}
        self.channels[id] = {"id": id, "name": name, **flags}
        self.members[id] = {*members, *[self.bot] * invited}
        return id

    def group_dm(self, members):
        return self.channel("mpdm-" + "--".join(members), members, private=True, is_mpim=True)

    def join(self, user, channel):
        self.members[channel].add(user)
        self.event({"type": "member_joined_channel", "user": user, "channel": channel})

    def leave(self, user, channel):
        self.members[channel].remove(user)
        self.event({"type": "member_left_channel", "user": user, "channel": channel})

    def make_private(self, channel):
        self.channels[channel]["is_private"] = True
        creator = self.channels[channel]["creator"]
        self.say(creator, channel, "made this private", subtype="channel_convert_to_private")

    def share_outside(self, channel, new):
        """Share a private channel with another organisation, which gives it a new id."""
        self.channels[new] = self.channels.pop(channel) | {"id": new, "is_ext_shared": True}
        self.members[new] = self.members.pop(channel)
        for post in self.posts:
            post.channel = new if post.channel == channel else post.channel
        self.event({"type": "channel_id_changed", "old_channel_id": channel, "new_channel_id": new})

    def change_user(self, user, **fields):
        self.users[user] |= fields
        self.event({"type": "user_change", "user": self.users[user]})

    def dm(self, user, text, thread=""):
        return self.say(user, self.dm_channel(user), text, thread)

    def mention(self, user, channel, text, thread=""):
        return self.say(user, channel, f"<@{self.bot}> {text}", thread)

    def say(self, user, channel, text, thread="", **fields):
        """`text` is in Slack's markup, and `thread` is the ts of the thread's first message."""
        post = self.write(user, channel, text, thread, **fields)
        self.announce(post)
        return post

    def write(self, user, channel, text, thread="", *, at=None, **fields):
        """Add a message to the history with no event, as if the bot was away at that time."""
        ts = f"{int(at.timestamp())}.{next(self._serial):06}" if at else self.next_ts()
        post = Post(channel, user, ts, text, thread, fields=fields)
        self.posts.append(post)
        return post

    def alert(self, channel, name, text="", **fields):
        """Post as a webhook does."""
        sender = {"subtype": "bot_message", "bot_id": "B0WEBHOOK", "username": name}
        return self.say("", channel, text, **sender, **fields)

    def share(self, user, channel, text, name, content, **details):
        id = f"F{next(self._serial):08}"
        self.files[id] = content
        file = {
            "id": id,
            "name": name,
            "size": len(content),
            "url_private": f"{self.url}/files/{id}",
        }
        return self.say(user, channel, text, subtype="file_share", files=[file | details])

    def announce(self, post, attempt=0, **fields):
        """Send a message's events. A second call is a duplicate delivery."""
        message = post.payload() | fields
        if f"<@{self.bot}>" in post.text and self.kind(post.channel) != "im":
            self.event(message | {"type": "app_mention", "channel": post.channel}, attempt)
        self._message_event(post.channel, message, attempt)

    def edit(self, post, text, **fields):
        before = post.payload()
        post.earlier.append(post.text)
        post.text = text
        post.fields |= fields | {"edited": {"user": post.user, "ts": self.next_ts()}}
        after = post.payload()
        self._revise(post, "message_changed", message=after, previous_message=before)
        if f"<@{self.bot}>" in text and self.kind(post.channel) != "im":
            self.event(after | {"type": "app_mention", "channel": post.channel})

    def delete(self, post):
        post.deleted = True
        before = post.payload()
        if self._replies(post):
            after = self.describe(post)
            self._revise(post, "message_changed", message=after, previous_message=before)
        else:
            self._revise(post, "message_deleted", deleted_ts=post.ts, previous_message=before)

    def delete_file(self, post, announced=("file_deleted", "message_changed")):
        """Delete a message's first file. That leaves a tombstone, and doesn't count as an edit."""
        before, (file, *others) = post.payload(), post.fields["files"]
        post.fields["files"] = [{"id": file["id"], "mode": "tombstone"}, *others]
        if "file_deleted" in announced:
            self.event({"type": "file_deleted", "file_id": file["id"]})
        if "message_changed" in announced:
            self._revise(post, "message_changed", message=post.payload(), previous_message=before)

    def event(self, event, attempt=0):
        """Like Slack, send only what the manifest subscribes to."""
        name = event["type"]
        if name == "message":
            name += "." + MESSAGE_EVENTS[event["channel_type"]]
        if (
            self.connected
            and name in build_manifest()["settings"]["event_subscriptions"]["bot_events"]
        ):
            ids = {"team_id": self.team, "event_id": f"Ev{next(self._serial):08}"}
            payload = {"type": "event_callback", "event_time": int(time.time()), "event": event}
            self.deliver("events_api", ids | payload, attempt)

    def response_url(self, user, channel):
        key = str(next(self._serial))
        self._commands[key] = (channel, user, [])
        return f"{self.url}/respond/{key}"

    def command(self, user, channel, text, name="/memory"):
        """Run a slash command and return the first message that it brings."""
        start = Post(channel, user, self.next_ts(), text)
        payload = {
            "command": name,
            "text": text,
            "team_id": self.team,
            "user_id": user,
            "user_name": self.users[user]["name"],
            "channel_id": channel,
            "response_url": self.response_url(user, channel),
        }
        self.deliver("slash_commands", payload)
        return self._wait(lambda: self.since(start) or self.since(start, self.dm_channel(user)))[0]

    def press(self, user, post, label):
        """Press a message's button, and return the first message that it brings."""
        container = {"type": "message", "message_ts": post.ts, "is_ephemeral": bool(post.only_for)}
        container |= {"thread_ts": post.thread} if post.thread else {}
        fields = {"type": "block_actions", "actions": [post.buttons[label]], "container": container}
        return self._interact(user, post, fields | ({} if post.only_for else _about(post)))

    def shortcut(self, user, post, name):
        return self._interact(user, post, _choose(name, post))

    def ask_about(self, user, post, question=None, meanwhile=lambda: None):
        """Use the shortcut and send its form. Return the first message that it brings."""
        trigger = f"trigger-{next(self._serial)}"
        self.forms[trigger] = None
        who = {"user": {"id": user}, "team": {"id": self.team}}
        chosen = _choose("Ask about this", post) | {"channel": {"id": post.channel}}
        self.deliver("interactive", who | chosen | {"trigger_id": trigger})
        form = self._wait(lambda: self.forms[trigger])
        meanwhile()
        (block,) = form["blocks"]
        values = {block["block_id"]: {block["element"]["action_id"]: {"value": question}}}
        start = Post(post.channel, user, self.next_ts(), "")
        sent = {"type": "view_submission", "view": form | {"state": {"values": values}}}
        self.deliver("interactive", who | sent)
        return self._wait(lambda: self.since(start) or self.since(start, self.dm_channel(user)))[0]

    def open_home(self, user, pressing=""):
        """The text of the Home tab, once opened or once a button on it has been pressed."""
        shown = self.homes.pop(user, [])
        if pressing:
            who = {"user": {"id": user}, "team": {"id": self.team}, "container": {"type": "view"}}
            pressed = {"type": "block_actions", "actions": [buttons(shown)[pressing]]}
            self.deliver("interactive", who | pressed)
        else:
            where = {"channel": self.dm_channel(user), "tab": "home"}
            self.event({"type": "app_home_opened", "user": user} | where)
        blocks = self._wait(lambda: self.homes.get(user))
        return "\n".join(block["text"]["text"] for block in blocks if "text" in block)

    def _interact(self, user, post, fields):
        start = Post(post.channel, user, self.next_ts(), "")
        where = {"user": {"id": user}, "team": {"id": self.team}, "channel": {"id": post.channel}}
        url = self.response_url(user, post.channel)
        self.deliver("interactive", where | fields | {"response_url": url})
        return self._wait(lambda: self.since(start))[0]

    def since(self, post, channel=None):
        """The bot's messages in the post's channel since it was sent, drafts included."""
        return [
            other
            for other in list(self.posts)
            if other.user == self.bot and other.channel == (channel or post.channel)
            if other.ts > post.ts and not other.deleted
        ]

    def answer(self, post, containing="", *, ephemeral=False):
        """Wait for the first finished message that follows the post and holds the text."""

        def finished():
            for other in self.since(post):
                wanted = bool(other.only_for) == ephemeral and containing in other.text
                if wanted and not (other.streaming or other.text.endswith(UNFINISHED)):
                    return other
            return None

        return self._wait(finished)

    def wait_until_connected(self, connections=1):
        self._wait(lambda: self.connections >= connections and self.connected)

    def _wait(self, condition):
        return wait_until(condition, explain=lambda: f"{self.posts[-5:]} {self.violations}")

    def _revise(self, post, subtype, **fields):
        event = {"type": "message", "subtype": subtype, "hidden": True, "ts": self.next_ts()}
        self._message_event(post.channel, event | fields)

    def _message_event(self, channel, event, attempt=0):
        if self.bot in self.members[channel]:
            self.event(event | {"channel": channel, "channel_type": self.kind(channel)}, attempt)
