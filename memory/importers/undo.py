"""Taking an import back. Nothing is marked as forgotten, so it can be imported again."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial

from memory.documents import library
from memory.formats import contents, layout
from memory.formats.items import Citation, Item
from memory.formats.layout import Location, Space
from memory.importers.writer import Writer
from memory.index.catalog import Catalog
from memory.kinds import ItemKind
from memory.upkeep import forgetting

_IN_FOLDERS = {ItemKind.MESSAGE, ItemKind.SUMMARY, ItemKind.DOCUMENT}


def undo(
    catalog: Catalog,
    run: str,
    space: Space,
    unmarked: Collection[Citation] = (),
    created: Collection[str] = (),
) -> int:
    """Remove what the run added to the space, and what was made from that. Return how many."""
    ids = {citation.id for citation in unmarked if citation.space == space}

    def keep(item: Item) -> Item | None:
        return None if item.id in ids or item.details.get("imported") == run else item

    files = catalog.files
    gone: list[Item] = []
    touched: list[Location] = []
    for where in filter(None, map(layout.locate, files.backend.list_versions(space.path))):
        text = files.read_once(where.key).text if where.kind in contents.KINDS else ""
        spans = contents.read(where, text) if ids or run in text else ()
        if found := [replace(span.item, text="") for span in spans if not keep(span.item)]:
            gone += found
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
        if document.imported == run and not library.read_parts(catalog, space, document.id):
            library.withdraw(catalog, document)
    return len(gone)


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
