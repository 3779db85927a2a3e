"""The wire: HTTP and the socket, with the rules that every method shares."""

import asyncio
import itertools
import json
import threading
import time
from collections import defaultdict, deque

from aiohttp import WSMsgType, web

from tests.support.standins.loopback import LoopbackServer

ACK_SECONDS = 3
# Calls a minute. Posting is counted for each channel.
RATES = {
    "chat.appendStream": 100,
    "chat.delete": 50,
    "chat.postEphemeral": 100,
    "chat.postMessage": 60,
    "chat.startStream": 20,
    "chat.stopStream": 20,
    "chat.update": 50,
    "conversations.history": 50,
    "conversations.info": 50,
    "conversations.list": 20,
    "conversations.members": 100,
    "conversations.open": 50,
    "conversations.replies": 50,
    "users.conversations": 20,
    "users.info": 100,
    "users.list": 20,
}


class Refusal(Exception):
    """Slack's `ok: false`, with the error's name."""


class Server(LoopbackServer):
    """A subclass supplies `scopes`, `respond(key, body)` and an `api_*` function per method."""

    bot_token = "xoxb-stand-in"
    app_token = "xapp-stand-in"

    def __init__(self):
        self.calls = []  # (method, arguments)
        self.violations = []
        self.connections = 0
        self._faults = defaultdict(deque)
        self._holds = {}
        self._recent = defaultdict(deque)
        self._acks = {}
        self._envelopes = itertools.count(1)
        self.files = {}  # Contents by id, of what people posted and what the bot uploaded.
        self.redirects = {}  # Where the download of a file, by id, is sent on to.
        self.downloads = []  # The host and the Authorization header of each.
        self.upload_seconds = 0
        self._sockets = {}  # Each with its transport. Events go to them in turn.

    @property
    def env(self):
        return {
            "SLACK_API_URL": f"{self.url}/api/",
            "SLACK_BOT_TOKEN": self.bot_token,
            "SLACK_APP_TOKEN": self.app_token,
        }

    @property
    def connected(self):
        return bool(self._sockets)

    def called(self, method):
        """The arguments of each call of a method."""
        return [arguments for name, arguments in list(self.calls) if name == method]

    def fail(self, method, error="internal_error", *, times=1, retry_after=1):
        """Refuse the next calls of a method, or of "response_url". "ratelimited" is a 429."""
        self._faults[method].extend([(error, retry_after)] * times)

    def hold(self, method):
        """Keep the method's next answer back until the returned event is set."""
        return self._holds.setdefault(method, threading.Event())

    def reset(self):
        """Start the rate limits afresh and drop unused faults."""
        self._recent.clear()
        self._faults.clear()

    def deliver(self, kind, payload, attempt=0):
        """Send one envelope. Its ack is awaited by `settle()`."""
        number = next(self._envelopes)
        id = f"envelope-{number}"
        self._acks[id] = (time.monotonic(), threading.Event())
        envelope = {"type": kind, "envelope_id": id, "payload": payload, "retry_attempt": attempt}
        sockets = list(self._sockets)
        self._run(sockets[number % len(sockets)].send_json(envelope))

    def settle(self):
        """Wait for every envelope's ack."""
        for id, (_, acked) in list(self._acks.items()):
            if not acked.wait(ACK_SECONDS * 10):
                self.violations.append(f"{id} was never acked")
            del self._acks[id]

    def disconnect(self):
        """Ask the bot to reconnect, as Slack does every few hours."""
        socket, _ = self._sockets.popitem()
        self._run(socket.send_json({"type": "disconnect", "reason": "refresh_requested"}))

    def drop(self):
        """Cut the connection without a word, as a failing network does."""
        self.loop.call_soon_threadsafe(self._sockets.popitem()[1].abort)

    def _make_application(self):
        app = web.Application()
        app.router.add_route("*", "/api/{method}", self._call)
        app.router.add_get("/socket", self._connect)
        app.router.add_post("/respond/{key}", self._respond)
        app.router.add_route("*", "/files/{id}", self._file)
        return app

    async def _connect(self, request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"type": "hello", "num_connections": 1})
        self._sockets[socket] = request.transport
        self.connections += 1
        try:
            async for frame in socket:
                if frame.type == WSMsgType.TEXT:
                    self._ack(json.loads(frame.data)["envelope_id"])
        finally:
            self._sockets.pop(socket, None)
        return socket

    def _ack(self, id):
        sent, acked = self._acks[id]
        if time.monotonic() - sent > ACK_SECONDS:
            self.violations.append(f"{id} was acked late")
        acked.set()

    async def _call(self, request):
        method = request.match_info["method"]
        is_json = request.content_type == "application/json"
        arguments = {**request.query, **await (request.json() if is_json else request.post())}
        self.calls.append((method, arguments))
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        error, wait = self._obstacle(method, token or arguments.get("token"), arguments)
        if error == "ratelimited":
            body = {"ok": False, "error": error}
            return web.json_response(body, status=429, headers={"Retry-After": str(wait)})
        try:
            if error:
                raise Refusal(error)
            body = {"ok": True, **getattr(self, _function(method))(arguments)}
        except Refusal as refusal:
            body = {"ok": False, "error": str(refusal)}
        response = web.json_response(body, headers={"x-oauth-scopes": ",".join(self.scopes)})
        if released := self._holds.pop(method, None):
            await asyncio.to_thread(released.wait, 60)
        return response

    def _obstacle(self, method, token, arguments):
        if not hasattr(self, _function(method)):
            self.violations.append(f"{method} is not a method")
            return "unknown_method", 0
        if token != (self.app_token if method == "apps.connections.open" else self.bot_token):
            known = token in {self.app_token, self.bot_token}
            return "not_allowed_token_type" if known else "invalid_auth", 0
        if self._faults[method]:
            return self._faults[method].popleft()
        channel = arguments.get("channel") if method == "chat.postMessage" else ""
        recent, now = self._recent[method, channel], time.monotonic()
        while recent and recent[0] < now - 60:
            recent.popleft()
        if method in RATES and len(recent) >= RATES[method]:
            return "ratelimited", int(recent[0] + 61 - now)
        recent.append(now)
        return "", 0

    async def _file(self, request):
        id = request.match_info["id"]
        if request.method == "POST":
            self.files[id] = await request.read()
            await asyncio.sleep(self.upload_seconds)
            return web.Response(text="OK")
        self.downloads.append((request.url.host, request.headers.get("Authorization")))
        if id in self.redirects:
            return web.Response(status=302, headers={"Location": self.redirects[id]})
        signed = request.headers.get("Authorization") == f"Bearer {self.bot_token}"
        signed |= "signature" in request.query
        if not (signed and "files:read" in self.scopes):  # Slack answers with its sign-in page.
            return web.Response(text="<html>Sign in</html>", content_type="text/html")
        return web.Response(body=self.files[id])

    async def _respond(self, request):
        body = await request.json()
        self.calls.append(("response_url", body))
        try:
            if self._faults["response_url"]:
                raise Refusal(self._faults["response_url"].popleft()[0])
            self.respond(request.match_info["key"], body)
        except Refusal as refusal:
            return web.Response(status=404, text=str(refusal))
        return web.Response(text="ok")


def _function(method):
    return "api_" + method.replace(".", "_").lower()
