"""Talking to the assistant."""

from datetime import datetime

from asgiref.sync import async_to_sync
from django.http import JsonResponse
from ninja import Field, Router
from pydantic import BaseModel

from bot import events
from bot.chat import notices
from bot.events import Reply
from webadmin import failures, turns
from webadmin.api.auth import ApiRequest
from webadmin.api.schemas import build_responses

router = Router(tags=["Chat"])


class Question(BaseModel):
    message: str = Field(min_length=1, examples=["Where did I leave the spare key?"])
    session: str | None = Field(
        default=None, description="Without one, the latest goes on until idle."
    )


class Source(BaseModel):
    id: str
    kind: str
    text: str
    author: str
    at: datetime | None
    where: str
    session: str | None
    link: str | None

    @classmethod
    def from_source(cls, source: events.Source) -> "Source":
        optional = {"session": source.session or None, "link": source.link or None}
        return cls.model_validate(vars(source) | optional)


class Answer(BaseModel):
    reply: str = Field(description="Markdown.")
    session: str | None = Field(description="Null if nothing was stored.")
    sources: list[Source] = Field(description="What the reply used.")
    recalled: list[Source] = Field(description="All that the model was shown from memory.")
    notes: list[str]

    @classmethod
    def from_reply(cls, reply: Reply) -> "Answer":
        return cls(
            reply=reply.text,
            session=reply.session or None,
            sources=[Source.from_source(each) for each in reply.sources],
            recalled=[Source.from_source(each) for each in reply.recalled],
            notes=list(reply.notes),
        )


@router.post("/chat", response=build_responses(Answer))
def chat(request: ApiRequest, body: Question) -> Answer | JsonResponse:
    """Store a message, and answer it from memory."""
    reply = async_to_sync(turns.get_reply)(
        request.auth, turns.API, body.message, body.session or ""
    )
    if reply.problem:
        return failures.render_json(notices.explain_reply(reply), session=reply.session or None)
    return Answer.from_reply(reply)
