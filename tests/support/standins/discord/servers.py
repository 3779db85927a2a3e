"""Servers, their channels and the messages in them. Each change is sent to the gateway."""

import re
from functools import reduce
from operator import or_

from tests.support.harness import wait_until
from tests.support.standins.discord import payloads
from tests.support.standins.discord.payloads import snowflake

ADMINISTRATOR, VIEW, SEND, MANAGE_MESSAGES, HISTORY = 1 << 3, 1 << 10, 1 << 11, 1 << 13, 1 << 16
CONNECT, MANAGE_THREADS, SEND_IN_THREADS = 1 << 20, 1 << 34, 1 << 38
CREATE_THREADS = 1 << 35
TALK = VIEW | SEND | HISTORY | CONNECT | SEND_IN_THREADS | CREATE_THREADS
EVERYTHING = 2**53 - 1

TEXT, DM, GROUP_DM, PUBLIC_THREAD, PRIVATE_THREAD, FORUM = 0, 1, 3, 11, 12, 15
VOICE, STAGE = 2, 13
GUEST, MASKED = 1 << 4, 1 << 17
THREAD_STARTER = 21
SUPPRESS_EMBEDS, EPHEMERAL = 4, 64


class Role:
    def __init__(self, guild, name, permissions, id=None, **fields):
        self.guild, self.name, self.permissions = guild, name, permissions
        self.id, self.fields = id or snowflake(), fields
        self.tag = f"<@&{self.id}>"
        guild.roles[self.id] = self

    def set(self, permissions):
        self.permissions = permissions
        self.guild.announce("GUILD_ROLE_UPDATE", {"role": self.payload()})

    def payload(self):
        own = {"id": self.id, "name": self.name, "permissions": str(self.permissions)}
        return payloads.ROLE | own | self.fields


class Guild:
    def __init__(self, discord, name, id=None, everyone=TALK, bot_role_id=None, features=()):
        self.discord, self.name, self.id = discord, name, id or snowflake()
        self.roles, self.channels, self.features = {}, {}, list(features)
        self.nicks, self.guests = {}, {}  # Each guest's one voice channel.
        self.everyone = Role(self, "@everyone", everyone, self.id)
        bot, self.owner = discord.bot, discord.user("Owner")
        self.bot_role = Role(
            self, bot.name, TALK, bot_role_id, managed=True, tags={"bot_id": bot.id}
        )
        self.members = {bot: [self.bot_role], self.owner: []}
        discord.guilds[self.id] = self
        discord.gateway.dispatch("GUILD_CREATE", self.gateway_payload())

    def announce(self, event, data):
        self.discord.gateway.dispatch(event, {"guild_id": self.id, **data})

    def role(self, name, permissions=0):
        role = Role(self, name, permissions)
        self.announce("GUILD_ROLE_CREATE", {"role": role.payload()})
        return role

    def channel(self, name, type=TEXT, id=None, **fields):
        channel = Channel(self.discord, type, name, self, id=id)
        channel.fields |= fields
        self.announce("CHANNEL_CREATE", channel.payload())
        return channel

    def join(self, user, *roles):
        """Add a user, or a new one by name, or replace a member's roles.

        Like `remove`, it sends no event: those need the Members intent.
        """
        user = self.discord.user(user) if isinstance(user, str) else user
        self.members[user] = list(roles)
        return user

    def invite_guest(self, name, channel):
        self.guests[user := self.join(name)] = channel
        return user

    def remove(self, user):
        del self.members[user]

    def kick_bot(self):
        """People can still run commands here, if they installed the app for themselves."""
        if self.discord.guilds.pop(self.id, None):
            self.remove(self.discord.bot)
            self.discord.gateway.dispatch("GUILD_DELETE", {"id": self.id})

    def permissions(self, user):
        granted = reduce(or_, (role.permissions for role in [self.everyone, *self.members[user]]))
        return EVERYTHING if user is self.owner or granted & ADMINISTRATOR else granted

    def member_payload(self, user):
        return payloads.MEMBER | {
            "user": user.payload(),
            "roles": [role.id for role in self.members[user]],
            "nick": self.nicks.get(user),
            "flags": GUEST if user in self.guests else 0,
        }

    def payload(self):
        roles = [role.payload() for role in list(self.roles.values())]
        own = {"id": self.id, "name": self.name, "owner_id": self.owner.id, "roles": roles}
        return payloads.GUILD | own | {"features": self.features}

    def gateway_payload(self):
        channels = list(self.channels.values())
        return self.payload() | {
            "unavailable": False,
            "member_count": len(self.members),
            "members": [self.member_payload(self.discord.bot)],
            "channels": [c.payload() for c in channels if not c.parent],
            "threads": [c.payload() for c in channels if c.parent and not c.archived],
        }


