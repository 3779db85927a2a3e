"""Finding the replies that carry an item's words though they don't record having used it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from memory.context import attribution, evidence
from memory.formats.items import LIVE, ROLES, Citation, Item
from memory.formats.layout import Space
from memory.index.catalog import Catalog
from memory.index.rows import hash_text
from memory.index.table import Table
from memory.kinds import Role
from memory.search.everyday import find_uncommon_terms
from memory.search.query import extract_keywords
from memory.spaces import lookup, replies
from memory.spaces.bookkeeping import citations

MIN_ECHO_TERMS = 3  # A reply with every term of an item repeats it, if there are this many.
HISTORY = 32  # The earlier turns that a reply is taken to have seen, if it doesn't say.

Going = Mapping[Citation, Item | None]


def find(catalog: Catalog, originals: Sequence[Item], going: Going, kept: str = "") -> list[Item]:
    """Return the later replies that repeat one of the originals, the earliest first.

    `kept` is the new text of an original that was edited.
    """
    gone, found = set(going), []
    terms = {term for item in originals for term in _list_rare_terms(item.text)}
    terms -= set(extract_keywords(kept))
    by_space: dict[Space, list[Item]] = {}
    for item in originals:
        by_space.setdefault(item.space, []).append(item)
    for own in by_space.values():
        unique = find_distinctive_terms(catalog, own, gone, terms)
        wholes = set() if kept else {frozenset(extract_keywords(item.text)) for item in own}
        wholes = {whole for whole in wholes if len(whole) >= MIN_ECHO_TERMS}
        by_term = defaultdict(list)  # So that a reply is compared with only a few.
        for whole in wholes:
            by_term[max(whole, key=len)].append(whole)
        sessions = {item.session for item in own if item.session}
        for reply in _list_suspects(catalog, own, gone, terms, wholes):
            if replies.is_attributed(reply):
                carries = _has_unexplained(catalog, reply, replies.list_shown(reply), gone, terms)
            else:
                said = set(extract_keywords(reply.text))
                near = {whole for term in said for whole in by_term[term] if whole <= said}
                carries = bool(said & unique) or _repeats_whole(catalog, reply, gone, said, near)
                if not carries and reply.session in sessions and not terms.isdisjoint(said):
                    history = _list_history(catalog, reply, gone)
                    carries = _has_unexplained(catalog, reply, history, gone, terms)
            if carries:
                gone.add(reply.citation)
                found.append(reply)
    return found


def was_used(catalog: Catalog, reply: Item, going: Going) -> bool:
    """Attribute a reply that cites all it was shown, and tell whether it used anything going."""
    cited = [citation for citation in reply.sources if citation in going]
    if any(going[citation] is None for citation in cited):
        return True  # Its words are gone, so there is nothing to compare.
    first = [item for citation in cited if (item := going[citation])]
    used = attribute_stored(catalog, reply, first).used
    return any(item.citation in going for item in used)


def attribute_stored(
    catalog: Catalog, reply: Item, first: Sequence[Item] = ()
) -> attribution.Attribution:
    """Attribute a stored reply by its wording, with the records `first` taken as the likeliest."""
    question = next(iter(lookup.read_stored(catalog, filter(None, [reply.question]))), None)
    shown = [*first, *lookup.read_stored(catalog, reply.sources)]
    return attribution.attribute(catalog, reply.text, question.text if question else "", (), shown)


def find_distinctive_terms(
    catalog: Catalog, originals: Sequence[Item], going: Collection[Citation], words: set[bytes]
) -> set[bytes]:
    """Return those of the words that the items have, and nothing which stays has of its own."""
    space, keys = originals[0].space, _hash_ids(going)

    def flag_staying(table: Table) -> NDArray[np.bool_]:
        staying = np.zeros(table.rows.count, np.bool_)
        staying[table.find_in_space(space)] = True
        removed = np.isin(table.rows["key"], keys)
        return staying & ~_flag_later(table, originals, removed) & ~removed

    words = words & {term for item in originals for term in find_uncommon_terms(item.text)}
    return words - {word for word, _ in lookup.find_holders(catalog, space, words, flag_staying)}


def flag_needing(table: Table, space: Space) -> NDArray[np.bool_]:
    """Flag the rows that are in the space or drew on it."""
    needing = np.array([space.path in name.split(" ") for name in table.audiences.names], bool)
    return needing.take(table.rows["audience"])


def _list_suspects(
    catalog: Catalog,
    originals: Sequence[Item],
    going: Collection[Citation],
    terms: set[bytes],
    wholes: set[frozenset[bytes]],
) -> list[Item]:
    """Return what a model wrote later, within sight of the originals, that has their words."""
    going_keys = _hash_ids(going)

    def flag_suspects(table: Table) -> NDArray[np.bool_]:
        removed = np.isin(table.rows["key"], going_keys)
        return _flag_later(table, originals, removed) & ~removed

    found: list[Item] = []
    for space in citations.list_reached(catalog, {originals[0].space}):
        holding = lookup.find_holders(catalog, space, terms.union(*wholes), flag_suspects)
        holders = {term: set(keys.tolist()) for term, keys in holding}
        matching = set[int]().union(*(holders[term] for term in terms & holders.keys()))
        for whole in wholes:
            if whole <= holders.keys():
                matching |= set.intersection(*sorted((holders[t] for t in whole), key=len))
        found += lookup.read_by_keys(catalog, space, matching)
    return sorted(found, key=lambda item: str(item.at))


def _list_history(catalog: Catalog, reply: Item, going: set[Citation]) -> list[Citation]:
    """Return the turns that a reply which records no prompt is taken to have seen.

    A model's turns after one that is going are left out, as they may only repeat it.
    """

    def select(table: Table) -> NDArray[np.intp]:
        turns = table.find_transcript(reply.space, reply.session)
        end = int(np.argmax(table.rows["key"][turns] == hash_text(reply.id))) if len(turns) else 0
        return turns[max(end - HISTORY, 0) : end]

    seen, is_after = [], False
    for item in lookup.read_selected(catalog, reply.space, select):
        is_going = item.citation in going
        if is_going or not is_after or item.role != Role.ASSISTANT:
            seen.append(item.citation)
        is_after |= is_going
    return seen


def _has_unexplained(
    catalog: Catalog, reply: Item, shown: list[Citation], going: set[Citation], terms: set[bytes]
) -> bool:
    """Tell whether it saw something that is going, and has a rare word from nowhere else."""
    if going.isdisjoint(shown) and not _has_lost_source(catalog, reply):
        return False
    staying = [each for each in [*shown, *reply.made_from] if each not in going]
    others = [item for item in lookup.read_stored(catalog, staying) if not item.is_reply]
    explained = {term for item in others for term in extract_keywords(item.text)}
    return not terms.isdisjoint(set(extract_keywords(reply.text)) - explained)


def _has_lost_source(catalog: Catalog, reply: Item) -> bool:
    """Tell whether it used what can't be traced, such as an insight that was withdrawn."""
    used = {each for each in reply.made_from if not each.id.startswith(LIVE)} - {reply.question}
    return not used <= {citation for citation, _ in lookup.locate_files(catalog, used)}


