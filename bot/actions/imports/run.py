"""Importing history for a person, and taking an import back."""

import hashlib
import secrets
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet

from bot import errors
from bot.access import audience, encryption, people, rights
from bot.actions.imports import overlaps, teams
from bot.actions.imports.teams import Placement, Team
from bot.core import naming, queue, services
from bot.errors import ErrorCode, Refused
from bot.models import Identity, Import, ImportState, JobKind
from memory import Space
from memory.documents import library
from memory.errors import NotFound
from memory.formats.items import Citation
from memory.importers import run
from memory.importers.stats import ImportStats

PROGRESS_SECONDS = 0.5

# Told how it stands, twice a second. Returning True stops the import, to be resumed later.
Watcher = Callable[[ImportStats], bool | None]


def start(
    identity: Identity,
    path: Path,
    team: Team | None = None,
    dry: bool = False,
    watcher: Watcher = lambda _: None,
) -> dict[str, Any]:
    """Import now, and return the report. An unfinished import of the same path is resumed."""
    rights.require_unpaused(identity)
    if team:
        teams.check(identity, team)
    source = hashlib.sha256(repr((path.resolve(), team and team.id)).encode()).hexdigest()
    unfinished = identity.imports.filter(
        source=source, state__in=[ImportState.RUNNING, ImportState.FAILED]
    )
    record = unfinished.first() or build(identity, source, path.resolve().name)
    return advance(record, path, watcher, team, dry)


def build(identity: Identity, source: str, name: str = "") -> Import:
    sealed = encryption.encrypt({"name": library.clean_name(name)})
    return Import(secrets.token_hex(6), identity=identity, source=source, sealed=sealed)


def read_name(record: Import) -> str:
    """Return the name of the import's file, or "" if that is not known."""
    return encryption.decrypt(record.sealed).get("name", "")


def advance(
    record: Import,
    path: Path,
    watcher: Watcher,
    team: Team | None = None,
    dry: bool = False,
    name: str = "",
) -> dict[str, Any]:
    """Import until the end, or until the watcher stops it. Return the report."""
    identity, stats = record.identity, ImportStats()
    placement = Placement(identity, team, dry)
    plan = run.Plan(
        record.id,
        identity.space,
        people.get_preferences(identity).name,
        identity.id,
        placement.place,
        placement.resolve_author,
        placement.is_opted_out,
        dry,
        frozenset(people.list_own_spaces(identity)),
        naming.list_own_names(),
    )
    earlier, spaces, due = record.report.get("new", 0), 0, 0.0
    record.state, record.error, record.learning = ImportState.RUNNING, "", False
    try:
        with closing(run.run_in_steps(services.get_catalog(), path, plan, stats, name)) as steps:
            for _ in steps:
                # A space is noted at once, or an undo after a crash would not look there.
                if time.monotonic() > due or len(stats.spaces) > spaces:
                    spaces, due = len(stats.spaces), time.monotonic() + PROGRESS_SECONDS
                    _save_progress(record, stats, earlier, dry)
                    if watcher(stats):
                        break
            else:
                record.state = ImportState.DONE
    except errors.EXPECTED as error:
        record.state, record.error = ImportState.FAILED, str(error)
        raise
    finally:
        with transaction.atomic():
            _save_progress(record, stats, earlier, dry)
            if not record._state.adding and not dry:
                overlaps.save(record, stats.overlap)
        if stats.new and not dry:
            queue.request(stats.spaces, [JobKind.EMBED])
            queue.request([s for s in stats.spaces if not s.is_personal], [JobKind.RECORD])
    if team and not dry:
        # This asks the platform about the channels, and its answer overrules the export.
        audience.get_private_reach(identity)
    report = stats.summarise() | {"id": None if record._state.adding else record.id}
    return report | ({"channels": list(placement.channels.values())} if team else {})


def get(identity: Identity, id: str) -> Import:
    if found := list_imports(identity).filter(id=id).first():
        return found
    raise NotFound("There is no such import.")


def list_imports(identity: Identity) -> QuerySet[Import]:
    return Import.objects.filter(identity__person=identity.person_id).defer("trail")


def take_back(record: Import) -> int:
    """Remove what the import added, and return how many items that was.

    What a later import holds too becomes that one's, and is counted as the report's "kept".
    """
    running = list_imports(record.identity).filter(state=ImportState.RUNNING, source="")
    # Until an upload has been read, nobody knows what it shares with this one.
    if (running if record.report.get("new") else running.filter(pk=record.pk)).exists():
        raise Refused(ErrorCode.CONFLICT, "An import is still running: undo when it has ended.")
    trail, count, kept = record.trail, 0, 0
    unmarked = [Citation(Space(space), id) for space, id in trail.get("unmarked", ())]
    spaces = [Space(path) for path in trail.get("spaces", ())]
    created, sole_heir = trail.get("created", ()), overlaps.find_sole_heir(record)
    for space in spaces:
        removed, left = overlaps.undo_in_space(record.id, space, unmarked, created, sole_heir)
        count, kept = count + removed, kept + left
    teams.withdraw(spaces)
    queue.request_after_forgetting(spaces)
    record.state, record.trail, record.learning = ImportState.UNDONE, {}, False
    record.sealed = record.error = ""  # Both can name the file.
    record.report["kept"] = kept
    with transaction.atomic():
        record.overlaps.all().delete()
        record.save()
    return count


def describe_undo(record: Import, removed: int) -> str:
    kept = record.report.get("kept")
    stays = f" Kept, as a later import holds them too: {kept:,}." if kept else ""
    return f"Items removed: {removed:,}.{stays}"


def _needs_record(record: Import, stats: ImportStats) -> bool:
    """Tell whether a run added anything, or holds what the undo of another must leave.

    The same export once more is no second import: undoing the first takes it all back.
    """
    if stats.new:
        return True
    if record.state != ImportState.DONE or not any(stats.overlap.values()):
        return False
    same = Q(trail__fingerprint=stats.fingerprint) | Q(source=record.source, sealed="")
    return not list_imports(record.identity).exclude(state=ImportState.UNDONE).filter(same).exists()


def _save_progress(record: Import, stats: ImportStats, earlier: int, dry: bool) -> None:
    if dry or (record._state.adding and not _needs_record(record, stats)):
        return
    trail = record.trail
    if record.state == ImportState.DONE:
        trail["fingerprint"] = stats.fingerprint
    trail["spaces"] = sorted({*trail.get("spaces", ()), *map(str, [*stats.spaces, *stats.overlap])})
    trail.setdefault("unmarked", []).extend([space.path, id] for space, id in stats.unmarked)
    trail.setdefault("created", []).extend(stats.created)
    stats.unmarked, stats.created = [], []
    record.report = stats.summarise() | {"new": earlier + stats.new}
    record.progress = max(record.progress, stats.fraction)
    record.save(force_update=not record._state.adding)  # Fails if the person was erased meanwhile.