class Channel:
    """A channel of any kind. `members` are those of a DM or a private thread."""

    def __init__(self, discord, type, name="", guild=None, parent=None, members=(), id=None):
        self.discord, self.type, self.name, self.guild = discord, type, name, guild
        self.id, self.parent, self.members = id or snowflake(), parent, list(members)
        self.tag = f"<#{self.id}>"
        self.overwrites, self.messages, self.archived, self.typing = {}, {}, False, 0
        self.fields, self.masked, self.archived_at = {}, False, payloads.now()
        discord.channels[self.id] = self
        if guild:
            self.owner = guild.owner
            guild.channels[self.id] = self

    def overwrite(self, who, allow=0, deny=0):
        self.overwrites[who] = (allow, deny)
        self.guild.announce("CHANNEL_UPDATE", self.payload())
        return self

    def make_private(self, *admitted):
        """Hide it from all but these roles and users, and the bot."""
        for who in (self.guild.bot_role, *admitted):
            self.overwrite(who, allow=VIEW)
        return self.overwrite(self.guild.everyone, deny=VIEW)

    def set(self, **fields):
        self.fields |= fields
        self.guild.announce("CHANNEL_UPDATE", self.payload())

    def mask(self):
        """Hide it from the bot, which is then told neither its name nor who may see it."""
        self.masked = True
        self.overwrite(self.discord.bot, deny=VIEW)

    def thread(self, name, private_to=None, id=None, owner=None):
        type = PUBLIC_THREAD if private_to is None else PRIVATE_THREAD
        members = [self.discord.bot, *(private_to or ())]
        thread = Channel(self.discord, type, name, self.guild, self, members, id)
        thread.owner = owner or self.guild.owner
        self.guild.announce("THREAD_CREATE", thread.payload())
        return thread

    def post(self, title, author, text):
        """Open a forum post. Its first message has its id."""
        thread = self.thread(title, owner=author)
        Message(thread, author, text, id=thread.id).deliver()
        return thread

    def rename(self, name):
        self.name = name
        self.guild.announce("THREAD_UPDATE", self.payload())

    def archive(self):
        """Clients drop an archived thread from their caches."""
        self.archived, self.archived_at = True, payloads.now()
        self.guild.announce("THREAD_UPDATE", self.payload())

    def delete(self):
        """Its threads go too, with no event of their own."""
        for each in [self, *(c for c in self.guild.channels.values() if c.parent is self)]:
            del self.discord.channels[each.id], self.guild.channels[each.id]
        self.guild.announce("THREAD_DELETE" if self.parent else "CHANNEL_DELETE", self.payload())

    def purge(self, *messages):
        ids = [self.messages.pop(message.id).id for message in messages]
        self.guild.announce("MESSAGE_DELETE_BULK", {"channel_id": self.id, "ids": ids})

    def allows(self, user, permissions):
        """By the steps in Discord's documentation of permission overwrites."""
        if not self.guild:
            return user in self.members
        if user not in self.guild.members:
            return False
        if self.guild.guests.get(user, self) is not self:
            return False
        if permissions & HISTORY and self.type in (VOICE, STAGE):
            permissions |= CONNECT
        if self.parent:
            outsider = self.type == PRIVATE_THREAD and user not in self.members
            return self.parent.allows(user, permissions | (MANAGE_THREADS if outsider else 0))
        granted = self.guild.permissions(user)
        if granted == EVERYTHING:
            return True
        for group in ([self.guild.everyone], self.guild.members[user], [user]):
            pairs = [self.overwrites.get(who, (0, 0)) for who in group]
            granted &= ~reduce(or_, (deny for _, deny in pairs), 0)
            granted |= reduce(or_, (allow for allow, _ in pairs), 0)
        return (permissions | VIEW) & ~granted == 0

    @property
    def replies(self):
        """The bot's messages, as they now stand."""
        return [m for m in list(self.messages.values()) if m.author is self.discord.bot]

    def wait_for(self, text):
        return wait_for(lambda: self.replies, text)

    def payload(self):
        common = {"id": self.id, "type": self.type, "flags": 0}
        common["last_message_id"] = max(list(self.messages), key=int, default=None)
        if not self.guild:
            people = [user.payload() for user in self.members if not user.bot]
            group = {"name": self.name, "icon": None, "owner_id": people[0]["id"]}
            return common | {"recipients": people} | (group if self.type == GROUP_DM else {})
        common |= {"guild_id": self.guild.id, "name": self.name}
        if self.parent:
            metadata = payloads.THREAD_METADATA | {
                "archived": self.archived,
                "archive_timestamp": self.archived_at,
            }
            place = {"parent_id": self.parent.id, "owner_id": self.owner.id}
            return payloads.THREAD | common | place | {"thread_metadata": metadata}
        overwrites = [
            {"id": who.id, "type": int(not isinstance(who, Role)), "allow": f"{a}", "deny": f"{d}"}
            for who, (a, d) in list(self.overwrites.items())
        ]
        if self.masked:
            common |= {"name": "___hidden___", "flags": MASKED}
            overwrites = [{"id": self.guild.id, "type": 0, "allow": "0", "deny": f"{VIEW}"}]
        if self.type in (VOICE, STAGE):
            common |= {"bitrate": 64000, "user_limit": 0}
        return common | {"position": 0, "permission_overwrites": overwrites} | self.fields


