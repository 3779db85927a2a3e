"""The WebSocket: a request at a time, each answered by events that end in `done` or `error`."""

import json
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import asdict
from typing import Any, Literal

from pydantic import BaseModel, ValidationError
from starlette.types import Receive, Scope, Send
from starlette.websockets import WebSocket, WebSocketDisconnect

from bot.access import audience, limits
from bot.access.limits import RequestKind
from bot.actions import sessions
from bot.chat import dispatch, notices
from bot.errors import ErrorCode, Refused
from bot.events import Draft
from bot.models import Identity
from memory import Session
from memory.errors import NotFound
from webadmin import failures, turns
from webadmin.api import auth, chat

PATH = "/ws/api/v1/agent/stream"
POLICY_VIOLATION = 1008
COMPACT_SECONDS = 2
USAGE = 'Send JSON such as {"message": "Hello"} or {"type": "compact"}.'

Event = dict[str, Any]


class Request(BaseModel):
    type: Literal["chat", "compact"] = "chat"
    message: str = ""
    session: str | None = None


async def serve(scope: Scope, receive: Receive, send: Send) -> None:
    """Serve one connection. It takes no cookie, so another site gains nothing by opening it."""
    socket = WebSocket(scope, receive, send)
    token = auth.parse_token(socket.headers.get("authorization", ""))
    if not token:  # A browser can't set the header.
        token = socket.query_params.get("token", "")
    with suppress(WebSocketDisconnect):
        if scope["path"].rstrip("/") == PATH and await _is_admitted(token):
            await socket.accept()
            await _converse(socket, token)
        else:
            await socket.close(POLICY_VIOLATION)


async def _is_admitted(token: str) -> bool:
    with suppress(Refused):
        return bool(await dispatch.call(auth.admit, token))
    return False


async def _converse(socket: WebSocket, token: str) -> None:
    while (frame := await socket.receive())["type"] == "websocket.receive":
        async for event in _answer_frame(token, frame.get("text") or frame.get("bytes") or ""):
            await socket.send_text(json.dumps(event))  # Escaped, so half an emoji can go too.
            if event.get("code") == "unauthorized":
                return await socket.close(POLICY_VIOLATION)
    return None


async def _answer_frame(token: str, frame: str | bytes) -> AsyncIterator[Event]:
    try:
        identity = await dispatch.call(auth.admit, token)  # It may have been revoked since.
        request = _parse_request(frame)
        handle = _compact if request.type == "compact" else _chat
        async for event in handle(identity, request):
            yield event
    except Exception as error:
        yield _build_error_event(failures.explain(error))


def _parse_request(frame: str | bytes) -> Request:
    try:
        return Request.model_validate_json(frame)
    except ValidationError:
        raise Refused(ErrorCode.INVALID, USAGE) from None


async def _chat(identity: Identity, request: Request) -> AsyncIterator[Event]:
    yield {"type": "memory_loading"}
    sent = ""
    async for update in turns.stream_updates(
        identity, turns.API, request.message, request.session or ""
    ):
        if not isinstance(update, Draft) and update.problem:
            error = _build_error_event(notices.explain_reply(update))
            yield error | {"session": update.session or None}
            continue
        if not update.text.startswith(sent):
            yield {"type": "replace", "text": update.text}
        elif update.text != sent:
            yield {"type": "token", "text": update.text[len(sent) :]}
        sent = update.text
        if not isinstance(update, Draft):
            if update.resumed:
                yield {"type": "workflow_resume", **asdict(update.resumed)}
            if update.session and not identity.person.paused:
                with suppress(NotFound):  # It may have been deleted while the model wrote.
                    yield _build_checkpoint_event(
                        await dispatch.call(_get_session, identity, update.session)
                    )
            yield {"type": "done", **chat.Answer.from_reply(update).model_dump(mode="json")}


async def _compact(identity: Identity, request: Request) -> AsyncIterator[Event]:
    await dispatch.call(limits.charge, identity, RequestKind.CHAT)
    session = (
        await dispatch.call(_get_session, identity, request.session) if request.session else None
    )
    total, finished = {"summarised": 0, "archived": 0}, False
    while not finished:
        yield {"type": "compaction_progress", **total}
        report = await dispatch.call_slowly(sessions.compact, identity, session, COMPACT_SECONDS)
        total = {name: count + getattr(report, name) for name, count in total.items()}
        finished = report.finished
    yield {"type": "done", **total}


def _get_session(identity: Identity, id: str) -> Session:
    return sessions.get(audience.get_private_reach(identity), id)


def _build_checkpoint_event(session: Session) -> Event:
    return {"type": "checkpoint", "session": session.id, "messages": session.messages}


def _build_error_event(refusal: Refused) -> Event:
    event: Event = {"type": "error", "code": refusal.code, "message": str(refusal)}
    if refusal.retry_after:
        event["retry_after"] = refusal.retry_after
    return event
