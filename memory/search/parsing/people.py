"""Which authors a question is about."""

from collections import Counter
from collections.abc import Collection
from functools import lru_cache

from memory.formats.items import ROLES
from memory.index import traits
from memory.index.terms import get_word_terms, split_words
from memory.search.scope import Scope

SHORTEST_NICKNAME, LONGEST_NICKNAME = 3, 5
REGULAR_SHARE = 0.01
SPARE_USES, USES_OF_A_NAME = 5, 5  # The second is for each message that its owner wrote.


def find_by_name(scope: Scope, word: str, capital: bool, opening: bool) -> tuple[set[str], bool]:
    """Return the authors whom a folded word may name, and whether it is surely a name."""
    exact, short, long = set(), set(), set()
    for name, number in _index_by_prefix(tuple(scope.table.authors.names)).get(word[:3], ()):
        if name == word:
            exact.add(number)
        elif capital and name.startswith(word):
            short.add(number)
        elif capital and len(name) >= SHORTEST_NICKNAME and _are_alike(word, name):
            long.add(number)
    # "Car repairs" is not only about Carol, nor "Python" about pythonista.
    nickname = not opening and len(word) <= LONGEST_NICKNAME
    for numbers, surely in ((exact, capital), (short, nickname), (long, False)):
        present = set(filter(scope.view.count_by_author, numbers))
        if present and not _is_ordinary_word(scope, word, present, surely and numbers is exact):
            if numbers is short:  # Among hundreds of people, "Star" begins somebody's name.
                surely &= _count_spoken(scope, present) >= REGULAR_SHARE * scope.count
            return {scope.table.authors[number] for number in present}, surely
    known = _find_by_alias(scope, word) if capital else set()
    return known, bool(known)


def find_by_speaker(scope: Scope, speakers: Collection[str]) -> set[str]:
    starts = tuple(f"{speaker}\n" for speaker in speakers if speaker)
    return {name for name in scope.table.authors.names if name.startswith(starts)}


def _count_spoken(scope: Scope, authors: set[int]) -> int:
    return sum(map(scope.view.count_by_author, authors))


def _is_ordinary_word(scope: Scope, word: str, authors: set[int], written_as_name: bool) -> bool:
    """Return whether the word is used too often to be only these authors' name.

    In a large channel, somebody goes by almost any word.
    """
    spoken = _count_spoken(scope, authors)
    uses = len(scope.find(get_word_terms(word)[-1])[0])
    return uses > SPARE_USES + spoken * (USES_OF_A_NAME if written_as_name else 1)


@lru_cache(maxsize=16)
def _index_by_prefix(authors: tuple[str, ...]) -> dict[str, list[tuple[str, int]]]:
    found: dict[str, list[tuple[str, int]]] = {}
    for number, author in enumerate(authors):
        shown = author.partition("\n")[2]
        if shown not in ROLES:  # Those stand in for a missing name.
            for name in split_words(shown.translate(_SEPARATORS)):
                found.setdefault(name[:3], []).append((name, number))
    return found


_SEPARATORS = str.maketrans(dict.fromkeys("._-0123456789", " "))


def _are_alike(word: str, name: str) -> bool:
    """Return whether two names may be one, as Kevin and Kev, or Muhammad and Muhamed."""
    if word.startswith(name):
        return len(word) - len(name) <= 3
    return len(word) > 3 and (Counter(word) - Counter(name)).total() <= (len(word) - 2) // 3


def _find_by_alias(scope: Scope, name: str) -> set[str]:
    """Return whoever introduced themselves by the name, or is the one usually greeted by it."""
    authors = scope.rows["author"]
    votes = Counter(2 * authors[scope.find(traits.make_introduction_term(name))[0][-20:]].tolist())
    if len(greetings := scope.find(traits.make_greeting_term(name))[0][-20:]):
        for greeter, near in zip(greetings, scope.find_window(greetings, 3).T, strict=True):
            others = set(authors[near[near >= 0]].tolist()) - {int(authors[greeter])}
            votes.update(others if len(others) == 1 else ())
    agreed = (number for number, count in votes.items() if count >= max(2, votes.total() * 0.7))
    return {scope.table.authors[number] for number in agreed}
