"""Which records a text took its words from, so that forgetting one of them takes the text too."""

from collections.abc import Iterable

from memory import Item
from memory.kinds import Role
from memory.search.everyday import find_uncommon_terms


def find_echoed(text: str, items: Iterable[Item], besides: str = "") -> list[Item]:
    """Return the items that the text may have taken words from, other than those in `besides`."""
    words = find_uncommon_terms(text) - find_uncommon_terms(besides)
    return [
        item for item in dict.fromkeys(items) if words and words & find_uncommon_terms(item.text)
    ]


def find_basis(text: str, items: Iterable[Item], besides: str = "") -> list[Item]:
    """Return just enough of the echoed items to account for the text's words, the fullest first.

    A fact is forgotten together with the messages that it cites, so it must cite no bystander.
    """
    words, chosen = find_uncommon_terms(text) - find_uncommon_terms(besides), []
    echoes = find_echoed(text, items, besides)
    for item in sorted(
        echoes, key=lambda i: (i.role != Role.USER, -len(words & find_uncommon_terms(i.text)))
    ):
        if words & find_uncommon_terms(item.text):
            words -= find_uncommon_terms(item.text)
            chosen.append(item)
    return chosen
