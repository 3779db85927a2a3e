"""Reading a platform's messages. The caller checks the audience rule before showing any."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from bot.access.directory import Unreachable
from bot.events import Incoming, Place


class Withheld(Unreachable):
    """The platform won't let the bot read this. The message says how to allow it."""


class RateLimited(Unreachable):
    def __init__(self, seconds: float) -> None:
        super().__init__("The platform asked me to wait.")
        self.seconds = seconds


@dataclass(frozen=True)
class Surroundings:
    """The conversation that a message is in, without that message."""

    messages: Sequence[Incoming]  # Oldest first. A thread's opening message is always among them.
    title: str = ""  # Of the thread or forum post.
    topic: str = ""  # Of the channel.
    left_out: bool = False  # The thread has more messages than these.


@dataclass(frozen=True)
class Page:
    messages: Sequence[Incoming]  # Oldest first, all of the channel itself or all of one thread.
    cursor: str  # Where to go on, or "" at the end. It is stored, so it holds only ids and times.


class History(Protocol):
    """Its methods block on the network, work in any process, and may raise `Unreachable`."""

    def read_surroundings(self, message: Incoming) -> Surroundings:
        """Return the message's thread, or the channel's last messages, and what it replies to."""

    def find_links(self, text: str) -> Sequence[tuple[Place, str]]:
        """Return the place and the address of each message that the text links to."""

    def read_linked(self, link: str) -> Incoming | None:
        """Return the message at an address from `find_links`, or None if it is gone."""

    def read_page(self, place: Place, since: datetime | None, cursor: str) -> Page:
        """Return the next part of a channel's past and of its threads', the latest part first.

        The first cursor is "". A page may be empty before the end.
        """

    def find_missed(self, since: datetime) -> Sequence[tuple[str, str]]:
        """Return the id and link of each DM and mention of the bot since then, oldest first."""
