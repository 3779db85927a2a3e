"""A document's summary, entities, topics and importance: the model's, or else extracted.

A document of one part carries them itself. A longer one gets an overview: an item made from the
parts that the model saw, so that it goes when any of them is forgotten.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from memory.documents import library
from memory.formats import layout
from memory.formats.items import Item
from memory.formats.layout import Space
from memory.formats.secrets import redact
from memory.index.catalog import Catalog
from memory.kinds import Role
from memory.learning import annotations, batches, claims
from memory.learning.batches import Progress
from memory.model import Model
from memory.spaces import facts, lookup, revisions
from memory.spaces.bookkeeping.progress import ProgressLog, Stage
from memory.upkeep import derivation

SHOWN_PARTS = 10
INSTRUCTIONS = (
    "Below are passages of one document. Give a summary in one or two sentences, in its own words "
    "and language; the entities that it names; up to three topics; and its importance to whoever "
    "saved it, from 1 (trivial) to 5 (vital)."
)
SCHEMA = batches.build_schema(summary=str, entities=[str], topics=[str], importance=int)


@dataclass(frozen=True)
class Description(annotations.Annotation):
    importance: int  # 1 to 5


def read_description(catalog: Catalog, space: Space, id: str) -> Description | None:
    if not (parts := library.read_parts(catalog, space, id)):
        return None
    described = library.read_overview(catalog, space, id) or parts[0]
    item = replace(_join(sample_parts(parts)), details=described.details)
    return Description(
        **vars(annotations.annotate(item)), importance=claims.read_importance(item.details)
    )


def describe(
    catalog: Catalog, space: Space, model: Model, seconds: float, run: str | None = None
) -> Progress:
    """Have the model describe new documents.

    Those that came with an import wait until they are asked for by its `run`.
    """
    left = list_pending(catalog, space, run)
    return batches.work_through(
        ProgressLog(catalog, space, Stage.DESCRIBED),
        lambda _: [left.pop()] if left else [],
        lambda batch: _describe(catalog, model, batch[0]),
        seconds,
    )


def list_pending(catalog: Catalog, space: Space, run: str | None = None) -> list[Item]:
    """Return the first part of each document that the model has yet to see."""
    with catalog.open_index(space) as index:
        rows = lookup.find_document_rows(index.table, space)
        found = index.read_items(
            ProgressLog(catalog, space, Stage.DESCRIBED).filter_pending(index, rows)
        )
    parts = (item for item in found if item.role != Role.SYSTEM and "summary" not in item.details)
    return [part for part in parts if part.details.get("imported") == run]


def sample_parts(parts: Sequence[Item]) -> list[Item]:
    """Pick parts spread through the whole document."""
    places = np.linspace(0, len(parts) - 1, min(len(parts), SHOWN_PARTS)).astype(int)
    return [parts[place] for place in places.tolist()]


def _describe(catalog: Catalog, model: Model, first: Item) -> Counter[str]:
    space, id = first.space, str(first.details.get("document"))
    parts = sample_parts(library.read_parts(catalog, space, id)) if layout.is_id(id) else []
    if not parts:
        return Counter()
    answer = batches.ask(model, INSTRUCTIONS, [part.text for part in parts], SCHEMA)
    whole = _join(parts)
    details = annotations.check_proposal(answer | {"summary": redact(answer["summary"])}, whole)
    details["importance"] = claims.read_importance(answer)
    if len(parts) == 1:
        facts.amend(catalog, parts[0], **details)
    elif document := library.get(catalog, space, id):
        summary = details.get("summary") or annotations.annotate(whole).summary
        overview = library.write_overview(catalog, document, parts, summary, details)
        if not derivation.are_unchanged(catalog, parts):
            revisions.remove(catalog, [overview.citation])
    return Counter({"Documents described": 1})


def _join(parts: Sequence[Item]) -> Item:
    text = "\n\n".join(part.text.lstrip("# ") for part in parts)
    return replace(parts[0], text=text, details={})
