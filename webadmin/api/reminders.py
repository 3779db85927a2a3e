"""Reminders."""

from ninja import Field, Router
from pydantic import BaseModel

from bot.assistant.context import AnswerContext
from bot.assistant.scheduled import reminders
from bot.chat import notices
from bot.core import markup
from webadmin import turns
from webadmin.api.auth import ApiRequest
from webadmin.api.schemas import Deleted, build_responses

router = Router(tags=["Reminders"])


class NewReminder(BaseModel):
    text: str = Field(min_length=1, examples=["Call the dentist"])
    when: str | None = Field(
        default=None,
        description="In English or ISO 8601. Without it, the time is read from `text`.",
        examples=["every Monday at 9"],
    )


class Reminder(BaseModel):
    id: str
    text: str
    next: str = Field(description="ISO 8601, with the offset of the caller's time zone.")
    repeat: str | None = Field(examples=["every Monday at 09:00"])


class CreatedReminder(Reminder):
    notes: list[str]


class Reminders(BaseModel):
    reminders: list[Reminder]


@router.get("/reminders", response=build_responses(Reminders))
def list_reminders(request: ApiRequest) -> Reminders:
    """The caller's reminders and scheduled workflows, the soonest first."""
    context = AnswerContext.build(request.auth, turns.AGENDA)
    found = reminders.list_reminders(request.auth, context.reach)
    return Reminders(reminders=[_serialise(context, each) for each in found])


@router.post("/reminders", response=build_responses(CreatedReminder))
def create_reminder(request: ApiRequest, body: NewReminder) -> CreatedReminder:
    """Set a reminder. A time that is not wholly understood is refused, and nothing is set."""
    context = AnswerContext.build(request.auth, turns.AGENDA)
    if body.when is None:
        when, text = reminders.parse(context, body.text)
    else:
        when, text = reminders.parse_time(body.when, context.get_time()), body.text.strip()
    created, answer = reminders.create(context, when, text)
    notes = [*filter(None, [reminders.format_utc_warning(context, when)]), *answer.notes]
    notes += notices.list_redaction_notes(text)
    return CreatedReminder(
        **_serialise(context, created).model_dump(), notes=[*map(markup.strip_markup, notes)]
    )


@router.delete("/reminders/{id}", response=build_responses(Deleted))
def cancel_reminder(request: ApiRequest, id: str) -> Deleted:
    reminders.cancel(request.auth, id)
    return Deleted(id=id)


def _serialise(context: AnswerContext, reminder: reminders.Reminder) -> Reminder:
    zone = context.preferences.timezone
    return Reminder(
        id=reminder.id,
        text=reminder.text,
        next=reminder.when.at.astimezone(zone).isoformat(timespec="seconds"),
        repeat=reminder.when.describe_repeat(zone) or None,
    )
