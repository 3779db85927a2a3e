"""Talking on the site. An answer arrives as lines of JSON, each with the HTML so far."""

import json
from collections.abc import AsyncIterator
from datetime import tzinfo
from itertools import zip_longest
from typing import Any

from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone

from bot.actions import conversations, recall, sessions
from bot.chat import retries
from bot.events import LOCAL, Place, Reply, Update
from memory import Item, Session
from memory.kinds import Role
from memory.search.query import Query
from webadmin import forms, markdown, turns
from webadmin.views.search import read_filters
from webadmin.views.sessions import MESSAGES, attach_sources
from webadmin.visitor import PageRequest, require_sign_in

RECENT = 12


@require_sign_in()
def show_chat(request: PageRequest, id: str = "") -> HttpResponse:
    reach = request.visitor.reach
    recent, _ = sessions.list_sessions(reach, sessions.Filter(reach.home), 0, RECENT)
    context: dict[str, object] = {"recent": recent}
    if id:
        session = sessions.get(reach, id)
        if session.space not in reach.home:
            return redirect("session", id)
        shown = sessions.read_messages(reach, session, None, MESSAGES)
        ending, question = retries.check_ending(shown.items)
        said = attach_sources(reach, shown.items)
        for each, following in zip_longest(said, shown.items[1:]):
            each |= {
                "removable": True,
                "unanswered": _is_unanswered(session, each["item"], following),
            }
        context |= {"session": session, "said": said, "earlier": shown.offset}
        context |= {"open_question": question, "pending": ending == retries.Ending.PENDING}
    return render(request, "chat/page.html", context)


@require_sign_in("POST")
def send_message(request: PageRequest) -> StreamingHttpResponse:
    data = forms.read(request, forms.MessageForm)
    if data["retry"]:
        asked = recall.get_item(request.visitor.reach, data["retry"])
        return _stream_answer(request, turns.WEB, asked.text, asked.session, retry_of=asked.id)
    if not data["session"]:
        conversations.leave(request.visitor.identity.space, turns.WEB)
    return _stream_answer(request, turns.WEB, data["message"], data["session"])


@require_sign_in("POST")
def ask(request: PageRequest) -> StreamingHttpResponse:
    data = forms.read(request, forms.QuestionForm)
    question = data["q"]
    if data["deep"]:
        question = f"deep: {question}"
    filters = read_filters(request.visitor, data)
    within = Query("", **filters) if filters else None
    return _stream_answer(request, turns.ASK, question, "", within=within)


def _is_unanswered(session: Session, item: Item, following: Item | None) -> bool:
    """Tell whether an answer is missing. Sessions from elsewhere hold much that asked for none."""
    if item.role != Role.USER:
        return False
    return following is None or (session.platform == LOCAL and following.role == Role.USER)


def _stream_answer(
    request: PageRequest, place: Place, text: str, session: str, **fields: Any
) -> StreamingHttpResponse:
    updates = turns.stream_updates(request.visitor.identity, place, text, session, **fields)
    return StreamingHttpResponse(
        _encode_updates(updates, request.visitor.preferences.timezone),
        content_type="application/x-ndjson",
        headers={"X-Accel-Buffering": "no"},  # Or nginx holds the answer back until it ends.
    )


async def _encode_updates(updates: AsyncIterator[Update], zone: tzinfo) -> AsyncIterator[str]:
    async for update in updates:
        if isinstance(update, Reply):
            with timezone.override(zone):
                line = _build_last_line(update)
            yield json.dumps(line) + "\n"
        elif update.question:
            yield json.dumps({"question": update.question} | _locate(update.session)) + "\n"
        elif update.text:
            yield json.dumps({"html": markdown.render(update.text)}) + "\n"


def _build_last_line(reply: Reply) -> dict[str, object]:
    return {
        "html": render_to_string("chat/reply.html", {"reply": reply, "buttons": reply.buttons}),
        "done": True,
        "unsent": bool(reply.problem and not reply.session),
        **(_locate(reply.session) if reply.session or reply.ends_session else {}),
    }


def _locate(session: str) -> dict[str, str]:
    """Tell the page which session it is now in. With none, the next message begins one."""
    return {"session": session, "address": reverse("chat", args=[session] if session else [])}
