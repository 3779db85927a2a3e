"""The REST routes that the bot uses, named as in Discord's OpenAPI description."""

import itertools
import json
import re
import time
from collections import defaultdict
from dataclasses import dataclass

from aiohttp import web

from tests.support.standins.discord import payloads
from tests.support.standins.discord import servers as s
from tests.support.standins.discord.people import AUTOCOMPLETE, SUBMIT

PREFIX = "/api/v10"
WRITES_PER_SECOND = 5  # For each channel. Discord's window is longer, which would slow tests.
CONTENT_INTENT_FLAG = 1 << 19
CHOICES, MODAL = 8, 9  # Types of an answer to an interaction.
ROUTES = {}


@dataclass
class Exchange:
    request: str  # "POST /channels/123/messages"
    route: str  # "POST /channels/{channel_id}/messages"
    body: object
    status: int
    reply: object


class Refusal(Exception):
    def __init__(self, status, code, message, **details):
        self.status, self.body = status, {"code": code, "message": message, **details}


def route(name):
    return lambda handler: ROUTES.setdefault(name, handler)


def require(condition, *refusal):
    if not condition:
        raise Refusal(*refusal)
    return condition


def rate_limited(seconds):
    return Refusal(429, 0, "You are being rate limited.", retry_after=seconds, **{"global": False})


