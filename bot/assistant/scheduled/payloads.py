"""What each kind of scheduled item keeps in its row. The aliases are the stored names."""

from collections.abc import Sequence
from datetime import datetime
from enum import StrEnum
from typing import Any, Self

from pydantic import BaseModel, Field, field_validator

from bot.assistant.times import repeats
from bot.assistant.times.repeats import Repeat
from bot.events import Button
from bot.models import ScheduledItem


class Payload(BaseModel, validate_by_name=True):
    """Ids and times only, as SQL holds nobody's words."""

    @classmethod
    def read(cls, scheduled: ScheduledItem) -> Self:
        return cls.model_validate(scheduled.data)

    def dump(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True)


def _store_as(name: str, **options: Any) -> Any:
    return Field(validation_alias=name, serialization_alias=name, **options)


class ReminderPayload(Payload):
    runs: bool  # Its text calls a workflow.
    zone: str
    repeat: Repeat | None
    assumed: bool = False  # Its time was taken as UTC, and is read again once a zone is known.

    @field_validator("repeat", mode="before")
    @classmethod
    def _upgrade_repeat(cls, stored: Any) -> Any:
        is_old = isinstance(stored, dict) and "start" in stored and "rules" not in stored
        return repeats.upgrade(stored) if is_old else stored


class Purpose(StrEnum):
    OWN = "own"  # A reminder for its owner, or a workflow's schedule.
    PERSON = "person"
    CHANNEL = "channel"
    DIGEST = "digest"


class OthersPayload(ReminderPayload):
    """That of a digest or a reminder for others. Any reminder's can be read as one."""

    purpose: Purpose = Purpose.OWN
    to: str = ""  # The receiver's account.
    team: str = ""  # One that both people are in.
    moderator: bool = False  # Its owner must moderate the channel.
    read_to: dict[str, datetime] = {}  # How far a digest has come in each space.
    left_out: list[str] = []  # The spaces that were out of its reach last time.


class ConfirmationPayload(Payload):
    action: str = _store_as("deed")
    ids: Sequence[str]
    has_text: bool = _store_as("worded")


class PostPayload(Payload):
    buttons: Sequence[Button]
    was_due: datetime | None = _store_as("meant")  # If it is a reminder's.
    origin: str = _store_as("of")  # The id of the reminder or run that it comes from.
    to: str = ""  # The account that gets it, if not its owner's.


class RunPayload(Payload):
    began_on: str = _store_as("began")  # A platform.
    reported: int = _store_as("told", default=0)  # How many steps' results the person has had.
    watched: bool = False  # Its page shows how it ends, so nothing is posted.
    trouble: str = ""  # Why it failed, in our own words.
