"""Looking for damage in a store. A report names files and lines, and quotes none."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from memory.errors import InvalidInput, StoreError
from memory.formats import contents, layout
from memory.formats.layout import Space, pick_one_per_tenant
from memory.index import snapshot
from memory.index.catalog import Catalog
from memory.spaces import preferences
from memory.upkeep import forgetting

BY_HAND = "mend it by hand, or delete it and run `rosemary restore`"


@dataclass(frozen=True)
class Problem:
    text: str
    repair: Callable[[], object] | None = None


def find_problems(catalog: Catalog) -> Iterator[Problem]:
    spaces = catalog.list_spaces()
    for space in spaces:
        yield from _check_files(catalog, space)
        yield from _check_bookkeeping(catalog, space)
    for space in pick_one_per_tenant(spaces):
        saved = catalog.cache / space.tenant / "index"
        if saved.exists() and snapshot.load(saved) is None:
            text = f"The index of {space.tenant} is damaged or out of date, and is not used."
            yield Problem(text, partial(_rebuild, catalog, space))


def _check_files(catalog: Catalog, space: Space) -> Iterator[Problem]:
    holders = defaultdict(list)
    for where in filter(
        None, map(layout.locate, sorted(catalog.files.backend.list_versions(space.path)))
    ):
        try:
            text = catalog.files.read_once(where.key).text
        except StoreError as error:
            yield Problem(f"{where.key}: {error}")
            continue
        spans = list(contents.read(where, text))
        if unread := contents.find_unread_lines(where, text, spans):
            verb, what = ("are", "they are") if unread[1:] else ("is", "it is")
            yield Problem(
                f"{contents.format_lines(unread)} of {where.key} {verb} not understood, so {what} "
                f"neither recalled nor reached by forgetting: {BY_HAND}."
            )
        for item, start, end in spans:
            if f'"id":"{item.id}"' in text[start:end]:  # Others' ids come from their words.
                holders[item.id].append(where.key)
    for keys in {tuple(sorted(set(keys))) for keys in holders.values() if len(keys) > 1}:
        yield Problem(f"An item is stored twice, in {' and '.join(keys)}: delete the copy.")


def _check_bookkeeping(catalog: Catalog, space: Space) -> Iterator[Problem]:
    try:
        for fault in preferences.list_faults(catalog, space):
            yield Problem(f"A value in {space / layout.PREFERENCES} is not used. {fault}")
    except InvalidInput:
        yield Problem(f"{space / layout.PREFERENCES} is not a JSON object: {BY_HAND}.")
    if " " in catalog.files.read(space / layout.FORGETTING).text:
        yield Problem(
            f"Forgetting in {space} was cut short.", partial(forgetting.finish, catalog, space)
        )


def _rebuild(catalog: Catalog, space: Space) -> None:
    with catalog.open_index(space) as index:
        index.rebuild()