class Rest:
    def __init__(self, discord):
        self.discord, self.bot = discord, discord.bot
        self.faults = []
        self._writes = defaultdict(list)
        self._nonces = {}

    def application(self):
        app = web.Application()
        for name in ROUTES:
            method, path = name.split()
            app.router.add_route(method, PREFIX + path, self._serve)
        app.router.add_get("/attachments/{id}", self._attachment)
        return app

    async def _attachment(self, request):
        return web.Response(body=self.discord.files[request.match_info["id"]])

    async def _body(self, request):
        if request.content_type != "multipart/form-data":
            return await request.json() if request.can_read_body else None
        form = await request.post()
        return json.loads(form["payload_json"]) | {"file": form["files[0]"].file.read()}

    async def _serve(self, request):
        template = request.match_info.route.resource.canonical.removeprefix(PREFIX)
        name = f"{request.method} {template}"
        line = f"{request.method} {request.path.removeprefix(PREFIX)}"
        body = await self._body(request)
        try:
            self._admit(request, line)
            reply = ROUTES[name](self, body or request.query, *request.match_info.values())
            status = 204 if reply is None else 201 if name.endswith("/threads") else 200
        except Refusal as refusal:
            status, reply = refusal.status, refusal.body
        self.discord.exchanges.append(Exchange(line, name, body, status, reply))
        # The SDK wants this exact type, with no charset, and retries a 429 only if it has Via.
        headers = {"Via": "1.1 google", "X-RateLimit-Limit": "5", "X-RateLimit-Remaining": "4"}
        headers["X-RateLimit-Reset-After"] = "1"
        if reply is None:
            return web.Response(status=status, headers=headers)
        headers["Content-Type"] = "application/json"
        return web.Response(status=status, body=json.dumps(reply).encode(), headers=headers)

    def _admit(self, request, line):
        signed = request.headers.get("Authorization") == f"Bot {self.discord.token}"
        require(signed or request.match_info.keys() & TOKENS, 401, 0, "401: Unauthorized")
        if fault := next((f for f in self.faults if line.startswith(f[0])), None):
            self.faults.remove(fault)
            raise rate_limited(0.05) if fault[1] == 429 else Refusal(*fault[1:], "Scripted")
        writing = "/messages" in line and request.method != "GET"
        if writing and (channel := request.match_info.get("channel_id")):
            now, writes = time.monotonic(), self._writes[channel]
            if len(writes) >= WRITES_PER_SECOND and (age := now - writes[-WRITES_PER_SECOND]) < 1:
                raise rate_limited(1 - age)
            writes.append(now)

    @route("GET /users/@me")
    def me(self, _):
        return self.bot.payload() | {"mfa_enabled": False, "locale": "en-US"}

    @route("GET /gateway/bot")
    def gateway(self, _):
        limit = {"total": 1000, "remaining": 1000, "reset_after": 0, "max_concurrency": 1}
        shards, url = self.discord.gateway.shards, self.discord.gateway_url
        return {"url": url, "shards": shards, "session_start_limit": limit}

    @route("GET /oauth2/applications/@me")
    def application_info(self, _):
        flags = CONTENT_INTENT_FLAG * self.discord.content_intent
        own = {"id": self.bot.id, "name": self.bot.name, "owner": self.bot.payload()}
        return payloads.APPLICATION | own | {"flags": flags, "flags_new": str(flags)}

    @route("PUT /applications/{application_id}/commands")
    def register(self, body, application):
        _check_commands(body)
        ids = {"id": payloads.snowflake(), "application_id": application, "version": "1"}
        self.discord.commands = [
            {key: value for key, value in command.items() if value is not None}
            | ids
            | {"default_member_permissions": None, "description": command.get("description", "")}
            for command in body
        ]
        return self.discord.commands

    @route("GET /users/@me/guilds")
    def guilds(self, query):
        ids = sorted(id for id in self.discord.guilds if int(id) > int(query.get("after", 0)))
        return [
            {"id": guild.id, "name": guild.name, "permissions": str(guild.permissions(self.bot))}
            | {"icon": None, "banner": None, "owner": False, "features": []}
            for guild in map(self._guild, ids[: int(query.get("limit", 200))])
        ]

    @route("GET /guilds/{guild_id}")
    def guild(self, _, guild):
        return self._guild(guild).payload()

    @route("GET /guilds/{guild_id}/channels")
    def channels(self, _, guild):
        listed = self._guild(guild).gateway_payload()["channels"]
        return [
            each for each in listed if self.discord.lists_masked or not each["flags"] & s.MASKED
        ]

    @route("GET /guilds/{guild_id}/members/{user_id}")
    def member(self, _, guild, user):
        guild, user = self._guild(guild), self.discord.users.get(user)
        require(user in guild.members, 404, 10007, "Unknown Member")
        return guild.member_payload(user)

    @route("GET /channels/{channel_id}")
    def channel(self, _, channel):
        return self._channel(channel).payload()

    @route("GET /channels/{channel_id}/thread-members/{user_id}")
    def thread_member(self, _, thread, user):
        members = self._channel(thread).members
        require(self.discord.users.get(user) in members, 404, 10007, "Unknown Member")
        return {"id": thread, "user_id": user, "join_timestamp": payloads.LONG_AGO, "flags": 0}

    @route("POST /users/@me/channels")
    def open_dm(self, body):
        return self.discord.users[str(body["recipient_id"])].dms.payload()

    @route("POST /channels/{channel_id}/typing")
    def typing(self, _, channel):
        self._writable(channel).typing += 1

    @route("POST /channels/{channel_id}/messages")
    def post(self, body, channel):
        channel, question = self._writable(channel), None
        if body.get("enforce_nonce") and body["nonce"] in self._nonces:
            return self._nonces[body["nonce"]].payload()
        if reference := body.get("message_reference"):
            require(
                channel.allows(self.bot, s.HISTORY), 400, 160002, "Cannot reply without history"
            )
            question = channel.messages.get(str(reference["message_id"]))
            require(question or reference.get("fail_if_not_exists") is False, *INVALID)
        message = self._nonces[body.get("nonce")] = self._create(channel, body, question)
        return message.payload()

    @route("POST /channels/{channel_id}/messages/{message_id}/threads")
    def start_thread(self, body, channel, message):
        channel = self._channel(channel)
        require(channel.allows(self.bot, s.CREATE_THREADS), 403, 50013, "Missing Permissions")
        require(channel.type == s.TEXT and 0 < len(body["name"]) <= 100, *INVALID)
        require(message in channel.messages, 404, 10008, "Unknown Message")
        require(message not in self.discord.channels, 400, 160004, "It already has a thread")
        return channel.thread(body["name"], id=message, owner=self.bot).payload()

    @route("GET /channels/{channel_id}/messages/{message_id}")
    def message(self, _, channel, id):
        channel = self._channel(channel)
        require(channel.allows(self.bot, s.HISTORY), 403, 50001, "Missing Access")
        found = require(channel.messages.get(id), 404, 10008, "Unknown Message")
        return found.payload(self.discord.content_intent)

    @route("GET /channels/{channel_id}/messages")
    def history(self, query, channel):
        channel, limit = self._channel(channel), int(query.get("limit", 50))
        require(0 < limit <= 100 and len(query.keys() & {"before", "after"}) < 2, *INVALID)
        require(channel.type != s.FORUM, 400, 50024, "Cannot execute action on this channel type")
        if not channel.allows(self.bot, s.HISTORY):
            return []
        after, before = int(query.get("after", 0)), int(query.get("before", 2**64))
        ids = sorted((id for id in list(channel.messages) if after < int(id) < before), key=int)
        page = ids[:limit] if "after" in query else ids[-limit:]
        return [channel.messages[id].payload(self.discord.content_intent) for id in page[::-1]]

    @route("GET /guilds/{guild_id}/threads/active")
    def active_threads(self, _, guild):
        threads = [c for c in self._guild(guild).channels.values() if c.parent and not c.archived]
        visible = [each.payload() for each in threads if each.allows(self.bot, s.VIEW)]
        return {"threads": visible, "members": [], "has_more": False}

    @route("GET /channels/{channel_id}/threads/archived/public")
    def archived_threads(self, query, channel):
        channel, limit = self._channel(channel), int(query.get("limit", 50))
        require(channel.allows(self.bot, s.HISTORY), 403, 50001, "Missing Access")
        threads = [
            each
            for each in channel.guild.channels.values()
            if each.parent is channel and each.archived and each.type == s.PUBLIC_THREAD
            if each.archived_at < query.get("before", "9")
        ]
        threads.sort(key=lambda each: each.archived_at, reverse=True)
        page = [each.payload() for each in threads[:limit]]
        return {"threads": page, "members": [], "has_more": len(threads) > limit}

    @route("PATCH /channels/{channel_id}/messages/{message_id}")
    def edit(self, body, channel, message):
        return _edit(self._own_message(channel, message), body).payload()

    @route("DELETE /channels/{channel_id}/messages/{message_id}")
    def delete(self, _, channel, message):
        self._own_message(channel, message).delete()

    @route("POST /interactions/{interaction_id}/{interaction_token}/callback")
    def defer(self, body, id, token):
        interaction = self.discord.interactions[token]
        require(not interaction.replies, 400, 40060, "Interaction has already been acknowledged")
        require(time.monotonic() - interaction.created < 3, 404, 10062, "Unknown interaction")
        require((body["type"] == CHOICES) == (interaction.type == AUTOCOMPLETE), *INVALID)
        if body["type"] == CHOICES:
            choices = body["data"]["choices"]
            require(len(choices) <= 25, *INVALID)
            require(all(0 < len(c[key]) <= 100 for c in choices for key in c), *INVALID)
            interaction.choices = choices
            return {"interaction": {"id": id, "type": interaction.type}}
        if body["type"] == MODAL:
            require(interaction.type != SUBMIT and len(body["data"]["title"]) <= 45, *INVALID)
            # Nobody fills one in before the SDK has had Discord's answer.
            self.discord.loop.call_later(0.1, setattr, interaction, "modal", body["data"])
            return {"interaction": {"id": id, "type": interaction.type}}
        flags = body.get("data", {}).get("flags", 0)
        interaction.replies.append(s.Message(interaction.channel, self.bot, "", flags=flags))
        return {"interaction": {"id": id, "type": interaction.type}}

    @route("PATCH /webhooks/{webhook_id}/{webhook_token}/messages/@original")
    def fill_deferred(self, body, _, token):
        return _edit(self._acknowledged(token).replies[0], body).payload()

    @route("POST /webhooks/{webhook_id}/{webhook_token}")
    def follow_up(self, body, _, token):
        interaction = self._acknowledged(token)
        require(interaction.installed or len(interaction.replies) <= 5, 400, 40094, "No more")
        interaction.replies.append(self._create(interaction.channel, body))
        return interaction.replies[-1].payload()

    def _create(self, channel, body, question=None):
        message = s.Message(channel, self.bot, _content(body), question, flags=body.get("flags", 0))
        message.file = body.get("file")
        _set_components(message, body)
        message.pinged += _pings(message, body)
        return message.deliver()

    def _guild(self, id):
        return require(self.discord.guilds.get(id), 404, 10004, "Unknown Guild")

    def _channel(self, id):
        channel = require(self.discord.channels.get(id), 404, 10003, "Unknown Channel")
        require(channel.allows(self.bot, s.VIEW), 403, 50001, "Missing Access")
        return channel

    def _writable(self, id):
        channel = self._channel(id)
        needed = s.SEND_IN_THREADS if channel.parent else s.SEND
        require(channel.allows(self.bot, needed), 403, 50013, "Missing Permissions")
        require(channel.type != s.FORUM, 400, 50008, "Cannot send messages in a non-text channel")
        reachable = channel.type != s.DM or channel.members[0].accepts_dms
        require(reachable, 403, 50007, "Cannot send messages to this user")
        return channel

    def _own_message(self, channel, id):
        message = require(self._channel(channel).messages.get(id), 404, 10008, "Unknown Message")
        require(message.author is self.bot, 403, 50005, "Not the author")
        return message

    def _acknowledged(self, token):
        interaction = self.discord.interactions[token]
        require(interaction.replies, 404, 10015, "Unknown Webhook")
        return interaction


