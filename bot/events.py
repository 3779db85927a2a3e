"""What adapters hand to the core, and what they get back. No platform's types appear here."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum, auto

from bot.errors import ErrorCode
from memory.formats.quotes import Quote
from memory.search.query import Query

LOCAL = "local"  # The site, the API and the terminal.


@dataclass(frozen=True)
class Speaker:
    """An account on a platform."""

    platform: str
    id: str
    name: str
    realm: str = ""  # Slack ids are unique only within an enterprise or a workspace.
    timezone: str = ""  # Used until the person chooses one.


@dataclass(frozen=True)
class Place:
    """Where something was said. With no channel, it is a private conversation with the bot."""

    platform: str
    team: str = ""
    channel: str = ""  # Owns the space: a public thread gives its parent, a private one itself.
    thread: str = ""  # Tells apart the conversations that share a space.
    name: str = ""
    team_name: str = field(default="", compare=False)

    @property
    def private(self) -> bool:
        return not self.channel


@dataclass(frozen=True)
class Attachment:
    """A file on a message or a reply."""

    name: str
    size: int
    fetch: Callable[[], bytes]  # It may block, and may raise `Refused`.
    id: str = ""  # The platform's, by which its removal is followed.
    account: str = ""  # Of whoever first posted it, if it came in a forward that says so.


class Trigger(StrEnum):
    """Why a message reached the bot."""

    DIRECT = auto()  # A DM, or a surface with nobody else in it.
    MENTION = auto()
    REPLY = auto()  # To one of the bot's messages.
    THREAD = auto()  # Posted in a thread, on a platform where that is the way to reply.
    OVERHEARD = auto()


class Sender(StrEnum):
    PERSON = auto()
    BOT = auto()  # Another bot, or a webhook. It is quoted, and never answered.
    SELF = auto()  # Only in history.


@dataclass(frozen=True)
class Incoming:
    """A message, as plain text without the mention of the bot."""

    speaker: Speaker
    place: Place
    text: str
    id: str = ""  # Unique on its platform, so that a repeat can be dropped.
    at: datetime = field(default_factory=lambda: datetime.now(UTC))
    link: str = ""
    trigger: Trigger = Trigger.DIRECT
    attachments: tuple[Attachment, ...] = ()
    session: str = ""  # Set by surfaces where the person picks the session.
    kept: bool = True  # False for a question that is answered and not stored. It gives no command.
    within: Query | None = None  # Filters that the answer must keep to.
    retry_of: str = ""  # The id of the session's last question, which this asks again.
    calls_other: bool = False  # It opens by mentioning someone else.
    during_answer: bool = False  # It came while the bot was answering its author there.
    quotes: tuple[Quote, ...] = ()  # What it holds besides its author's own words.
    reply_to: str = ""  # The id of the message that it replies to.
    opening: str = ""  # The id of the message that its thread began with, which may be itself.
    title: str = ""  # Of its thread or forum post.
    title_by: str = ""  # The account that opened that.
    sender: Sender = Sender.PERSON
    mentioned: tuple[Speaker, ...] = ()  # The people whom `text` names as @Name, in order.

    @property
    def empty(self) -> bool:
        return not (self.text.strip() or self.attachments or self.quotes)


@dataclass(frozen=True)
class Source:
    """Something from memory that a reply used, or was shown."""

    id: str
    kind: str
    text: str
    author: str
    at: datetime | None
    where: str  # "#general", or "private memory"
    link: str = ""
    session: str = ""
    until: datetime | None = None  # When a newer fact took its place.
    doubt: str = ""  # "disputed" or "objection", for a side of a dispute in the team's record.


@dataclass(frozen=True)
class Draft:
    """All of the model's answer so far, as Markdown. Empty while it has yet to start."""

    text: str
    session: str = ""  # The first draft says where the message was stored,
    question: str = ""  # and under which id.
    progress: bool = False  # The text says what the bot is doing, and is no part of the answer.


@dataclass(frozen=True)
class Button:
    """Pressing it gives the command, as whoever pressed it. Surfaces may leave it out."""

    label: str
    command: str  # Ids and keywords only, in at most 100 characters.
    danger: bool = False


@dataclass(frozen=True)
class Resumed:
    """A workflow's run that was taken up again from its checkpoint."""

    run: str
    step: int  # The first that was not finished, from 1.
    steps: int


@dataclass(frozen=True)
class Reply:
    """A finished message, in standard Markdown. People's words in it are already escaped."""

    text: str
    sources: tuple[Source, ...] = ()
    notes: tuple[str, ...] = ()  # Small print, as plain text: "No model is set."
    private: bool = False  # Only the asker may see it, wherever they asked.
    session: str = ""
    problem: ErrorCode | None = None  # Set when the request was refused or failed.
    retry_after: int = 0  # Seconds, when the problem is "rate_limited".
    buttons: tuple[Button, ...] = ()
    resumed: Resumed | None = None
    ends_session: bool = False  # A surface where the person picks the session must leave it.
    recalled: tuple[Source, ...] = ()  # All that the model was shown from memory.
    file: Attachment | None = None  # Only on a private reply.
    unasked: bool = False  # It goes in the message's thread, and a failure to post is not reported.
    keeps_buttons: bool = False  # If a press led to it, that message's buttons stay for others.
    retracts: tuple[str, ...] = ()  # The bot's own messages to delete. Nothing is then posted.


Update = Draft | Reply
