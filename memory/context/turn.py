"""What a prompt is built from, and what comes of it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from typing import NamedTuple

from memory.formats.items import Item
from memory.formats.layout import Space
from memory.model import ChatMessage
from memory.search.query import Query

DEFAULT_BUDGET = 3000
FILES_SHARE = 0.65  # Of the budget, for the files that came with the message.
INTRODUCTION = "You are {name}, a helpful assistant with long-term memory."
INSTRUCTIONS = INTRODUCTION.format(name="Rosemary")
HOW_TO_ANSWER = "Answer {asker} in plain sentences."


@dataclass(frozen=True)
class Live:
    """The conversation that a message is in, as its platform shows it."""

    messages: Sequence[Item] = ()  # Oldest first.
    replied_to: Item | None = None  # One of them.
    linked: Sequence[Item] = ()
    is_thread: bool = False  # Then the first message opened it.
    title: str = ""
    topic: str = ""
    left_out: bool = False


class Image(NamedTuple):
    url: str  # A data URL.
    item: Item  # What stands for it in the prompt and among the sources.


@dataclass(frozen=True)
class Turn:
    """A message to be answered, and the memory that the answer may draw on."""

    text: str
    home: Sequence[Space]  # Their profiles and workflows apply. The first holds the session.
    readable: Collection[Space]
    session: str = ""
    id: str = ""  # If the message is already stored.
    author: str = ""
    asker: Collection[str] = ()
    instructions: str = INSTRUCTIONS  # The same from turn to turn, so that servers can cache it.
    remarks: Sequence[str] = ()  # What else the model is told, this time only.
    guidance: str = HOW_TO_ANSWER  # The last line, if the message might pass for a record.
    places: Mapping[Space, str] = field(default_factory=dict)  # What to call each space.
    timezone: tzinfo = UTC
    budget: int = DEFAULT_BUDGET
    search: str | None = None  # What to search for, if not the text. Empty for no search.
    attached: Sequence[Item] = ()  # Shown ahead of what the search finds.
    period: Query | None = None  # Messages to read through. Its text is the topic.
    within: Query | None = None  # Nothing outside its filters is recalled.
    live: Live = Live()
    files: Sequence[Item] = ()  # The parts of what came with the message, each shown whole.
    images: Sequence[Image] = ()


@dataclass(frozen=True)
class Context:
    messages: list[ChatMessage]  # Ready for a chat completion request.
    sources: list[Item]  # What was recalled, best first.
    drew_on: frozenset[Space]  # Every space that a word of `messages` depends on.
    tokens: int
    background: list[Item]  # All else in it: recent turns, summaries, the profile, strong facts.
    records: list[Item]  # Those that have a number. Record n is at n - 1.
    question: str
    asker: str  # Their name.
    scaffold: frozenset[str]  # The lines that a weak model might print back.

    @property
    def shown(self) -> list[Item]:
        """Every item in it, those that a reply is likeliest to use first."""
        return [*self.sources[:8], *self.background[:4], *self.sources[8:], *self.background[4:]]
