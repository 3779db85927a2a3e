"""The gateway: identifying, heartbeats, numbered events and resuming."""

import asyncio
import json
from contextlib import suppress

from aiohttp import web

from tests.support.standins.discord.payloads import snowflake

DISPATCH, HEARTBEAT, IDENTIFY, RESUME, RECONNECT, HELLO, HEARTBEAT_ACK = 0, 1, 2, 6, 7, 10, 11
MEMBERS, PRESENCES, MESSAGE_CONTENT = 1 << 1, 1 << 8, 1 << 15


class Session:
    def __init__(self, outbox, shard):
        self.outbox, self.shard, self.events = outbox, shard, []  # Events are kept for a resume.

    def serves(self, guild):
        return (int(guild or 0) >> 22) % self.shard[1] == self.shard[0]

    def emit(self, event, data):
        self.events.append({"op": DISPATCH, "t": event, "s": len(self.events) + 1, "d": data})
        if self.outbox:
            self.outbox.put_nowait(self.events[-1])


class Gateway:
    def __init__(self, discord):
        self.discord = discord
        self.intents = 0
        self.identified = self.resumed = 0
        self.shards = 1  # How many the bot is told to use.
        self._sessions = {}
        self._transports = set()

    @property
    def has_message_content(self):
        return bool(self.intents & MESSAGE_CONTENT)

    def dispatch(self, event, data):
        """Send any event, from any thread. It is lost if the bot has no session."""
        self.discord.loop.call_soon_threadsafe(self._emit, event, json.loads(json.dumps(data)))

    def interrupt(self):
        """Ask the bot to reconnect. Events are held back until it resumes."""

        def ask():
            for session in self._sessions.values():
                outbox, session.outbox = session.outbox, None
                if outbox:
                    outbox.put_nowait({"op": RECONNECT, "d": None})

        self.discord.loop.call_soon_threadsafe(ask)

    def drop(self):
        """Cut every connection without a word, as a failing network does."""
        for transport in list(self._transports):
            self.discord.loop.call_soon_threadsafe(transport.abort)

    async def serve(self, request):
        socket, outbox = web.WebSocketResponse(), asyncio.Queue()
        await socket.prepare(request)
        outbox.put_nowait({"op": HELLO, "d": {"heartbeat_interval": 41250}})
        writer = asyncio.create_task(_write(socket, outbox))
        self._transports.add(transport := request.transport)
        try:
            async for frame in socket:
                if frame.type != web.WSMsgType.TEXT:
                    break
                message = frame.json()
                if message["op"] == HEARTBEAT:
                    # The SDK takes an answer that comes at once for a late one to the beat before.
                    ack = {"op": HEARTBEAT_ACK, "d": None}
                    self.discord.loop.call_later(0.1, outbox.put_nowait, ack)
                elif code := self._refusal(message["d"]):
                    await socket.close(code=code)
                elif message["op"] == IDENTIFY:
                    self._identify(outbox, message["d"])
                elif message["op"] == RESUME:
                    self._resume(outbox, message["d"])
        finally:
            writer.cancel()
            self._transports.discard(transport)
        return socket

    def _refusal(self, data):
        if data.get("token") != self.discord.token:
            return 4004
        off = MEMBERS | PRESENCES | (0 if self.discord.content_intent else MESSAGE_CONTENT)
        return 4014 if data.get("intents", 0) & off else None

    def _identify(self, outbox, data):
        self.intents, id = data["intents"], snowflake()
        session = self._sessions[id] = Session(outbox, data.get("shard", [0, 1]))
        guilds = [guild for guild in list(self.discord.guilds.values()) if session.serves(guild.id)]
        ready = {
            "user": self.discord.bot.payload(),
            "session_id": id,
            "shard": session.shard,
            "resume_gateway_url": self.discord.gateway_url,
            "guilds": [{"id": guild.id, "unavailable": True} for guild in guilds],
        }
        session.emit("READY", ready)
        for guild in guilds:
            session.emit("GUILD_CREATE", guild.gateway_payload())
        self.identified += 1

    def _resume(self, outbox, data):
        session = self._sessions[data["session_id"]]
        session.outbox = outbox
        for frame in session.events[data["seq"] :]:
            outbox.put_nowait(frame)
        session.emit("RESUMED", {})
        self.resumed += 1

    def _emit(self, event, data):
        guild = data.get("guild_id") or (data.get("id") if event.startswith("GUILD_") else None)
        for session in self._sessions.values():
            if session.serves(guild):
                session.emit(event, data)


async def _write(socket, outbox):
    with suppress(ConnectionError):
        while True:
            await socket.send_json(await outbox.get())
