"""The Web API's methods, over the workspace's state."""

import itertools
import json
import re
import time
from dataclasses import dataclass, field

from bot.platforms.slack.setup import build_manifest
from tests.support.standins.slack.server import Refusal, Server

TEAM = "T0STANDIN"
BOT = "U0ROSEMARY"
LIMIT = 4000
RESPONSES = 5
PING = re.compile(r"<[@!]")
READ_SCOPES = {
    "channel": "channels:read",
    "group": "groups:read",
    "im": "im:read",
    "mpim": "mpim:read",
}
TYPES = {"channel": "public_channel", "group": "private_channel", "mpim": "mpim", "im": "im"}


@dataclass(eq=False)
class Post:
    """A message, from a person or from the bot."""

    channel: str
    user: str
    ts: str
    text: str
    thread: str = ""
    only_for: str = ""  # Who sees it, if it is ephemeral.
    deleted: bool = False
    earlier: list = field(default_factory=list)  # Its text before each edit.
    blocks: list = field(default_factory=list)
    fields: dict = field(default_factory=dict)  # The rest of its payload, such as `files`.
    streaming: bool = False

    @property
    def buttons(self):
        return buttons(self.blocks)

    def payload(self):
        """A webhook's post has no user."""
        parts = {"user": self.user, "thread_ts": self.thread, "blocks": self.blocks}
        own = {"type": "message", "text": self.text, "ts": self.ts}
        return own | {key: value for key, value in parts.items() if value} | self.fields


def buttons(blocks):
    """By label."""
    rows = [block["elements"] for block in blocks if block["type"] == "actions"]
    return {each["text"]["text"]: each for row in rows for each in row}