class Message:
    def __init__(self, channel, author, content, reply_to=None, id=None, **fields):
        self.channel, self.author, self.content, self.reply_to = channel, author, content, reply_to
        self.id, self.fields = (
            id or snowflake(),
            payloads.MESSAGE | {"type": 19 * bool(reply_to)} | fields,
        )
        self.versions = [content]
        self.file = None  # The content of what the bot attached.
        self.pinged = []  # Everyone whom the bot's message would have notified.

    @property
    def ephemeral(self):
        return bool(self.fields["flags"] & EPHEMERAL)

    @property
    def buttons(self):
        """Their ids, by label."""
        rows = self.fields["components"]
        return {each["label"]: each["custom_id"] for row in rows for each in row["components"]}

    @property
    def previews_links(self):
        return not self.fields["flags"] & SUPPRESS_EMBEDS

    @property
    def link(self):
        guild = self.channel.guild.id if self.channel.guild else "@me"
        return f"https://discord.com/channels/{guild}/{self.channel.id}/{self.id}"

    def deliver(self, event="MESSAGE_CREATE"):
        """Put it in its channel and tell the bot. Call it again for a repeated event."""
        channel, discord = self.channel, self.channel.discord
        if self.ephemeral:
            return self
        channel.messages[self.id] = self
        data = self.payload(discord.gateway.has_message_content)
        if channel.guild:
            data["guild_id"] = channel.guild.id
            if self.author in channel.guild.members:
                data["member"] = channel.guild.member_payload(self.author)
            for each in data["mentions"]:  # Only the gateway says who they are in the server.
                if (user := discord.users[each["id"]]) in channel.guild.members:
                    each["member"] = channel.guild.member_payload(user)
        if channel.allows(discord.bot, VIEW):
            discord.gateway.dispatch(event, data)
        return self

    def edit(self, content):
        self.content, self.fields["edited_timestamp"] = content, payloads.now()
        self.versions.append(content)
        return self.deliver("MESSAGE_UPDATE")

    def update(self, **fields):
        """Change it with no edit time, as a link's preview or a file's removal does."""
        self.fields |= fields
        return self.deliver("MESSAGE_UPDATE")

    def start_thread(self, name):
        thread = self.channel.thread(name, id=self.id)
        Message(thread, self.author, "", self, type=THREAD_STARTER).deliver()
        return thread

    def delete(self):
        del self.channel.messages[self.id]
        where = {"guild_id": self.channel.guild.id} if self.channel.guild else {}
        data = {"id": self.id, "channel_id": self.channel.id, **where}
        self.channel.discord.gateway.dispatch("MESSAGE_DELETE", data)

    def payload(self, with_intent=True, nested=False):
        data = self.fields | {
            "id": self.id,
            "channel_id": self.channel.id,
            "author": self.author.payload(),
            "content": self.content,
            "mentions": [user.payload() for user in self._mentioned()],
            "mention_roles": list(set(re.findall(r"<@&(\d+)>", self.content))),
            "mention_everyone": "@everyone" in self.content,
        }
        if self.reply_to:
            target = self.reply_to
            reference = {"type": 0, "channel_id": target.channel.id, "message_id": target.id}
            data["message_reference"] = reference
            if not nested:
                exists = target.id in target.channel.messages
                data["referenced_message"] = target.payload(with_intent, True) if exists else None
        called = self.channel.discord.bot in (self.author, *self._mentioned())
        if self.channel.guild and not (with_intent or called):
            data |= {"content": "", "attachments": [], "embeds": [], "components": []}
            data = {key: data[key] for key in data.keys() - {"poll", "message_snapshots"}}
        return data

    def _mentioned(self):
        users = self.channel.discord.users
        return [users[id] for id in set(re.findall(r"<@!?(\d+)>", self.content)) if id in users]


def wait_for(messages, text):
    def found():
        return next((message for message in messages() if text in message.content), None)

    return wait_until(found, explain=lambda: f"No {text!r} in {[m.content for m in messages()]}")
