"""One summary of a long session's older summaries, so that its whole story fits in a prompt."""

from contextlib import suppress
from dataclasses import replace

from memory.formats import layout, records
from memory.formats.items import make_id
from memory.formats.layout import Space
from memory.index.catalog import Catalog
from memory.model import Model, ModelError
from memory.spaces import lookup, sessions
from memory.upkeep import forgetting, summaries

KEPT_APART = 2  # The newest summaries, which go into the prompt as they are.
STEP = 4
MOST_FOR_A_MODEL = 8


def roll_up(catalog: Catalog, space: Space, session: str, model: Model | None) -> int:
    """Roll older summaries into one, and return how many. They stay, and can be found."""
    before = sessions.read_rollup(catalog, space, session)
    covered = set(before.sources if before else ())
    parts = sessions.list_summaries(catalog, space, session)
    waiting = [p for p in parts if p.citation not in covered and p != before][:-KEPT_APART]
    if len(waiting) < STEP:
        return 0
    material = [*([before] if before else []), *waiting]
    text = ""
    if model and len(waiting) <= MOST_FOR_A_MODEL:
        with suppress(ModelError):
            text = summaries.summarise_by_model(model, material)
    sources = (*(before.sources if before else ()), *(part.citation for part in waiting))
    id = before.id if before else make_id()  # Forgetting finds the replies that used it by this.
    rollup = replace(waiting[-1], id=id, text=text or summaries.condense(material))
    rollup = replace(rollup, sources=sources)

    def is_intact() -> bool:
        return len(lookup.locate_files(catalog, sources)) >= len(sources)

    if not is_intact():
        return 0
    catalog.files.update(layout.get_rollup_key(space, session), lambda _: records.write(rollup))
    if not is_intact():  # Again, for the reason that `derivation.are_unchanged` gives.
        forgetting.forget(catalog, [rollup])
    return len(waiting)