def _repeats_whole(
    catalog: Catalog,
    reply: Item,
    going: set[Citation],
    said: set[bytes],
    wholes: set[frozenset[bytes]],
) -> bool:
    """Tell whether any of the `wholes` in it came from elsewhere than its own question."""
    asked = lookup.read_stored(catalog, [c for c in [reply.question] if c and c not in going])
    known = {term for item in asked for term in extract_keywords(item.text)}
    is_long = len(said) > 12  # Then a few common words may all turn up by chance.
    return any(not whole <= known and (len(whole) > 4 or not is_long) for whole in wholes)


def _list_rare_terms(text: str) -> set[bytes]:
    weights = evidence.read(text).weights
    return {term for term in find_uncommon_terms(text) if evidence.weigh(term) >= evidence.RARE} | {
        term for term, weight in weights.items() if weight >= evidence.RARE
    }


def _hash_ids(wanted: Iterable[Citation]) -> NDArray[np.uint64]:
    return np.array([hash_text(id) for _, id in wanted], np.uint64)


def _flag_later(
    table: Table, originals: Sequence[Item], removed: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    """Flag what a model wrote later, with the space in reach or beside a removed reply."""
    space, rows = originals[0].space, table.rows
    later = rows["at"] >= min(int(item.at.timestamp()) if item.at else 0 for item in originals)
    if len({item.session for item in originals}) == 1:  # Its order is finer than the clock.
        turns = table.find_transcript(space, originals[0].session)
        is_original = np.isin(rows["key"][turns], _hash_ids(item.citation for item in originals))
        if is_original.any():
            later[turns] = np.cumsum(is_original) > 0
    beside = np.isin(rows["session"], rows["session"][removed]) & (rows["session"] > 0)
    flags: NDArray[np.bool_] = (
        (flag_needing(table, space) | beside) & later & (rows["audience"] > 0)
    )
    flags &= rows["role"] != ROLES.index(Role.USER)
    return flags
