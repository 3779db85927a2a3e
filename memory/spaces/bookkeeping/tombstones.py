"""Marks of what was forgotten, without its text, so that no import or restore brings it back."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import lru_cache

from memory.formats import bullets, layout
from memory.formats.items import Item, make_id
from memory.formats.layout import Space
from memory.index.catalog import Catalog
from memory.kinds import ItemKind

ERASURE = "erased-"
JUST_SAID = timedelta(minutes=1)
# Shorter sentences, such as a bracket or "Yes.", stand all over a document.
MIN_SENTENCE_CHARS = 12
_SENTENCE_END = re.compile(r"(\n|(?<=[.!?])[ \t]+|(?<=[。！？]))")


def add(catalog: Catalog, items: Iterable[Item], *, wording_only: bool = False) -> None:
    """Mark the items as forgotten. With `wording_only`, they live on with other words."""
    by_space: dict[Space, list[str]] = defaultdict(list)
    for item in items:
        by_space[item.space] += _mark_wording(item) + ([] if wording_only else _mark_origin(item))
        if item.kind == ItemKind.DOCUMENT:
            sentences = _SENTENCE_END.split(item.text)[::2]
            by_space[item.space] += filter(None, (_mark_sentence(item, each) for each in sentences))
    for space, marks in by_space.items():
        merge(catalog, space, marks)


def add_erasure(catalog: Catalog, space: Space) -> None:
    """Mark the space as erased.

    The mark is new each time, so that any backup without it is known to be from before.
    """
    merge(catalog, space, [ERASURE + make_id()])


def is_erasure(mark: str) -> bool:
    return mark.startswith(ERASURE)


def merge(catalog: Catalog, space: Space, marks: Sequence[str]) -> None:
    def extend(text: str) -> str:
        known = _parse(text)
        new = [mark for mark in dict.fromkeys(marks) if mark not in known]
        return bullets.terminate(text) + "".join(f"{mark}\n" for mark in new)

    catalog.files.update(space / layout.TOMBSTONES, extend)


def load_matcher(catalog: Catalog, space: Space) -> Callable[[Item], bool]:
    """Return a test of whether an item was forgotten in the space, as things stand now."""
    return make_matcher(read_marks(catalog, space))


def read_marks(catalog: Catalog, space: Space) -> frozenset[str]:
    return _parse(catalog.files.read(space / layout.TOMBSTONES).text)


def make_matcher(marks: frozenset[str]) -> Callable[[Item], bool]:
    recent = datetime.now(UTC) - JUST_SAID

    def is_forgotten(item: Item) -> bool:
        # Anyone may say a forgotten thing again, even within the same second.
        older = replace(item, at=None) if item.at and item.at > recent else item
        return not marks.isdisjoint(_mark_origin(item) + _mark_wording(older))

    return is_forgotten if marks else lambda _: False


def remove_forgotten(marks: frozenset[str], passage: Item) -> str:
    """Return the passage's text, less the sentences forgotten from a document of that name.

    An edit of the document may have moved them.
    """
    pieces = _SENTENCE_END.split(passage.text) if marks else []
    kept = [piece for piece in pieces if _mark_sentence(passage, piece) not in marks]
    return "".join(kept).strip() if len(kept) < len(pieces) else passage.text


def _mark_sentence(passage: Item, text: str) -> str:
    words, name = text.strip().lstrip("-*+ "), passage.author.partition(", ")[0]
    distinctive = len(words) >= MIN_SENTENCE_CHARS and not words.startswith("#")
    return _make_mark("sentence", name, words) if distinctive else ""


def _mark_origin(item: Item) -> list[str]:
    placed = [_make_mark("place", item.session, item.source_id)] if item.source_id else []
    return [_make_mark("id", item.id), *placed]


def _mark_wording(item: Item) -> list[str]:
    """Return the marks that find the item in an export, under another id and session."""
    marks = [_make_mark("source", item.source_id, item.text)] if item.source_id else []
    if item.at and item.kind == ItemKind.MESSAGE:
        marks.append(_make_mark("time", str(int(item.at.timestamp())), item.text))
    return marks


def _make_mark(*parts: str) -> str:
    data = "\0".join(parts).encode(errors="surrogatepass")
    return hashlib.blake2b(data, digest_size=8).hexdigest()


@lru_cache(maxsize=8)
def _parse(text: str) -> frozenset[str]:
    return frozenset(text.split())
