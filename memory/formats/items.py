"""The unit of memory, and the metadata that is kept beside its text."""

import hashlib
import json
import secrets
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import MAXYEAR, MINYEAR, UTC, datetime
from typing import Any, NamedTuple

from memory.errors import InvalidInput
from memory.formats.layout import Location, Space
from memory.formats.quotes import OWN_CHARS
from memory.kinds import ItemKind, Role

ROLES: tuple[str, ...] = tuple(Role)
RESERVED = {"id", "author", "at", "role", "speaker", "source_id", "link", "sources", "drew_on"}
# Details that hold words of the text, and so go when it is changed.
FROM_THE_TEXT = {"summary", "entities", "topics", "was", OWN_CHARS}
# A reply's details: the ids in its prompt, by space, and what it used without listing it.
SHOWN, USED = "shown", "used"
LIVE = "live-"  # Begins the id of a message that was read on its platform, and is in no file.


class Citation(NamedTuple):
    space: Space
    id: str


@dataclass(frozen=True, slots=True)
class Item:
    """One thing remembered: a message, a fact, a summary, a workflow or part of a profile."""

    id: str
    kind: ItemKind
    space: Space
    text: str
    author: str = ""
    at: datetime | None = None
    session: str = ""
    role: str = Role.USER  # A Role, unless a hand edit has put another word.
    speaker: str = ""  # The author's id. Names change, and anyone can take one.
    source_id: str = ""
    link: str = ""
    sources: tuple[Citation, ...] = ()  # The items that it was made from.
    drew_on: frozenset[Space] = frozenset()  # Other spaces that its reader must be able to read.
    details: Mapping[str, Any] = field(default_factory=dict)

    def __hash__(self) -> int:
        return hash(self.id)  # Hashing every field would take much of the time to build a prompt.

    @property
    def citation(self) -> Citation:
        return Citation(self.space, self.id)

    @property
    def timestamp(self) -> float:
        """Its time in seconds, or 0 if it has none, for putting items in order."""
        return self.at.timestamp() if self.at else 0

    @property
    def question(self) -> Citation | None:
        """For a reply, the message that it answers."""
        answers = self.details.get("answers")
        return Citation(self.space, str(answers)) if answers else None

    @property
    def made_from(self) -> tuple[Citation, ...]:
        """Its sources, and for a reply all else that it used and the message that it answers."""
        found = self.sources
        if USED in self.details:
            with suppress(InvalidInput):
                found += tuple(_read_citation(self.space, each) for each in self.get_list(USED))
        return (*found, question) if (question := self.question) else found

    @property
    def is_reply(self) -> bool:
        """Whether Rosemary wrote it, unlike an assistant's message that was imported."""
        written = bool(self.sources) or SHOWN in self.details or "answers" in self.details
        return self.kind == ItemKind.MESSAGE and self.role == Role.ASSISTANT and written

    @property
    def is_live(self) -> bool:
        """Whether it was read on its platform for one turn, and is in no file."""
        return self.id.startswith(LIVE)

    @property
    def own_text(self) -> str:
        """Its author's own words, without what they forwarded or embedded."""
        length = self.details.get(OWN_CHARS)
        return self.text[:length] if isinstance(length, int) else self.text

    @property
    def confirmed_by(self) -> list[str]:
        """For a fact, the ids of later messages that said it again."""
        return self.get_list("confirmed")

    @property
    def until(self) -> datetime | None:
        """When a newer fact took this one's place."""
        try:
            return read_time(self.details["until"]) if "until" in self.details else None
        except (ValueError, TypeError):
            return None

    def get_list(self, detail: str) -> list[str]:
        """Return a detail that should be a list of strings, whatever a hand edit has made of it."""
        value = self.details.get(detail)
        return [each for each in value if isinstance(each, str)] if isinstance(value, list) else []

    @property
    def audience(self) -> frozenset[Space]:
        """Every space that one must be able to read in order to see this."""
        return self.drew_on | {self.space}


class Span(NamedTuple):
    """An item and where it stands in its file's text."""

    item: Item
    start: int
    end: int


def make_stub(citation: Citation) -> Item:
    """Return what stands for an item that no file holds, so that what cites it can be found."""
    return Item(citation.id, ItemKind.MESSAGE, citation.space, "")


def make_id() -> str:
    return secrets.token_hex(8)


def derive_id(where: Location, text: str) -> str:
    """Return an id for text written by hand, which carries none."""
    return hashlib.blake2b(f"{where.key}\n{text.strip()}".encode(), digest_size=8).hexdigest()


def get_current_second() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


def write_time(at: datetime) -> str:
    return at.astimezone(UTC).isoformat().replace("+00:00", "Z")


def read_time(text: str) -> datetime:
    at = datetime.fromisoformat(text)
    if not MINYEAR < at.year < MAXYEAR:
        raise ValueError("A change of time zone could take this off the calendar.")
    return at if at.tzinfo else at.replace(tzinfo=UTC)


def write_comment(item: Item, **extra: str) -> str:
    """Return the item's metadata as an HTML comment, which Markdown viewers hide."""
    fields = {
        "id": item.id,
        **extra,
        "role": item.role if item.role != Role.USER else "",
        "speaker": item.speaker,
        "source_id": item.source_id,
        "link": item.link,
        "sources": [write_citation(item.space, source) for source in item.sources],
        "drew_on": sorted(space.path for space in item.drew_on),
    }
    present = {name: value for name, value in fields.items() if value} | dict(item.details)
    encoded = json.dumps(present, separators=(",", ":"))
    return "<!-- " + encoded.replace("<", "\\u003c").replace(">", "\\u003e") + " -->"


def read_item(where: Location, text: str, comment: str | None, **known: str) -> Item | None:
    """Build an item, or return None if its metadata is damaged.

    Without it we can't tell who may see the text.
    """
    try:
        fields = json.loads(comment) if comment else {}
        fields.update(known)
        at = fields.pop("at", None)
        sources = fields.pop("sources", ())
        return Item(
            str(fields.pop("id", "") or derive_id(where, f"{at}\n{text}")),
            where.kind,
            where.space,
            text,
            str(fields.pop("author", "")),
            read_time(at) if at else None,
            where.session,
            str(fields.pop("role", Role.USER)),
            str(fields.pop("speaker", "")),
            str(fields.pop("source_id", "")),
            str(fields.pop("link", "")),
            tuple(_read_citation(where.space, source) for source in sources) if sources else (),
            frozenset(map(Space, fields.pop("drew_on", ()))),
            fields,
        )
    except (ValueError, TypeError, AttributeError, RecursionError):
        return None


def write_citation(home: Space, source: Citation) -> str:
    space, id = source
    return id if space == home and "#" not in id else f"{space}#{id}"


def _read_citation(home: Space, written: str) -> Citation:
    path, mark, id = written.partition("#")
    return Citation(Space(path), id) if mark else Citation(home, written)
