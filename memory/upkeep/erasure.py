"""Forgetting on a large scale: a whole space, or all that one speaker said in it."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from memory.formats import layout
from memory.formats.items import Item
from memory.formats.layout import Space
from memory.index.catalog import Catalog
from memory.index.table import Table
from memory.kinds import ItemKind
from memory.spaces import contributions, entries, lookup, revisions
from memory.spaces.bookkeeping import citations, tombstones
from memory.upkeep import derivation, echoes, forgetting


def erase(catalog: Catalog, space: Space) -> list[Item]:
    """Erase a channel, or a person's space together with what they said in any channel."""
    gone: list[Item] = []
    if space.is_personal:
        channels = [each for each in catalog.list_spaces() if not each.is_personal]
        for channel in channels:
            gone += erase_speaker(catalog, channel, [space.owner])
        for channel in channels:  # Their words are still in the teams' caches.
            forgetting.finish(catalog, channel)
    return gone + erase_space(catalog, space)


def erase_space(catalog: Catalog, space: Space) -> list[Item]:
    """Delete all but the tombstones. If it is cut short, running it again completes it."""
    with catalog.open_index(space) as index:
        index.sweep()
    own = lookup.read_selected(catalog, space, lambda table: table.find_in_space(space))
    tombstones.add(catalog, own)
    tombstones.add_erasure(catalog, space)
    others = set(citations.list_citing(catalog, space)) - {space}
    borrowed = [item for other in others for item in _find_dependents(catalog, other, space)]
    if not space.is_personal:
        borrowed = _release_unused(catalog, space, own, borrowed)
    catalog.on_scheduled_lost([item for item in borrowed if item.kind == ItemKind.SCHEDULED])
    elsewhere = forgetting.forget(catalog, borrowed, origins=False)
    for other in others:
        forgetting.finish(catalog, other)
    last = space / layout.CITED_BY
    for key in sorted(catalog.files.backend.list_versions(space.path), key=lambda key: key == last):
        if key != space / layout.TOMBSTONES:
            catalog.files.delete(key)
    forgetting.purge(catalog, space)
    return own + elsewhere


def erase_speaker(catalog: Catalog, space: Space, speakers: Collection[str]) -> list[Item]:
    def select(table: Table) -> NDArray[np.intp]:
        rows = table.find_in_space(space)
        return rows.compress(contributions.flag_speakers(table, speakers)[rows])

    gone = forgetting.forget(catalog, lookup.read_selected(catalog, space, select), origins=False)
    # Their message may have expired, and left no other way to the entry.
    quoting = entries.list_quoting(catalog, space, speakers)
    return gone + forgetting.forget(catalog, quoting, origins=False)


def _find_dependents(catalog: Catalog, holder: Space, erased: Space) -> list[Item]:
    """Return replies that nobody could see again, and facts that were shared from there."""

    def select(table: Table) -> NDArray[np.intp]:
        rows = table.find_in_space(holder)
        unspoken = table.rows["session"][rows] == 0
        return rows.compress(echoes.flag_needing(table, erased)[rows] | unspoken)

    items = lookup.read_selected(catalog, holder, select)
    return [i for i in items if erased in {*i.drew_on, *(source.space for source in i.sources)}]


def _release_unused(
    catalog: Catalog, channel: Space, own: Sequence[Item], borrowed: Sequence[Item]
) -> list[Item]:
    """Keep the private replies that were only shown the channel, and return the other items.

    Nobody but the person who has read them already can see them.
    """
    private = [item for item in borrowed if item.is_reply and item.space.is_personal]
    if not private:
        return list(borrowed)
    using = {item for each in derivation.find_dependents(catalog, own) for item in each}
    unused = {item for item in private if item not in using}

    def release(reply: Item) -> Item:
        sources = tuple(source for source in reply.sources if source.space != channel)
        return replace(reply, sources=sources, drew_on=reply.drew_on - {channel})

    revisions.revise(catalog, (item.citation for item in unused), release)
    return [item for item in borrowed if item not in unused]
