"""Rosemary's own export. Files that the space lacks are copied; the others are merged."""

import json
import re
from collections.abc import Collection, Iterator
from dataclasses import replace

from memory.errors import InvalidInput
from memory.formats import bullets, contents, layout
from memory.formats.items import Item, Span
from memory.formats.layout import Location, Space
from memory.formats.secrets import redact
from memory.importers import history, json_stream
from memory.importers.bundle import Bundle, Entry
from memory.importers.export import CHANNELS, LOCAL_FILES, MANIFEST
from memory.importers.fields import coerce_dict, coerce_list, coerce_str
from memory.importers.stats import ImportStats
from memory.importers.writer import Writer
from memory.index.rows import hash_text
from memory.kinds import ItemKind
from memory.spaces.bookkeeping import tombstones
from memory.storage.files import FORMAT

NAME = "rosemary"
_FILE = re.compile(rf"(?:^|/)memory/users/({layout.ID})/(.+)", re.IGNORECASE)
_CHANNEL_FILE = re.compile(rf"(?:^|/){CHANNELS}/[^/]+/[^/]+/(?:messages|facts)\.md$")
_SAFE = re.compile(r"(?:[^/\\\x00-\x1f]{1,200}/){0,8}[^/\\\x00-\x1f]{1,200}")
_COMMENT = re.compile(r"<!-- \{.*?\} -->")


def matches(bundle: Bundle) -> bool:
    return bool(bundle.find_all(re.escape(MANIFEST)))


def run_in_steps(
    writer: Writer, bundle: Bundle, home: Space, linked: Collection[Space], stats: ImportStats
) -> Iterator[None]:
    """Restore the export, a file for each step.

    A space that is already the person's goes back where it was. Any other goes to `home`.
    """
    targets = {_get_id(space): space if space in linked else home for space in _read_spaces(bundle)}
    moved = {old: _get_id(space) for old, space in targets.items() if old != _get_id(space)}
    known = {space: _Target(writer, space) for space in targets.values()}
    # Tombstones last, or a resumed run would drop what was forgotten and then written again.
    for entry in sorted(
        bundle.entries, key=lambda e: (layout.TOMBSTONES in e.path.lower(), e.path)
    ):
        match = _FILE.search(entry.path)
        space = targets.get(match[1].lower()) if match else None
        if not (match and space):
            if _CHANNEL_FILE.search(entry.path):
                stats.skipped["files of what was said in channels, which are only for reading"] += 1
            elif entry.name != MANIFEST:
                stats.skipped["files outside the export's memory folders"] += 1
            continue
        if match[2] in LOCAL_FILES:
            continue
        name = re.sub(r"\.(md|json|txt)$", lambda end: end[0].lower(), match[2], flags=re.I)
        if text := _read_text(entry, name, stats):
            stats.spaces.add(space)
            _restore(writer, space / name, _rename_ids(text, moved), known[space], stats)
        elif (
            entry.size
            and (where := layout.locate(space / name))
            and where.kind == ItemKind.DOCUMENT
        ):
            # A card with no passages would mark the document as forgotten.
            known[space].incomplete.add(where.key.rpartition("/")[0])
        yield


def _read_spaces(bundle: Bundle) -> list[Space]:
    manifest = coerce_dict(json_stream.load(bundle.find_all(re.escape(MANIFEST))[0]))
    format, paths = (
        manifest.get("rosemary"),
        [*map(coerce_str, coerce_list(manifest.get("spaces")))],
    )
    if isinstance(format, int) and format > FORMAT:
        raise InvalidInput("This export is from another version of Rosemary: upgrade this one.")
    if format != FORMAT or not (paths and all(re.fullmatch(layout.SPACE, p) for p in paths)):
        raise InvalidInput(f"{MANIFEST} is damaged: export again.")
    return [Space(path) for path in paths]


def _read_text(entry: Entry, name: str, stats: ImportStats) -> str:
    with history.skip_damaged(stats.skipped):
        text = entry.read_text()
        if "\0" not in text and _SAFE.fullmatch(name):
            return text
        stats.skipped["files that are not text, or have unusable names"] += 1
    return ""


def _rename_ids(text: str, moved: dict[str, str]) -> str:
    """Give what the person said under an old id to their new one."""
    if not moved:
        return text
    old = re.compile(rf'(?:(?<="speaker":")|(?<="users/))({"|".join(moved)})(?=["#])')
    return _COMMENT.sub(lambda comment: old.sub(lambda id: moved[id[1]], comment[0]), text)


