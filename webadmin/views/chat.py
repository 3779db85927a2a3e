"""Talking on the site. An answer arrives as lines of JSON, each with the HTML so far."""

import json
from collections.abc import AsyncIterator
from datetime import tzinfo

from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone

from bot.actions import conversations, sessions
from bot.events import Draft, Place, Reply, Update
from webadmin import forms, markdown, turns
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
        context |= {"session": session, "said": attach_sources(reach, shown.items)}
        context["earlier"] = shown.offset
    return render(request, "chat/page.html", context)


@require_sign_in("POST")
def send_message(request: PageRequest) -> StreamingHttpResponse:
    data = forms.read(request, forms.MessageForm)
    if not data["session"]:
        conversations.leave(request.visitor.identity.space, turns.WEB)
    return _stream_answer(request, turns.WEB, data["message"], data["session"])


@require_sign_in("POST")
def ask(request: PageRequest) -> StreamingHttpResponse:
    data = forms.read(request, forms.QuestionForm)
    question = data["q"]
    if data["deep"]:
        question = f"deep: {question}"
    return _stream_answer(request, turns.ASK, question, "")


def _stream_answer(
    request: PageRequest, place: Place, text: str, session: str
) -> StreamingHttpResponse:
    updates = turns.stream_updates(request.visitor.identity, place, text, session)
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
        elif isinstance(update, Draft) and update.text:
            yield json.dumps({"html": markdown.render(update.text)}) + "\n"


def _build_last_line(reply: Reply) -> dict[str, object]:
    return {
        "html": render_to_string("chat/reply.html", {"reply": reply, "buttons": reply.buttons}),
        "done": True,
        "unsent": bool(reply.problem and not reply.session),
        "session": reply.session,
        "address": reverse("chat", args=[reply.session]) if reply.session else "",
    }
