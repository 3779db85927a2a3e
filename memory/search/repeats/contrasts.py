"""Differences between two questions that no closeness of meaning makes up for."""

from itertools import groupby, pairwise

from memory.index.terms import extract_terms, split_words
from memory.search.everyday import EVERYDAY
from memory.search.repeats.phrasing import Phrasing, Reading, get_action

UNDOING = {"remove", "disable"}  # No question leaves these unsaid.
LOOSE_ACTIONS = {"add", "see", "change"}  # These take their objects in any order.
LONGEST_SLOT = 2  # Words. A longer run that differs is more often a rewording.
# Words that people swap for one another without asking anything else.
VAGUE = EVERYDAY.union(
    extract_terms("""
    tool system program software app utility script guide tutorial command function method option
    feature instance version machine computer issue error support handle accept process pass access
    run execute work provide offer require contain available missing current company""")
)
OPPOSITES = [
    (frozenset(one.split("|")), frozenset(other.split("|")))
    for one, other in map(
        str.split,
        """more|larger|bigger|longer less|fewer|smaller|shorter, before after, first last,
        old|older|oldest new|newer|newest|latest, min|minimum max|maximum, true false,
        above below, inside outside, start|begin end|stop, open close, read write""".split(","),
    )
]


def differ(new: Reading, old: Reading) -> bool:
    one, other = new.whole, old.whole
    added, lost = new.asking.actions - other.actions, old.asking.actions - one.actions
    return bool(
        (one.numbers - other.numbers and other.numbers - one.numbers)
        or (added and lost)
        or added & UNDOING
        or (new.asking.wants and old.asking.wants and new.asking.wants.isdisjoint(old.asking.wants))
        or _list_slots(new.asking, other) & _list_slots(old.asking, one)
        or _is_narrower(new.asking, other)
        or _are_opposed(one, other)
        or _is_reversed(one, other)
        or _wants_excluded(one, other)
        or _wants_excluded(other, one)
    )


def list_unmatched(one: Phrasing, other: Phrasing) -> list[bytes]:
    """Return the terms of one that the other lacks, even as another word for the same action."""
    return [t for t in one.words if t not in other.words and get_action(t) not in other.actions]


def _list_slots(one: Phrasing, other: Phrasing) -> set[tuple[bytes, bytes]]:
    """Return the neighbours of each run of words that only one has, if any of them is specific.

    Where both have such a run in the same place, they ask about two things: staging and
    production, or Windows and macOS.
    """
    own, slots = set(list_unmatched(one, other)), set()
    runs = [[b""], *(list(run) for _, run in groupby(one.words, own.__contains__)), [b""]]
    for before, run, after in zip(runs, runs[1:], runs[2:], strict=False):
        specific = [term for term in run if term not in VAGUE and not get_action(term)]
        if run[0] in own and 0 < len(specific) <= LONGEST_SLOT:
            slots.add((_generalise(before[-1]), _generalise(after[0])))
    return slots


def _is_narrower(one: Phrasing, other: Phrasing) -> bool:
    """Tell whether one is the other with a specific word more, as in "the guest wifi"."""
    return not list_unmatched(other, one) and bool(set(list_unmatched(one, other)) - VAGUE)


def _are_opposed(one: Phrasing, other: Phrasing) -> bool:
    mine, theirs = set(split_words(one.text)), set(split_words(other.text))
    mine, theirs = mine - theirs, theirs - mine
    return any((a & mine and b & theirs) or (b & mine and a & theirs) for a, b in OPPOSITES)


def _is_reversed(one: Phrasing, other: Phrasing) -> bool:
    """Tell "CSV to JSON" from "JSON to CSV", and "disable A to use B" from "disable B to use A"."""
    if any((end, start) in other.directions for start, end in one.directions):
        return True
    adjacent = {frozenset(pair) for each in (one, other) for pair in pairwise(each.words)}
    theirs = _map_objects(other)
    return any(
        (their := theirs.get(action, own)) != own
        and own in other.words
        and their in one.words
        and {own, their} not in adjacent
        for action, own in _map_objects(one).items()
        if action not in LOOSE_ACTIONS
    )


def _wants_excluded(one: Phrasing, other: Phrasing) -> bool:
    """Tell whether one asks about what the other wants to do without."""
    return bool(other.excluded) and not one.excluded and other.excluded <= one.words.keys()


def _map_objects(question: Phrasing) -> dict[str, bytes]:
    return {get_action(verb): noun for verb, noun in pairwise(question.words) if get_action(verb)}


def _generalise(term: bytes) -> bytes:
    return get_action(term).encode() or term
