"""Taking an import back. Nothing is marked as forgotten, so it can be imported again."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from memory.documents import library
from memory.formats import contents, layout
from memory.formats.items import Citation, Item
from memory.formats.layout import Location, Space
from memory.importers.writer import Writer
from memory.index.catalog import Catalog
from memory.index.rows import hash_text
from memory.kinds import ItemKind
from memory.upkeep import forgetting

_IN_FOLDERS = {ItemKind.MESSAGE, ItemKind.SUMMARY, ItemKind.DOCUMENT}


@dataclass
class Heir:
    """Another run that brought some of the same items. An undo leaves those to it."""

    run: str
    overlap: NDArray[np.uint64] | None  # Sorted. None if it brought them all.
    # What it has inherited: the ids of items or whole documents, and the items with no mark.
    inherited: set[str] = field(default_factory=set)
    unmarked: set[Citation] = field(default_factory=set)

    def has_brought(self, *ids: str) -> bool:
        if self.overlap is None:
            return True
        hashes = np.array([hash_text(id) for id in ids if id], np.uint64)
        nearest = self.overlap.take(self.overlap.searchsorted(hashes), mode="clip")
        return bool((nearest == hashes).any())


def undo(
    catalog: Catalog,
    run: str,
    space: Space,
    unmarked: Collection[Citation] = (),
    created: Collection[str] = (),
    heirs: Sequence[Heir] = (),
) -> int:
    """Remove what the run added to the space, and what was made from that. Return how many.

    What one of the `heirs` has brought too stays, and becomes that run's.
    """
    ids = {citation.id for citation in unmarked if citation.space == space}

    def is_own(item: Item) -> bool:
        return item.id in ids or item.details.get("imported") == run

    def keep(item: Item) -> Item | None:
        return _hand_over(item, run, heirs) if is_own(item) else item

    files = catalog.files
    gone: list[Item] = []
    touched: list[Location] = []
    for where in filter(None, map(layout.locate, files.backend.list_versions(space.path))):
        text = files.read_once(where.key).text if where.kind in contents.KINDS else ""
        spans = contents.read(where, text) if ids or run in text else ()
        if own := [span.item for span in spans if is_own(span.item)]:
            gone += [replace(item, text="") for item in own if not keep(item)]
            touched.append(where)
    folders = {where.key.rpartition("/")[0] for where in touched if where.kind in _IN_FOLDERS}
    sessions = space / "episodic/sessions/"
    folders |= {key.rpartition("/")[0] for key in created if key.startswith(sessions)}
    with forgetting.withdraw_derived(catalog, space, gone), Writer(catalog, dry=False) as writer:
        for where in touched:
            writer.update(where.key, partial(contents.revise, where, change=keep))
        for folder in folders:
            _drop_if_empty(writer, space, folder)
    for document in library.list_all(catalog, space):
        if document.imported != run:
            continue
        if not (parts := library.read_parts(catalog, space, document.id)):
            library.withdraw(catalog, document)
        else:
            library.save(catalog, replace(document, imported=parts[0].details.get("imported", "")))
    return len(gone)


def _hand_over(item: Item, run: str, heirs: Sequence[Heir]) -> Item | None:
    """Return the item as the first heir's that brought it, or None if none did."""
    document = str(item.details.get(library.DOCUMENT, ""))
    heir = next((h for h in heirs if h.has_brought(item.id, item.source_id, document)), None)
    if heir is None:
        return None
    heir.inherited.add(document or item.id)
    if item.details.get("imported") == run:
        return replace(item, details={**item.details, "imported": heir.run})
    heir.unmarked.add(item.citation)
    return item


def _drop_if_empty(writer: Writer, space: Space, folder: str) -> None:
    """Delete the folder, unless someone has gone on talking in its session."""
    files = writer.catalog.files
    versions = files.backend.list_versions(folder)
    places = [where for where in map(layout.locate, versions) if where]
    if any(
        w.kind in {ItemKind.MESSAGE, ItemKind.DOCUMENT} and files.read_once(w.key).text.strip()
        for w in places
    ):
        return
    for session in {where.session for where in places if where.session}:
        mark = layout.get_archive_key(space, session)
        versions[mark] = files.backend.get_version(mark) or ""
    for key, version in versions.items():
        if version:
            writer.delete(key, version)
