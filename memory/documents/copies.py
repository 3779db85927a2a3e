"""A file that was posted more than once in a space. It is stored once, and goes with the last.

The card credits one posting. The others wait in a file beside it, each known by its link.
"""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

from memory.documents import library
from memory.documents.library import Document, DocumentState
from memory.formats import layout
from memory.formats.items import Item, get_current_second, read_time, write_time
from memory.formats.layout import Space
from memory.index.catalog import Catalog
from memory.upkeep import forgetting

COPIES = "copies.jsonl"
Match = Callable[[Document], bool]


def add(catalog: Catalog, stored: Document, copy: Document) -> None:
    """Note that a stored document was posted again."""

    def append(text: str) -> str:
        others = list(_parse(stored, text))
        if any(each.link == copy.link for each in [stored, *others]):
            return text
        return _format([*others, copy])

    catalog.files.update(_get_key(stored), append)


def list_postings(catalog: Catalog, stored: Document) -> list[Document]:
    """Return the document as each person posted it, the credited one first."""
    return [stored, *_parse(stored, catalog.files.read(_get_key(stored)).text)]


def withdraw(catalog: Catalog, stored: Document, matches: Match) -> bool:
    """Take back the postings that match. Return False if none is left: the caller forgets it."""
    postings = list_postings(catalog, stored)
    left = [each for each in postings if not matches(each)]
    if left and left != postings:
        if left[0] != stored:
            _credit(catalog, stored, left[0])

        def prune(text: str) -> str:
            others = (each for each in _parse(stored, text) if each.link != left[0].link)
            return _format([each for each in others if not matches(each)])

        catalog.files.update(_get_key(stored), prune)
    elif not left and len(postings) > 1:
        catalog.files.delete(_get_key(stored))
    return bool(left)


def withdraw_speaker(catalog: Catalog, space: Space, speaker: str) -> None:
    """Leave the speaker credited only with the files that nobody else has posted."""
    for key in catalog.files.backend.list_versions(space / "documents"):
        *_, id, name = key.split("/")
        stored = library.get(catalog, space, id) if name == COPIES else None
        if stored and stored.state == DocumentState.READY:
            withdraw(catalog, stored, lambda each: each.speaker == speaker)


def _credit(catalog: Catalog, stored: Document, heir: Document) -> None:
    def change(item: Item) -> Item:
        place = item.author.removeprefix(stored.name) if item.author.startswith(stored.name) else ""
        author = heir.name + place if item.speaker == stored.speaker else item.author
        return replace(item, author=author, speaker=heir.speaker, link=heir.link, at=heir.at)

    # The index holds the old name and speaker until it is purged.
    with forgetting.track_removal(catalog, [stored.space], []):
        library.revise(catalog, stored, change)
        library.save(catalog, heir)


def _parse(stored: Document, text: str) -> Iterator[Document]:
    for line in text.splitlines():
        with suppress(ValueError, TypeError):  # A line that was damaged by hand.
            name, speaker, link, at = map(str, json.loads(line))
            yield replace(stored, name=name, speaker=speaker, link=link, at=read_time(at))


def _format(copies: list[Document]) -> str:
    lines = (
        [library.clean_name(c.name), c.speaker, c.link, write_time(c.at or get_current_second())]
        for c in copies
    )
    return "".join(f"{json.dumps(line)}\n" for line in lines)


def _get_key(document: Document) -> str:
    return f"{layout.get_document_folder(document.space, document.id)}/{COPIES}"
