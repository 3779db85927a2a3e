"""Writing many files at once.

`transcripts.add` waits for the disk and tells the journal at every file. An import can be run
again from its source, so it does both in batches. A file that exists is still replaced durably.
"""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from memory.errors import StoreError
from memory.formats import contents, layout, records
from memory.formats.items import Item
from memory.formats.layout import Space, pick_one_per_tenant
from memory.formats.secrets import redact
from memory.importers import history
from memory.importers.stats import make_overlap
from memory.index.catalog import Catalog
from memory.index.rows import hash_text
from memory.spaces import sessions
from memory.spaces.bookkeeping import tombstones
from memory.spaces.transcripts import SEGMENT_CHARS
from memory.storage import journal
from memory.storage.retry import retry_on_conflict

BATCH = journal.LENGTH // 2  # Files. More would make other processes lose their place.


def make_session_id(format: str, conversation: str, space: Space) -> str:
    """Return the session id for an imported conversation.

    Pages and routes name a session by its id alone, so a channel's copy has its own.

    A person's copy keeps one id, so that it is still added to after an export has moved it.
    """
    name = conversation if space.is_personal else f"{space} {conversation}"
    return f"{format}-{hash_text(name):016x}"


class Writer:
    def __init__(self, catalog: Catalog, dry: bool) -> None:
        self.catalog = catalog
        self.dry = dry
        self._spaces: set[Space] = set()
        self.overlap = make_overlap()
        self._origins: dict[Space, NDArray[np.uint64]] = {}
        self._unannounced: list[str] = []
        self._dry_run_ids: set[str] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, KeyboardInterrupt) or type(error) is StoreError:
            return  # Whoever reads next finds the files, as they would a hand edit.
        self.announce()
        if self._spaces:
            os.sync()
        for space in pick_one_per_tenant(self._spaces):
            with self.catalog.open_index(space) as index:
                index.save()

    def add_messages(
        self, items: Sequence[Item], title: str, platform: str, skipped: history.Skipped
    ) -> int:
        """Add to one session those that the space lacks, and say how many that was."""
        forgotten = skipped[history.FORGOTTEN]
        waiting = self.select_new(items, skipped)
        if skipped[history.FORGOTTEN] > forgotten:
            title = ""  # It may sum up what was forgotten.
        if self.dry or not waiting:
            fresh = {item.id for item in waiting} - self._dry_run_ids
            self._dry_run_ids |= fresh
            return len(fresh)
        # Archived from the start, so that upkeep spends no model calls on summaries.
        self.start_session(waiting[0], title, platform, archived=True)
        return self._append(waiting)

    def start_session(self, first: Item, title: str, platform: str, archived: bool) -> None:
        """Create what the session of this message lacks of its card and its archive note."""
        space, session = first.space, first.session
        assert first.at is not None
        if archived:
            note = sessions.format_archive_note(session)
            self.update(layout.get_archive_key(space, session), lambda old: old or note)
        card = sessions.format_card(redact(title)[: sessions.MAX_TITLE_CHARS], first.at, platform)
        self.update(layout.get_card_key(space, session), lambda old: old or card)

    def select_new(self, items: Sequence[Item], skipped: history.Skipped) -> list[Item]:
        """Return, with ids, the messages that their space neither holds nor has forgotten."""
        space = items[0].space
        by_origin = {hash_text(item.source_id): item for item in items}
        skipped[history.REPEATED] += len(items) - len(by_origin)
        for origin in self._find_stored(space, list(by_origin)):
            del by_origin[origin]
            self.overlap[space].append(origin)
        is_forgotten, salt = tombstones.load_matcher(self.catalog, space), hash_text(space.path)
        named = [replace(item, id=f"{origin ^ salt:016x}") for origin, item in by_origin.items()]
        waiting = [item for item in named if not is_forgotten(item)]
        if len(waiting) < len(named):
            skipped[history.FORGOTTEN] += len(named) - len(waiting)
        return waiting

    def update(self, key: str, change: Callable[[str], str]) -> bool:
        def attempt() -> bool:
            file = self.catalog.files.read_once(key)
            if (text := change(file.text)) == file.text:
                return False
            if not self.dry:
                data, shared = text.encode(errors="replace"), bool(file.text and text)
                self.catalog.files.backend.write(key, data, file.version, durable=shared)
                self._record_write(key)
            return True

        return retry_on_conflict(attempt)

    def delete(self, key: str, version: str) -> None:
        self.catalog.files.backend.delete(key, version)
        self.catalog.files.cache.drop(key)
        self._record_write(key)

    def _append(self, waiting: list[Item]) -> int:
        """Append the items, and return how many were new.

        Each segment is read on the way, as this run or another may have filled it already.
        """
        space, session = waiting[0].space, waiting[0].session
        number = added = 0
        while waiting:
            number += 1
            where = layout.require_location(layout.get_segment_key(space, session, number))
            taken, waiting = self._fill(where, waiting)
            added += taken
        return added

    def _fill(self, where: layout.Location, waiting: list[Item]) -> tuple[int, list[Item]]:
        taken, rest = 0, waiting

        def fill(text: str) -> str:
            nonlocal taken, rest
            present = {span.item.source_id for span in contents.read(where, text)}
            rest = [item for item in waiting if item.source_id not in present] if text else waiting
            following = layout.get_segment_key(
                where.space, where.session, layout.parse_segment_number(where.key) + 1
            )
            pieces, size = [], len(text)
            if not (text and self.catalog.files.backend.get_version(following)):
                for item in rest:
                    if size >= SEGMENT_CHARS:
                        break
                    pieces.append(records.write(item))
                    size += len(pieces[-1])
            taken = len(pieces)
            return records.terminate(text) + "".join(pieces) if pieces else text

        self.update(where.key, fill)
        return taken, rest[taken:]

    def _find_stored(self, space: Space, origins: list[int]) -> list[int]:
        """Return those that the space held before this run, from an import or from the live bot."""
        if space not in self._origins:
            with self.catalog.open_index(space) as index:
                index.sweep()
                self._origins[space] = np.sort(
                    index.table.rows["origin"][index.table.find_in_space(space)]
                )
        known = self._origins[space]
        if not len(known):
            return []
        wanted = np.array(origins, np.uint64)
        found: list[int] = wanted[
            known.take(known.searchsorted(wanted), mode="clip") == wanted
        ].tolist()
        return found

    def _record_write(self, key: str) -> None:
        self._unannounced.append(key)
        if len(self._unannounced) >= BATCH:
            self.announce()

    def announce(self) -> None:
        """Let every process find what has been written so far."""
        keys, self._unannounced = self._unannounced, []
        spaces = {where.space for where in map(layout.locate, keys) if where}
        self._spaces |= spaces
        for space in pick_one_per_tenant(spaces):
            own = [key for key in keys if journal.get_tenant(key) == space.tenant]
            journal.append(self.catalog.files.backend, space.tenant, own)
            with self.catalog.open_index(space):
                pass  # Opening the index brings it level with the journal.
