"""What people are told about being remembered, and about a request that failed."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from django.db import DatabaseError

from bot import errors
from bot.access import platforms
from bot.actions import receipts
from bot.core import markup, options, status
from bot.errors import ErrorCode, Refused
from bot.events import LOCAL, Incoming, Place, Reply, Update
from bot.models import Identity, Person
from memory.formats.secrets import redact

log = logging.getLogger(__name__)

FIRST_CONTACT = (
    "I store what you say to me, to recall it later: what you say in private for you alone, and "
    "what you say in a channel for those who can read it. {command} pause stops that, "
    "{command} forget removes things, and {command} help lists the rest."
)
LIVE_NOTICE = (
    "When you call on me in a channel, I read the conversation around your message to answer, and "
    "keep it only where I listen."
)
REDACTED = (
    "That looked like a password, key or token, so I redacted it before storing anything or asking "
    "the model. Your own message still shows it: delete that, and change the secret if others saw."
)
NOT_KEPT = (
    "What looked like a password, key or token was not kept: “[redacted]” is stored in its place."
)
LATE = "This answer is late: I was away when you wrote."


def add_first_contact(reply: Reply, identity: Identity, place: Place) -> Reply:
    """Add the notice of what is stored, if the person has never had it."""
    person = identity.person
    if person.noticed or not Person.objects.filter(pk=person.pk, noticed=False).update(
        noticed=True
    ):
        return reply
    notice = FIRST_CONTACT.format(command=platforms.get_command_name(place.platform))
    if options.get().live_context and place.platform != LOCAL:
        notice = f"{notice} {LIVE_NOTICE}"
    return replace(reply, notes=(*reply.notes, notice))


def add_late_note(update: Update, incoming: Incoming) -> Update:
    with suppress(DatabaseError):  # The answer matters more.
        if isinstance(update, Reply) and receipts.is_late(incoming):
            return replace(update, notes=(LATE, *update.notes))
    return update


def add_redaction_note(reply: Reply, said: str) -> Reply:
    return replace(reply, notes=(*reply.notes, REDACTED)) if redact(said) != said else reply


def list_redaction_notes(*saved: str | None) -> list[str]:
    """Return a note if any of these texts was not stored as given."""
    return [NOT_KEPT] if any(text and redact(text) != text for text in saved) else []


def describe_redactions(said: Sequence[str]) -> list[str]:
    """Return a note that names, by position from 1, the texts that were not stored as given."""
    places = ", ".join(str(n) for n, text in enumerate(said, 1) if redact(text) != text)
    note = f"What looked like a password, key or token was redacted in these messages: {places}."
    return [note] if places else []


def explain_reply(reply: Reply) -> Refused:
    """Return the refusal that a reply with a `problem` stands for."""
    code = reply.problem or ErrorCode.INTERNAL
    return Refused(code, markup.strip_markup(reply.text), reply.retry_after)


def make_failure_reply(error: Exception) -> Reply:
    refusal = errors.explain(error)
    if refusal.code in {ErrorCode.INTERNAL, ErrorCode.STORAGE_FAILED}:
        log.error("A request failed.", exc_info=error)
        if not isinstance(error, DatabaseError):  # Or the reply would wait for it again.
            status.note_failed_answer()
    text = markup.escape(str(refusal))
    return Reply(text, private=True, problem=refusal.code, retry_after=refusal.retry_after)
