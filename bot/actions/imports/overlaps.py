"""What several imports have in common, so that undoing one leaves the others whole."""

from collections.abc import Collection

import numpy as np
from django.db import transaction

from bot.core import services
from bot.errors import ErrorCode, Refused
from bot.models import Import, ImportOverlap, ImportState
from memory import Space
from memory.formats.items import Citation
from memory.importers import history, undo
from memory.importers.stats import Overlap

HASH = np.dtype("<u8")
UNNOTED = (
    "Nothing was removed. The later import of {:%Y-%m-%d} ({}) may hold some of the same items, "
    "and the version that made it didn't note which. Undo that one first, then this one, and "
    "import the later file again."
)


def save(record: Import, overlap: Overlap) -> None:
    """Add to what the import is known to have found stored."""
    for space, hashes in overlap.items():
        if hashes:
            row, _ = record.overlaps.get_or_create(space=space.path)
            row.hashes = np.union1d(np.frombuffer(row.hashes, HASH), hashes).astype(HASH).tobytes()
            row.save()


def find_sole_heir(record: Import) -> str:
    """Return the id of a later import that noted no overlap, but holds all of this one, or "".

    Only counts are known of one that an earlier version made. If it found as many items stored as
    the imports before it had added, it holds them all. Raise `Refused` if it may hold only some.
    """
    if not record.report.get("new"):
        return ""
    spaces, added = set(record.trail.get("spaces", ())), 0
    alike = Import.objects.filter(report__format=record.report["format"]).order_by("started")
    for other in alike.exclude(state=ImportState.UNDONE):
        if spaces.isdisjoint(other.trail.get("spaces", ())):
            continue
        is_unnoted = not (other.sealed or other.overlaps.exists())
        if other.started > record.started and is_unnoted and (found := _count_found(other)) > 0:
            if found == added:
                return other.id
            raise Refused(ErrorCode.CONFLICT, UNNOTED.format(other.started, other.id))
        added += other.report["new"]
    return ""


def _count_found(record: Import) -> int:
    """Return how many of the items that it read were stored already."""
    report = record.report
    dropped = sum(report["reasons"].get(why, 0) for why in (history.FORGOTTEN, history.REPEATED))
    return int(report["messages"] + report["notes"] - report["new"] - dropped)


def undo_in_space(
    run: str,
    space: Space,
    unmarked: Collection[Citation] = (),
    created: Collection[str] = (),
    sole_heir: str = "",
) -> tuple[int, int]:
    """Undo an import or a backfill. Return how many items went, and how many others inherited."""
    rows = ImportOverlap.objects.filter(space=space.path).exclude(record=run).exclude(hashes=b"")
    heirs = [undo.Heir(sole_heir, None)] if sole_heir else []
    heirs += [
        undo.Heir(row.record_id, np.frombuffer(row.hashes, HASH))
        for row in rows.order_by("record__started")
    ]
    removed = undo.undo(services.get_catalog(), run, space, unmarked, created, heirs)
    for heir in heirs:
        if heir.inherited:
            _credit(heir, space, created)
    return removed, sum(len(heir.inherited) for heir in heirs)


@transaction.atomic
def _credit(heir: undo.Heir, space: Space, created: Collection[str]) -> None:
    for record in Import.objects.select_for_update().filter(id=heir.run):
        record.trail["spaces"] = sorted({*record.trail.get("spaces", ()), space.path})
        unmarked = ([space.path, id] for _, id in heir.unmarked)
        record.trail.setdefault("unmarked", []).extend(unmarked)
        record.trail.setdefault("created", []).extend(created)
        record.report["new"] = record.report.get("new", 0) + len(heir.inherited)
        record.save(update_fields=["trail", "report"])
