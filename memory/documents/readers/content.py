"""What a reader returns: a file's text, with places to cite, and what it left unread."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

SHOWN_PLACES = 10
CUT_SHORT = "It is cut short, so its end is missing."


class Cut(Enum):
    """Where a text is cut into parts."""

    HEADINGS = auto()
    PARAGRAPHS = auto()
    LINES = auto()


class Text(NamedTuple):
    place: str  # "page 3", "slide 2", or nothing.
    text: str
    cut: Cut = Cut.HEADINGS


class Rows(NamedTuple):
    """Lines that each make sense alone, and are cited by their numbers or times."""

    place: str
    noun: str
    lines: Sequence[tuple[int | str, str]]


Section = Text | Rows


class Content(NamedTuple):
    sections: Sequence[Section]
    notes: Sequence[str] = ()  # Sentences on what was not read, or may have been misread.


def list_places(what: str, places: Sequence[object]) -> str:
    """Return a note that names the first few places, or "" if there are none."""
    more = f" and {len(places) - SHOWN_PLACES} more" if len(places) > SHOWN_PLACES else ""
    return f"{what}: {', '.join(map(str, places[:SHOWN_PLACES]))}{more}." if places else ""


def count_unread(noun: str, count: int) -> str:
    """Return a note such as "2 pictures were not read.", or "" if there are none."""
    if count == 1:
        return f"1 {noun} was not read."
    return f"{count:,} {noun}s were not read." if count else ""


def join_places(*places: str) -> str:
    return ", ".join(filter(None, places))


def format_link(words: str, address: str) -> str:
    """Return a link's words with its web address, unless they are an address themselves."""
    if not address.lower().startswith(("http://", "https://")) or "://" in words:
        return words
    return f"{words} ({address})" if words else address


def format_duration(seconds: int) -> str:
    return f"{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}"
