"""Putting back what a backup has and a store lacks. The store's own state always wins.

What the store has forgotten is removed from the unpacked backup first, so it is never written.
"""

from collections import Counter
from contextlib import suppress
from functools import partial

from memory.errors import Conflict
from memory.formats import contents, layout
from memory.formats.items import Item
from memory.formats.layout import Location, Space
from memory.index.catalog import Catalog
from memory.kinds import ItemKind, Role
from memory.spaces import replies, revisions, sessions
from memory.spaces.bookkeeping import tombstones
from memory.storage import journal, mirror
from memory.storage.backend import Backend
from memory.storage.files import FORMAT_KEY
from memory.upkeep import erasure, forgetting

# These are written whole, so an item that one lacks was taken out on purpose.
WHOLE = {ItemKind.PROFILE, ItemKind.WORKFLOW, ItemKind.SUMMARY, ItemKind.TASK}


def restore(backup: Catalog, catalog: Catalog) -> tuple[Counter[str], set[Space]]:
    """Restore what the store lacks.

    Return counts of what was done, and the spaces that stay erased. This changes `backup`.
    """
    done, spaces, erased = Counter[str](), backup.list_spaces(), _find_erased_since(backup, catalog)
    lacking = list_memory_files(backup.files.backend) - list_memory_files(catalog.files.backend)
    for space in spaces:
        forgetting.finish(backup, space)
        forgetting.finish(catalog, space)
    # Before any forgetting, which adds marks. Those that both have were applied in both.
    marks = {
        s: (tombstones.read_marks(backup, s), tombstones.read_marks(catalog, s)) for s in spaces
    }
    before = {space: _list_folders(backup, space) for space in spaces}
    for space, (backup_marks, store_marks) in marks.items():
        done["Left forgotten"] += _forget(backup, space, store_marks - backup_marks)
        done["Left forgotten"] += _forget(catalog, space, backup_marks - store_marks)
    for space in erased:  # What had left the store before it was erased has no tombstone.
        done["Left forgotten"] += len(erasure.erase(backup, space))
    for space, (backup_marks, _) in marks.items():
        forgetting.finish(backup, space)
        tombstones.merge(catalog, space, sorted(backup_marks))
        _delete_emptied(backup, space, before[space])
        if space not in erased:
            done += _fill(backup, catalog, space)
    homes = tuple(space / "" for space in spaces)
    for key in mirror.list_files(backup.files.backend):
        if not key.startswith(homes):
            _copy(backup, catalog, key)
    done["Files restored"] = len(lacking & list_memory_files(catalog.files.backend))
    return +done, erased


def list_memory_files(store: Backend) -> set[str]:
    """Return the files that a restore to an empty home brings, which makes its own FORMAT."""
    keys = mirror.list_files(store)
    return {key for key in keys if key != FORMAT_KEY and not key.endswith(layout.FORGETTING)}


def _find_erased_since(backup: Catalog, catalog: Catalog) -> set[Space]:
    """Return the spaces erased since the backup, which may have only SQL rows for them."""
    new = {
        s: tombstones.read_marks(catalog, s) - tombstones.read_marks(backup, s)
        for s in catalog.list_spaces()
    }
    return {space for space, marks in new.items() if any(map(tombstones.is_erasure, marks))}


def _list_items(catalog: Catalog, space: Space) -> list[Item]:
    with catalog.open_index(space) as index:
        index.sweep()
        return index.read_items(index.table.find_in_space(space))


def _list_folders(catalog: Catalog, space: Space) -> dict[str, str]:
    """Return the folders of the sessions and documents that hold items, with each one's session."""
    with catalog.open_index(space) as index:
        index.sweep()
        table = index.table
        keys = [table.files[n] for n in set(table.rows["file"][table.find_in_space(space)])]
    places = map(layout.require_location, keys)
    return {
        where.key.rpartition("/")[0]: where.session
        for where in places
        if where.session or where.kind == ItemKind.DOCUMENT
    }


def _delete_emptied(backup: Catalog, space: Space, before: dict[str, str]) -> None:
    """Delete the folders that forgetting has emptied, whose other files hold titles and names."""
    for folder in before.keys() - _list_folders(backup, space).keys():
        if session := before[folder]:
            sessions.delete(backup, space, session)
        else:
            for key in backup.files.backend.list_versions(folder):
                backup.files.delete(key)


def _list_bookkeeping_keys(space: Space) -> set[str]:
    return {space / name for name in (layout.TOMBSTONES, layout.FORGETTING, journal.NAME)}


def _forget(catalog: Catalog, space: Space, marks: frozenset[str]) -> int:
    forgotten = (
        list(filter(tombstones.make_matcher(marks), _list_items(catalog, space))) if marks else []
    )
    return len(forgetting.forget(catalog, forgotten, origins=False))


def _fill(backup: Catalog, catalog: Catalog, space: Space) -> Counter[str]:
    done = Counter[str]()
    stored = _list_items(catalog, space)
    ids, ongoing = {item.id for item in stored}, {item.session for item in stored}
    _drop_spare_markers(backup, space, stored)
    present = catalog.files.backend.list_versions(space.path)
    # Forgetting must be able to find a reply before the reply is there.
    if cited := backup.files.read(space / layout.CITED_BY).text.split():
        catalog.files.update(
            space / layout.CITED_BY,
            lambda text: "".join(f"{line}\n" for line in dict.fromkeys(text.split() + cited)),
        )
    for key in sorted(backup.files.backend.list_versions(space.path)):
        where = layout.locate(key)
        if key in _list_bookkeeping_keys(space):
            continue
        if where and where.kind == ItemKind.ARCHIVED and where.session in ongoing:
            continue
        if key not in present:
            if where:  # An item may have moved to another file.
                _drop(backup, where, ids)
            _copy(backup, catalog, key)
        elif where and where.kind not in WHOLE:
            done["Items restored to other files"] += _merge_items(backup, catalog, where, ids)
    return done


def _drop_spare_markers(backup: Catalog, space: Space, stored: list[Item]) -> None:
    """Remove the markers of replies that the store has, or has its own marker for."""
    taken = {(i.session, i.at, i.question) for i in stored if i.role == Role.ASSISTANT}
    markers = filter(replies.is_marker, _list_items(backup, space))
    spare = [each.citation for each in markers if (each.session, each.at, each.question) in taken]
    revisions.remove(backup, spare)


def _drop(backup: Catalog, where: Location, ids: set[str]) -> None:
    backup.files.update(
        where.key, lambda text: contents.revise(where, text, lambda i: None if i.id in ids else i)
    )


def _copy(backup: Catalog, catalog: Catalog, key: str) -> None:
    if blob := backup.files.backend.read(key):
        with suppress(Conflict):
            catalog.files.backend.write(key, blob.data, None)
            if layout.locate(key):
                catalog.files.announce(key)


def _merge_items(backup: Catalog, catalog: Catalog, where: Location, ids: set[str]) -> int:
    """Put each missing item back before the one that followed it, or else after the last."""
    old = backup.files.read_once(where.key).text
    spans = list(contents.read(where, old))
    close = partial(contents.terminate, where)

    def merge(text: str) -> str:
        places = {span.item.id: span for span in contents.read(where, text)}
        known = [places[span.item.id].end for span in spans if span.item.id in places]
        at = max(known, default=len(text))
        for item, start, end in reversed(spans):
            if item.id in places:
                at = min(at, places[item.id].start)
            elif item.id not in ids:
                text = close(text[:at]) + close(old[start:end]) + text[at:]
        return text

    if missing := sum(span.item.id not in ids for span in spans):
        catalog.files.update(where.key, merge)
    return missing
