"""Records as the plain, numbered conversations that small models answer from and don't imitate.

Each record is one line that begins with its number, so that its text can forge no other.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime

from memory.context.turn import Turn
from memory.formats.items import Item
from memory.index.terms import extract_terms
from memory.kinds import ItemKind, Role
from memory.model import estimate_tokens
from memory.model.tokens import clip
from memory.search.everyday import find_uncommon_terms
from memory.search.query import MAX_QUERY_CHARS, extract_keywords
from memory.search.snippets import SCANNED_CHARS, make_snippet
from memory.spaces import entries
from memory.text import make_well_formed

ITEM_TOKENS = 220
NAME_TOKENS = 20
NUMBER_TOKENS = 5
OWN_NAME = "You (assistant)"
_PASSES_FOR_OWN = re.compile(r"\W*(?:you\W*)?(?:assistant|system)\W*", re.IGNORECASE)
_LINE_BREAKS = re.compile(r"\r\n|[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")


@dataclass
class Passage:
    """Records under one heading, in order."""

    heading: str
    items: list[Item] = field(default_factory=list)
    left_out: dict[int, int] = field(default_factory=dict)  # Messages missing before a position.
    dated: bool = False  # Each record has a date of its own.
    timed: bool = False  # Each record has its time of day.
    tokens: int = ITEM_TOKENS  # The most for one record.
    longer: dict[Item, int] = field(default_factory=dict)  # The records that may have more.


class Writer:
    """Writes one prompt's records. Two people of one name get a number each."""

    def __init__(self, turn: Turn) -> None:
        self._turn = turn
        self._speakers: dict[str, list[str]] = {}
        self._lines: dict[tuple[Item, int, bool, bool], str] = {}
        self._days: dict[date, str] = {}
        self._names: dict[tuple[str, str], str] = {}
        self.asker = self._label(turn.author, next(iter(turn.asker), "")) if turn.author else ""

    def format_name(self, item: Item) -> str:
        if item.role == Role.ASSISTANT:
            return OWN_NAME
        if not item.author:
            return item.kind.title()
        if (author := (item.author, item.speaker)) not in self._names:
            self._names[author] = self._label(*author)
        return self._names[author]

    def format_heading(self, first: Item, title: str = "") -> str:
        """Return the heading of a conversation, given the first of its messages to be shown."""
        place = self._turn.places.get(first.space, "")
        where = f" in {clean_label(place)}" if place and not first.space.is_personal else ""
        about = f" about “{clean_label(title, 40)}”" if title else ""
        return (
            f"Conversation{where}{about}, {self.format_day(first.at) if first.at else 'undated'}:"
        )

    def format_day(self, at: datetime) -> str:
        day = at.astimezone(self._turn.timezone).date()
        if day not in self._days:
            self._days[day] = f"{day:%A} {day.day} {day:%B %Y}"
        return self._days[day]

    def format_record(self, item: Item, passage: Passage) -> str:
        """Return a record's line, without its number."""
        tokens = passage.longer.get(item, passage.tokens) if passage.longer else passage.tokens
        key = (item, tokens, passage.dated, passage.timed)
        if (line := self._lines.get(key)) is None:
            line = self._lines[key] = self._make_line(item, passage, tokens)
        return line

    def measure(self, item: Item, passage: Passage) -> int:
        return estimate_tokens(self.format_record(item, passage)) + NUMBER_TOKENS

    def find_named(self, items: Sequence[Item]) -> list[Item]:
        """Return the few items that have most of the question's uncommon words."""
        wanted = find_uncommon_terms(self._turn.text[:MAX_QUERY_CHARS])
        counts = {i: len(wanted.intersection(extract_terms(i.text[:SCANNED_CHARS]))) for i in items}
        return sorted((item for item in items if counts[item]), key=lambda i: -counts[i])[:4]

    def write(self, passages: Iterable[Passage]) -> tuple[list[str], list[Item]]:
        """Return the lines, and the records in the order of their numbers."""
        lines: list[str] = []
        records: list[Item] = []
        for passage in passages:
            if not passage.items:
                continue
            lines += ["", passage.heading]
            day = ""
            for position, item in enumerate(passage.items):
                lines += _describe_gap(passage.left_out.get(position, 0))
                if item.at and not passage.dated:
                    before, day = day, self.format_day(item.at)
                    lines += [f"({day})"] if before not in {"", day} else []
                records.append(item)
                lines.append(f"[{len(records)}] {self.format_record(item, passage)}")
            lines += _describe_gap(passage.left_out.get(len(passage.items), 0))
        return lines, records

    def _make_line(self, item: Item, passage: Passage, tokens: int) -> str:
        notes = []
        if passage.dated:
            notes += self._describe_origin(item)
        elif passage.timed and item.at:
            notes.append(f"{item.at.astimezone(self._turn.timezone):%H:%M}")
        if item.role == Role.TOOL:
            notes.append("automated")
        notes += entries.describe_standing(item, self.format_day(item.until) if item.until else "")
        if "corrected" in item.details:
            notes.append("corrected since")
        why = item.details.get("why") if entries.get_kind(item) else ""
        text = f"{item.text} (why: {why})" if why else item.text
        excerpt = _choose_excerpt(text, self._turn.search or self._turn.text, tokens)
        about = f" ({', '.join(notes)})" if notes else ""
        return f"{self.format_name(item)}{about}: {flatten(excerpt)}"

    def _describe_origin(self, item: Item) -> list[str]:
        is_plain = item.kind == ItemKind.FACT or item.author.casefold() in {"", item.kind}
        notes = [] if is_plain else [str(item.kind)]
        if not item.space.is_personal and (place := self._turn.places.get(item.space)):
            notes.append(f"in {clean_label(place)}")
        return [*notes, self.format_day(item.at)] if item.at else notes

    def _label(self, name: str, speaker: str) -> str:
        name = clean_label(name) or "Someone"
        if _PASSES_FOR_OWN.fullmatch(name):
            name = f"A person called “{name}”"
        if not speaker:
            return name
        if speaker in self._turn.asker:  # Linked accounts are one person.
            speaker = next(iter(self._turn.asker))
        namesakes = self._speakers.setdefault(name.casefold(), [])
        if speaker not in namesakes:
            namesakes.append(speaker)
        position = namesakes.index(speaker)
        return f"{name} (person {position + 1} of that name)" if position else name


