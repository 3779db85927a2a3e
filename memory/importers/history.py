"""What the readers find in an export, whatever its format."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from memory.formats.quotes import Quote
from memory.importers.bundle import DamagedFile
from memory.kinds import Role

BATCH = 20_000  # A channel's messages that are held at once.

OWN_ANSWER = "the bot's own answers"
COMMANDS = "commands to the bot"
EVENT = "joins, pins and other events"
NO_TEXT = "messages with no text"
EMPTY = "conversations with no text"
REPEATED = "messages that the export repeats"
ABANDONED = "messages on abandoned branches"
INTERNAL = "hidden context, reasoning and tool calls"
FORGOTTEN = "things that were forgotten"

# A command is never stored: it may hold a code, or the words that someone asked to forget.
COMMAND = re.compile(r"\s*/?memory\b", re.IGNORECASE)


class Message(NamedTuple):
    """A message as its export has it."""

    id: str  # Unique within its platform, and the same as the live bot would give it.
    text: str
    at: datetime | None
    author: str = ""  # Empty for the person who imports.
    account: str = ""  # The author's id on the platform.
    role: str = Role.USER
    link: str = ""
    reply_to: str = ""
    quotes: tuple[Quote, ...] = ()  # What it holds besides its author's own words.


@dataclass(frozen=True)
class Channel:
    platform: str
    id: str
    name: str
    private: bool | None  # None when the export doesn't say.
    members: tuple[str, ...] = ()
    team: str = ""  # As the export has it.
    team_name: str = ""
    realm: str = ""  # What its authors' ids are unique within, if that is not the team.


@dataclass(frozen=True)
class Conversation:
    """One session's messages, or some of them."""

    id: str
    title: str
    messages: list[Message]
    channel: Channel | None = None
    whole: str = ""  # What it counts toward, if it is a month or a thread of something larger.
    personal: bool = False  # From one person's own data, so its author is whoever imports.
    thread: bool = False  # Its title says only where and when it was.


@dataclass(frozen=True)
class Note:
    """Text that nobody said in a conversation. It is stored as a document."""

    name: str
    text: str
    at: datetime | None = None
    annotation: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Insight:
    """What a model made of some notes, which come before it."""

    text: str
    at: datetime | None
    sources: list[Note]


@dataclass(frozen=True)
class Profile:
    text: str


@dataclass(frozen=True)
class Workflow:
    name: str
    body: str


Record = Conversation | Note | Insight | Profile | Workflow
Skipped = Counter[str]


@contextmanager
def skip_damaged(skipped: Skipped) -> Iterator[None]:
    try:
        yield
    except DamagedFile as error:
        skipped[f"unreadable: {error}"] += 1


def is_own_answer(message: Message, names: Collection[str]) -> bool:
    """Tell whether this bot posted it. It may repeat what has been forgotten since."""
    return message.role == Role.TOOL and message.author.casefold() in names


def is_command(message: Message, names: Collection[str]) -> bool:
    """Tell whether it mentions this bot by one of its names, and goes on with a command."""
    text = message.text.lstrip().casefold()
    return any(text.startswith(f"@{n}") and COMMAND.match(text, len(n) + 1) for n in names)


def group_sessions(
    channel: Channel, messages: Iterable[tuple[str, Message]], personal: bool = False
) -> Iterator[Conversation]:
    """Group (thread, message) pairs: a session for each thread, and for each month of the rest."""
    groups: dict[tuple[str, str], list[Message]] = defaultdict(list)

    def flush() -> Iterator[Conversation]:
        for (thread, month), group in groups.items():
            group.sort(key=lambda each: (each.at.timestamp() if each.at else 0, each.id))
            # Never a message's words, which would outlast it in the title.
            day = group[0].at.isoformat()[:10] if group[0].at else "an unknown day"
            title = f"{channel.name}, {month or f'thread of {day}'}"
            id = f"{channel.id}/{thread or month}"
            yield Conversation(id, title, group, channel, channel.id, personal, bool(thread))
        groups.clear()

    for count, (thread, message) in enumerate(messages, 1):
        month = message.at.isoformat()[:7] if message.at else "undated"
        groups[thread, "" if thread else month].append(message)
        if count % BATCH == 0:
            yield from flush()
    yield from flush()


def trace_branch(parents: Mapping[str, str], leaf: str) -> list[str]:
    """Return the ids from the root down to the leaf, even if the parents run in a circle."""
    path: dict[str, None] = {}
    while leaf in parents and leaf not in path:
        path[leaf] = None
        leaf = parents[leaf]
    return list(reversed(path))
