"""Importing history for a person, and taking an import back."""

import hashlib
import secrets
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from django.db.models import QuerySet

from bot import errors
from bot.access import audience, people, rights
from bot.actions.imports import teams
from bot.actions.imports.teams import Placement, Team
from bot.core import naming, queue, services
from bot.errors import ErrorCode, Refused
from bot.models import Identity, Import, ImportState, JobKind
from memory import Space
from memory.errors import NotFound
from memory.formats.items import Citation
from memory.importers import run, undo
from memory.importers.stats import ImportStats

PULSE_SECONDS = 0.5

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
    return advance(unfinished.first() or build(identity, source), path, watcher, team, dry)


def build(identity: Identity, source: str) -> Import:
    return Import(secrets.token_hex(6), identity=identity, source=source)


def advance(
    record: Import,
    path: Path,
    watcher: Watcher,
    team: Team | None = None,
    dry: bool = False,
    name: str = "",
) -> dict[str, Any]:
    identity, tally = record.identity, ImportStats()
    placement = Placement(identity, team, dry)
    plan = run.Plan(
        record.id,
        identity.space,
        people.get_preferences(identity).name,
        identity.id,
        placement.place,
        placement.resolve_author,
        dry,
        frozenset(people.list_own_spaces(identity)),
        naming.list_own_names(),
    )
    earlier, spaces, pulse = record.report.get("new", 0), 0, 0.0
    record.state, record.error = ImportState.RUNNING, ""
    try:
        with closing(run.run_in_steps(services.get_catalog(), path, plan, tally, name)) as steps:
            for _ in steps:
                # A space is noted at once, or an undo after a crash would not look there.
                if time.monotonic() > pulse or len(tally.spaces) > spaces:
                    spaces, pulse = len(tally.spaces), time.monotonic() + PULSE_SECONDS
                    _save_progress(record, tally, earlier, dry)
                    if watcher(tally):
                        break
            else:
                record.state = ImportState.DONE
    except errors.EXPECTED as error:
        record.state, record.error = ImportState.FAILED, str(error)
        raise
    finally:
        _save_progress(record, tally, earlier, dry)
        if tally.new and not dry:
            queue.request(tally.spaces, [JobKind.EMBED])
    if team and not dry:
        audience.get_private_reach(
            identity
        )  # The platform has its say on the channels from the start.
    report = tally.summarise() | {"id": None if record._state.adding else record.id}
    return report | ({"channels": list(placement.channels.values())} if team else {})


def get(identity: Identity, id: str) -> Import:
    if found := list_imports(identity).filter(id=id).first():
        return found
    raise NotFound("There is no such import.")


def list_imports(identity: Identity) -> QuerySet[Import]:
    return Import.objects.filter(identity__person=identity.person_id).defer("trail")


def take_back(record: Import) -> int:
    """Remove what the import added. Returns how many items that was."""
    if record.state == ImportState.RUNNING and not record.source:
        raise Refused(
            ErrorCode.CONFLICT, "That import is still running: undo it when it has ended."
        )
    trail, count = record.trail, 0
    unmarked = [Citation(Space(space), id) for space, id in trail.get("unmarked", ())]
    spaces = [Space(path) for path in trail.get("spaces", ())]
    for space in spaces:
        count += undo.undo(
            services.get_catalog(), record.id, space, unmarked, trail.get("created", ())
        )
    teams.withdraw(spaces)
    queue.request_after_forgetting(spaces)
    record.state, record.trail = ImportState.UNDONE, {}
    record.save()
    return count


def _save_progress(record: Import, tally: ImportStats, earlier: int, dry: bool) -> None:
    """Save how it stands. A run that adds nothing leaves no record, unless someone waits for it."""
    if dry or (record._state.adding and not tally.new):
        return
    trail = record.trail
    trail["spaces"] = sorted({*trail.get("spaces", ()), *map(str, tally.spaces)})
    trail.setdefault("unmarked", []).extend([space.path, id] for space, id in tally.unmarked)
    trail.setdefault("created", []).extend(tally.created)
    tally.unmarked, tally.created = [], []
    record.report = tally.summarise() | {"new": earlier + tally.new}
    record.progress = max(record.progress, tally.fraction)
    record.save(force_update=not record._state.adding)  # Fails if the person was erased meanwhile.