class _Target:
    """A space as it stood before the import."""

    def __init__(self, writer: Writer, space: Space) -> None:
        with writer.catalog.open_index(space) as index:
            index.sweep()
            self.keys = set(index.table.rows["key"][index.table.find_in_space(space)].tolist())
        self.marks = tombstones.read_marks(writer.catalog, space)
        self._is_forgotten = tombstones.make_matcher(self.marks)
        self.incomplete: set[str] = set()  # Folders that lack items, and whose card must stay out.

    def has_forgotten(self, item: Item) -> bool:
        """Return whether the item or one of its sources was forgotten.

        An old summary or fact may have left with no tombstone, before its source got one.
        """
        sources = (Item(id, item.kind, space, "") for space, id in item.made_from)
        return any(map(self._is_forgotten, [item, *sources]))


def _restore(writer: Writer, key: str, text: str, target: _Target, stats: ImportStats) -> None:
    where = layout.locate(key)
    existed = writer.catalog.files.backend.get_version(key) is not None
    if where and where.kind in contents.KINDS:
        changed = _restore_items(writer, where, text, target, stats)
    elif key.rpartition("/")[0] in target.incomplete:
        return
    else:
        if key.endswith(layout.TOMBSTONES):  # It was not this space that was erased.
            text = "".join(f"{mark}\n" for mark in text.split() if not tombstones.is_erasure(mark))
        changed = writer.update(key, lambda old: _merge(key, old, text))
        if key.endswith(layout.PREFERENCES):
            stats.notes += 1
    if changed and not existed:
        stats.created.append(key)


def _restore_items(
    writer: Writer, where: Location, text: str, target: _Target, stats: ImportStats
) -> bool:
    text = contents.revise(where, text, lambda item: replace(item, text=redact(item.text)))
    spans = list(contents.read(where, text))
    if unread := contents.find_unread_lines(where, text, spans):
        name = where.key.removeprefix(where.space / "")
        stats.skipped[f"unreadable: line {unread[0]} of {name} is not understood."] += 1
    # What is not understood can't be checked against the tombstones.
    whole = not (unread and target.marks)
    if where.kind == ItemKind.MESSAGE:
        stats.count(where.session, [span.item for span in spans])
    elif where.kind != ItemKind.SUMMARY:
        stats.notes += len(spans)
    forgotten = {span.item.id for span in spans if target.has_forgotten(span.item)}
    stats.skipped[history.FORGOTTEN] += len(forgotten)
    if forgotten and where.kind in {ItemKind.MESSAGE, ItemKind.DOCUMENT}:
        target.incomplete.add(where.key.rpartition("/")[0])
    added: list[Span] = []

    def merge(old: str) -> str:
        unwanted = forgotten | {span.item.id for span in contents.read(where, old)}
        added[:] = [
            span
            for span in spans
            if span.item.id not in unwanted and hash_text(span.item.id) not in target.keys
        ]
        if whole and not old and (added or not spans):
            wanted = {span.item.id for span in added}
            return contents.revise(where, text, lambda item: item if item.id in wanted else None)
        pieces = (contents.terminate(where, text[start:end]) for _, start, end in added)
        return contents.terminate(where, old) + "".join(pieces) if added else old

    changed = writer.update(where.key, merge)
    stats.new += len(added)
    stored = {span.item.id for span in spans} - {span.item.id for span in added} - forgotten
    stats.overlap[where.space].extend(map(hash_text, stored))
    stats.unmarked += [span.item.citation for span in added]
    return changed


def _merge(key: str, old: str, new: str) -> str:
    """Merge two versions of a file. What is here already wins."""
    if not old or old == new:
        return new
    if key.endswith(layout.PREFERENCES):
        try:
            stored, imported = json.loads(old), json.loads(new)
            both = imported | stored
        except (ValueError, TypeError, RecursionError):
            return old
        return old if both == stored else json.dumps(both, indent=2, ensure_ascii=False) + "\n"
    if key.endswith((".txt", ".log")):  # Lists of marks and ids.
        present = set(old.splitlines())
        missing = [f"{line}\n" for line in new.splitlines() if line not in present]
        return bullets.terminate(old) + "".join(missing) if missing else old
    return old


def _get_id(space: Space) -> str:
    return space.path.rpartition("/")[2]
