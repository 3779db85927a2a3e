"""What several imports have in common, so that undoing one leaves the others whole."""

from collections.abc import Collection

import numpy as np
from django.db import transaction

from bot.core import services
from bot.models import Import, ImportOverlap
from memory import Space
from memory.formats.items import Citation
from memory.importers import undo
from memory.importers.stats import Overlap

HASH = np.dtype("<u8")


def save(record: Import, overlap: Overlap) -> None:
    """Add to what the import is known to have found stored."""
    for space, hashes in overlap.items():
        if hashes:
            row, _ = record.overlaps.get_or_create(space=space.path)
            row.hashes = np.union1d(np.frombuffer(row.hashes, HASH), hashes).astype(HASH).tobytes()
            row.save()


def undo_in_space(
    run: str, space: Space, unmarked: Collection[Citation] = (), created: Collection[str] = ()
) -> tuple[int, int]:
    """Undo an import or a backfill. Return how many items went, and how many others inherited."""
    rows = ImportOverlap.objects.filter(space=space.path).exclude(record=run).exclude(hashes=b"")
    heirs = [
        undo.Heir(row.record_id, np.frombuffer(row.hashes, HASH))
        for row in rows.order_by("record__started")
    ]
    removed = undo.undo(services.get_catalog(), run, space, unmarked, created, heirs)
    for heir in heirs:
        if heir.inherited:
            _credit(heir, created)
    return removed, sum(len(heir.inherited) for heir in heirs)


@transaction.atomic
def _credit(heir: undo.Heir, created: Collection[str]) -> None:
    for record in Import.objects.select_for_update().filter(id=heir.run):
        unmarked = ([space.path, id] for space, id in heir.unmarked)
        record.trail.setdefault("unmarked", []).extend(unmarked)
        record.trail.setdefault("created", []).extend(created)
        record.report["new"] = record.report.get("new", 0) + len(heir.inherited)
        record.save(update_fields=["trail", "report"])