class Methods(Server):
    def __init__(self, team=TEAM, bot=BOT):
        super().__init__()
        self.team, self.bot = team, bot
        self.enterprise = ""
        self.scopes = set(build_manifest()["oauth_config"]["scopes"]["bot"])
        self.users = {bot: {"id": bot, "team_id": team, "name": "rosemary", "is_bot": True}}
        self.channels = {}
        self.members = {}
        self.posts = []
        self.shared = []  # The channel and content of each file that the bot has sent.
        self.homes = {}  # The blocks of each person's Home tab.
        self.forms = {}  # The modal that each trigger has opened, or None while it is unused.
        self._commands = {}
        self._serial = itertools.count(1)

    def kind(self, channel):
        flags = self.channels[channel]
        kinds = {"im": "is_im", "mpim": "is_mpim", "group": "is_private"}
        return next((kind for kind, flag in kinds.items() if flags.get(flag)), "channel")

    def dm_channel(self, user):
        id = f"D{user[1:]}"
        self.channels.setdefault(id, {"id": id, "is_im": True, "user": user})
        self.members.setdefault(id, {user, self.bot})
        return id

    def next_ts(self):
        return f"{int(time.time())}.{next(self._serial):06}"

    def api_auth_test(self, _):
        names = {"url": "https://acme.slack.com/", "team": "Acme", "user": "rosemary"}
        names |= {"enterprise_id": self.enterprise} if self.enterprise else {}
        return {**names, "team_id": self.team, "user_id": self.bot, "bot_id": "B0ROSEMARY"}

    def api_apps_connections_open(self, _):
        return {"url": self.url.replace("http", "ws") + "/socket"}

    def api_users_info(self, call):
        self._need("users:read")
        if call["user"] not in self.users:
            raise Refusal("user_not_found")
        return {"user": self.users[call["user"]]}

    def api_users_list(self, call):
        self._need("users:read")
        ours = [user for user in self.users.values() if user["team_id"] == self.team]
        return _page("members", ours, call)

    def api_users_conversations(self, call):
        user = call.get("user", self.bot)
        return _page(
            "channels", [c for c in self._listed(call) if user in self.members[c["id"]]], call
        )

    def api_conversations_list(self, call):
        return _page("channels", self._listed(call), call)

    def api_conversations_info(self, call):
        return {"channel": self.channels[self._readable(call["channel"])]}

    def api_conversations_members(self, call):
        return _page("members", sorted(self.members[self._readable(call["channel"])]), call)

    def api_conversations_open(self, call):
        self._need("im:write")
        return {"channel": {"id": self.dm_channel(call["users"])}}

    def api_chat_postmessage(self, call):
        self._check_unfurls(call)
        post = self._post(self._writable(call["channel"]), call)
        return {"channel": post.channel, "ts": post.ts}

    def api_chat_postephemeral(self, call):
        channel = self._writable(call["channel"])
        if call["user"] not in self.members[channel]:
            raise Refusal("user_not_in_channel")
        thread = call.get("thread_ts")
        if thread and not any(post.thread == thread and not post.only_for for post in self.posts):
            self.violations.append("an ephemeral message in a thread that nobody can open")
        return {"message_ts": self._post(channel, call, call["user"]).ts}

    def api_chat_update(self, call):
        post, text = self._own(call), self._text(call)
        if post.streaming:
            raise Refusal("streaming_state_conflict")
        post.earlier.append(post.text)
        post.fields["edited"] = {"user": self.bot, "ts": self.next_ts()}
        post.text, post.blocks = text, self._blocks(call.get("blocks", post.blocks), 50)
        return {"channel": post.channel, "ts": post.ts}

    def api_chat_delete(self, call):
        self._own(call).deleted = True
        return {"channel": call["channel"], "ts": call["ts"]}

    def api_views_publish(self, call):
        view = json.loads(call["view"]) if isinstance(call["view"], str) else call["view"]
        if (
            view["type"] != "home"
            or not build_manifest()["features"]["app_home"]["home_tab_enabled"]
        ):
            raise Refusal("not_enabled")
        self.homes[call["user_id"]] = self._blocks(view["blocks"], 100)
        return {"view": view}

    def api_views_open(self, call):
        view = json.loads(call["view"]) if isinstance(call["view"], str) else call["view"]
        if self.forms.get(call["trigger_id"], "unknown") is not None:
            raise Refusal("invalid_trigger_id")
        if view["type"] != "modal" or "submit" not in view or len(view["title"]["text"]) > 24:
            raise Refusal("invalid_arguments")
        self.forms[call["trigger_id"]] = view
        return {"view": view}

    def api_files_getuploadurlexternal(self, _):
        self._need("files:write")
        id = f"F{next(self._serial):08}"
        return {"file_id": id, "upload_url": f"{self.url}/files/{id}"}

    def api_files_completeuploadexternal(self, call):
        files = json.loads(call["files"])
        self.shared += [(self._writable(call["channel_id"]), self.files[f["id"]]) for f in files]
        return {"files": files}

    def respond(self, key, body):
        channel, user, replies = self._commands[key]
        if len(replies) >= RESPONSES:
            self.violations.append("a response_url was used too often")
            raise Refusal("used_url")
        self._check_unfurls(body)
        only_for = "" if body.get("response_type") == "in_channel" else user
        replies.append(self._post(channel, body, only_for))

    def _post(self, channel, call, only_for=""):
        thread = call.get("thread_ts") or ""
        post = Post(channel, self.bot, self.next_ts(), self._text(call), thread, only_for)
        post.blocks, post.fields = self._blocks(call.get("blocks"), 50), {"bot_id": "B0ROSEMARY"}
        self.posts.append(post)
        return post

    def _text(self, call):
        text = call.get("text") or ""
        if PING.search(text) or call.get("link_names") or call.get("parse") == "full":
            self.violations.append(f"a ping in {text!r}")
        if not text or len(text) > LIMIT:
            self.violations.append(f"a text of {len(text)} characters")
            raise Refusal("msg_too_long" if text else "no_text")
        return text

    def _blocks(self, blocks, most):
        blocks = json.loads(blocks) if isinstance(blocks, str) else blocks or []
        sound = len(blocks) <= most
        for block in blocks:
            if block["type"] == "rich_text":
                continue
            if text := block["elements"][0] if block["type"] == "context" else block.get("text"):
                sound &= 0 < len(text["text"]) <= (150 if block["type"] == "header" else 3000)
                if text["type"] == "mrkdwn" and (PING.search(text["text"]) or not text["verbatim"]):
                    self.violations.append(f"a ping in {text!r}")
            else:
                sound &= (
                    0 < len({b["action_id"] for b in block["elements"]}) == len(block["elements"])
                )
        if not sound or any(len(label) > 75 for label in buttons(blocks)):
            self.violations.append(f"invalid blocks: {blocks}")
            raise Refusal("invalid_blocks")
        return blocks

    def _check_unfurls(self, call):
        if call.get("unfurl_links") is not False or call.get("unfurl_media") is not False:
            self.violations.append("a message that may unfurl")

    def _own(self, call):
        self._need("chat:write")
        for post in self.posts:
            if (post.channel, post.ts) == (call["channel"], call["ts"]) and not post.deleted:
                if post.user != self.bot or post.only_for:
                    raise Refusal("cant_update_message")
                return post
        raise Refusal("message_not_found")

    def _listed(self, call):
        wanted = call.get("types", "public_channel").split(",")
        for kind, scope in READ_SCOPES.items():
            if TYPES[kind] in wanted:
                self._need(scope)
        ids = [id for id in self.channels if self._visible(id) and TYPES[self.kind(id)] in wanted]
        return [self.channels[id] for id in ids]

    def _visible(self, id):
        return id in self.channels and (self.kind(id) == "channel" or self.bot in self.members[id])

    def _readable(self, id, access="read"):
        if not self._visible(id):
            raise Refusal("channel_not_found")
        self._need(READ_SCOPES[self.kind(id)].replace("read", access))
        return id

    def _writable(self, id):
        self._need("chat:write")
        if not self._visible(id):
            raise Refusal("channel_not_found")
        if self.bot not in self.members[id]:
            raise Refusal("not_in_channel")
        return id

    def _need(self, scope):
        if scope not in self.scopes:
            raise Refusal("missing_scope")


def _page(field, items, call):
    start, size = int(call.get("cursor") or 0), int(call.get("limit") or 100)
    if size > 1000:
        raise Refusal("invalid_limit")
    cursor = str(start + size) if start + size < len(items) else ""
    return {field: items[start : start + size], "response_metadata": {"next_cursor": cursor}}