TOKENS = {"interaction_token", "webhook_token"}
INVALID = (400, 50035, "Invalid Form Body")


def _content(body):
    content = body.get("content") or ""
    require(content.strip() or "file" in body, 400, 50006, "Cannot send an empty message")
    require(len(content) <= 2000, *INVALID)
    return content


def _edit(message, body):
    _set_components(message, body)
    if "content" not in body:
        return message.deliver("MESSAGE_UPDATE")
    content = _content(body)
    if "flags" in body:
        message.fields["flags"] &= ~s.SUPPRESS_EMBEDS
        message.fields["flags"] |= body["flags"] & s.SUPPRESS_EMBEDS
    message.pinged += _pings(message, body)
    return message.edit(content)


def _set_components(message, body):
    if (rows := body.get("components")) is None:
        return
    ids = [button["custom_id"] for row in rows for button in row["components"]]
    require(len(set(ids)) == len(ids) and all(len(id) <= 100 for id in ids), *INVALID)
    require(len(rows) <= 5 and all(0 < len(row["components"]) <= 5 for row in rows), *INVALID)
    serial = itertools.count(1)  # Discord numbers them.
    message.fields["components"] = [
        row
        | {"id": next(serial), "components": [b | {"id": next(serial)} for b in row["components"]]}
        for row in rows
    ]


def _pings(message, body):
    """With no `allowed_mentions`, every mention counts, in an edit too."""
    message_text = body.get("content") or ""
    default = {"parse": ["users", "roles", "everyone"], "replied_user": True}
    allowed = body.get("allowed_mentions") or default
    patterns = {"users": r"<@!?\d+>", "roles": r"<@&\d+>", "everyone": "@everyone|@here"}
    found = [m for kind in allowed["parse"] for m in re.findall(patterns[kind], message_text)]
    found += [*allowed.get("users", ()), *allowed.get("roles", ())]
    if message.reply_to and allowed.get("replied_user"):
        found.append(message.reply_to.author.tag)
    return found


def _check_commands(commands):
    for command in commands:
        if command["type"] == 3 and "required" not in command:  # An action, and not an option.
            require(0 < len(command["name"]) <= 32 and not command.get("description"), *INVALID)
            continue
        require(re.fullmatch(r"[-_a-z0-9]{1,32}", command["name"]), *INVALID)
        require(1 <= len(command["description"]) <= 100, *INVALID)
        require(len(command.get("options", ())) <= 25, *INVALID)
        _check_commands(command.get("options", ()))