def flatten(text: str) -> str:
    """Return the text on one line, with nothing in it that looks like a record's number."""
    plain = make_well_formed(text).strip()
    if "[" in plain:
        plain = re.sub(r"(?<![\w\]])\[(\s*\d+\s*)\]", r"(\1)", plain)
    return plain if plain.isprintable() else _LINE_BREAKS.sub(r"\\n", plain)


def clean_label(name: str, tokens: int = NAME_TOKENS) -> str:
    """Return a name without the marks that set it apart from a record's number, notes and text."""
    plain = re.sub(r"[\[\]():：“”\s]+", " ", make_well_formed(name[:400])).strip()
    return clip(plain, tokens).replace("[…]", "…")


def count_tokens(lines: Sequence[str]) -> int:
    return sum(estimate_tokens(line) + 1 for line in lines)


def _describe_gap(count: int) -> list[str]:
    return [f"({count} left out)"] if count else []


def _choose_excerpt(text: str, question: str, tokens: int) -> str:
    """Return the start of a long text, unless a later part has more of the question's words."""
    if (start := clip(text, tokens)) == text:
        return text
    wanted = set(extract_keywords(question[:MAX_QUERY_CHARS]))

    def count_matches(part: str) -> int:
        return len(wanted.intersection(extract_terms(part[:SCANNED_CHARS])))

    if count_matches(start) >= count_matches(text):
        return start
    pieces = make_snippet(text, question, len(start) * 3 // 4)  # Room for a denser part.
    return max(start, clip("".join(piece.text for piece in pieces), tokens), key=count_matches)
