"""Sends each connection to Django, the WebSocket or MCP, and stops bodies that are too large."""

import asyncio
from importlib import import_module
from typing import cast

from django.conf import settings
from django.core.handlers.asgi import ASGIHandler
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from bot.chat import dispatch
from bot.errors import ErrorCode, Refused
from webadmin import failures
from webadmin.agents import websocket
from webadmin.api import auth

_django = cast(ASGIApp, ASGIHandler())


async def application(scope: Scope, receive: Receive, send: Send) -> None:
    if scope["type"] == "websocket":
        await websocket.serve(scope, receive, send)
    elif scope["type"] == "http":
        await _serve_http(scope, receive, send)


async def _serve_http(scope: Scope, receive: Receive, send: Send) -> None:
    """Serve a request unless its body is too large.

    Django reads a whole body before any view can refuse it.
    """
    remaining = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    declared = Headers(scope=scope).get("content-length", "")
    if declared.isdecimal() and int(declared) > remaining:
        return await _refuse(failures.build_size_refusal(), send)

    async def receive_within_limit() -> Message:
        nonlocal remaining
        if remaining >= 0:
            message = await receive()
            remaining -= len(message.get("body", b""))
            if remaining >= 0:
                return message
            await _refuse(failures.build_size_refusal(), send)
        return {"type": "http.disconnect"}

    async def send_unless_refused(message: Message) -> None:
        if remaining >= 0:
            await send(message)

    handle = _serve_mcp if scope["path"].rstrip("/") == "/mcp" else _django
    return await handle(scope, receive_within_limit, send_unless_refused)


async def _serve_mcp(scope: Scope, receive: Receive, send: Send) -> None:
    try:
        token = auth.parse_token(Headers(scope=scope).get("authorization", ""))
        identity = await dispatch.call(auth.admit, token)
    except Exception as error:
        return await _refuse(failures.explain(error), send)
    if scope["method"] != "POST":  # No session is kept, so there is none to stream or to end.
        refusal = Refused(ErrorCode.METHOD_NOT_ALLOWED, "That address takes only POST.")
        return await _refuse(refusal, send, allow="POST")
    # The SDK takes a second to import, and most installations never use it.
    mcp = await asyncio.to_thread(import_module, "webadmin.agents.mcp")
    await mcp.serve(identity, scope, receive, send)
    return None


async def _refuse(refusal: Refused, send: Send, **more: str) -> None:
    response = failures.render_json(refusal)
    named = {**response.headers, **more, "content-length": str(len(response.content))}
    headers = [(name.lower().encode(), value.encode()) for name, value in named.items()]
    await send({"type": "http.response.start", "status": response.status_code, "headers": headers})
    await send({"type": "http.response.body", "body": response.content})
