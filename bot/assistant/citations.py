"""Numbers in a model's text, such as [3], that stand for the records it was shown."""

import re
from collections.abc import Callable, Sequence

from bot.core import markup
from memory import Item
from memory.search.everyday import find_uncommon_terms

HEADING_WORDS = 5

_CITATION = re.compile(r"( ?)\[(\d{1,6}(?:, ?\d{1,6})*)\](?!\()")


def renumber(text: str, records: Sequence[Item]) -> tuple[str, tuple[Item, ...]]:
    """Return the text citing from 1 up, and what it cites. A made-up number is dropped."""
    cited: dict[Item, int] = {}

    def replace_citation(match: re.Match[str]) -> str:
        found = (records[n - 1] for n in _read_numbers(match, records))
        numbers = [str(cited.setdefault(item, len(cited) + 1)) for item in found]
        return f"{match[1]}[{', '.join(numbers)}]" if numbers else ""

    return _CITATION.sub(replace_citation, text), tuple(cited)


def add_links(text: str, cited: Sequence[Item]) -> str:
    """Make each number of a renumbered text a link to its original, where there is one."""

    def replace_links(match: re.Match[str]) -> str:
        found = ((n, markup.check_link(cited[n - 1].link)) for n in _read_numbers(match, cited))
        return match[1] + " ".join(f"[({n})]({link})" if link else f"[{n}]" for n, link in found)

    return _CITATION.sub(replace_links, text)


def relabel(
    text: str, records: Sequence[Item], label: Callable[[Item], str]
) -> tuple[str, tuple[Item, ...]]:
    """Return the text with a label in place of each number, and what it cites."""
    text, cited = renumber(text, records)

    def replace_labels(match: re.Match[str]) -> str:
        found = (label(cited[n - 1]) for n in _read_numbers(match, cited))
        return match[1] + " ".join(dict.fromkeys(found))

    return _CITATION.sub(replace_labels, text), cited


def is_supported(text: str, records: Sequence[Item]) -> bool:
    """Tell whether each line but a heading cites a record that it has a word or the author of."""
    for line in text.splitlines():
        cited = [
            records[n - 1] for m in _CITATION.finditer(line) for n in _read_numbers(m, records)
        ]
        if not cited and len(line.split()) <= HEADING_WORDS:
            continue
        words = find_uncommon_terms(_CITATION.sub("", line))
        if not any(
            words & find_uncommon_terms(each.text) or (each.author and each.author in line)
            for each in cited
        ):
            return False
    return True


def _read_numbers(citation: re.Match[str], records: Sequence[Item]) -> list[int]:
    return [n for n in map(int, citation[2].split(",")) if 1 <= n <= len(records)]
