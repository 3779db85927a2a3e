"""The numbers of list items, which documents leave to whoever shows them."""

import re
from collections import defaultdict
from typing import NamedTuple
from xml.etree.ElementTree import Element

_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}
_WORD_STYLES = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I"}
_WORD_STYLES |= {"decimalZero": "01"}


def format_number(number: int, style: str) -> str:
    """Write a number in the style whose first is "1", "01", "a", "A", "i" or "I"."""
    if style not in {"a", "A", "i", "I"} or not 0 < number < 4000:
        return str(number).zfill(2 if style == "01" else 1)
    if style in "aA":
        return chr(ord(style) + (number - 1) % 26) * ((number + 25) // 26)
    written = ""
    for letters, worth in _ROMAN.items():
        times, number = divmod(number, worth)
        written += letters * times
    return written.upper() if style == "I" else written


def get_value(element: Element | None, path: str) -> str | None:
    """Return the `val` of a setting in Word's XML, with or without namespaces."""
    steps = "/".join(f"{{*}}{step}" for step in path.split("/"))
    found = None if element is None else element.find(steps)
    values = () if found is None else found.attrib.items()
    return next((value for name, value in values if name.endswith("val")), None)


class Level(NamedTuple):
    style: str
    pattern: str  # Such as "%1.%2".
    start: int
    paragraph_style: str | None
    legal: bool  # All its numbers are written in digits.


class WordLists:
    """Counts a Word document's numbered paragraphs, which it must be given in order."""

    def __init__(self, numbering: Element, styles: Element) -> None:
        self._styles = {each.get("styleId"): each for each in styles.iter("style")}
        self._lists: dict[str, tuple[str, dict[int, Level]]] = {}
        self._restarts: dict[tuple[str, int], int] = {}
        self._counts: dict[str, dict[int, int]] = defaultdict(dict)
        shared = {each.get("abstractNumId"): each for each in numbering.iter("abstractNum")}
        linked = {get_value(each, "styleLink"): each for each in shared.values()}
        for each in numbering.iter("num"):
            id, base = each.get("numId", ""), shared.get(get_value(each, "abstractNumId"))
            if link := get_value(base, "numStyleLink"):
                base = linked.get(link)
            if base is None:
                continue
            levels = [*base.iter("lvl"), *each.iter("lvl")]
            self._lists[id] = (base.get("abstractNumId", ""), dict(map(_read_level, levels)))
            for override in each.iter("lvlOverride"):
                if start := get_value(override, "startOverride"):
                    self._restarts[id, int(override.get("ilvl", 0))] = int(start)

    def count(self, paragraph: Element) -> str:
        """Return the paragraph's number as Word shows it, or "" if it has none."""
        id, depth = self._find_list(paragraph)
        shared, levels = self._lists.get(id, ("", {}))
        if not (level := levels.get(depth)):
            return ""
        counts = self._counts[shared]
        following = counts[depth] + 1 if depth in counts else level.start
        counts[depth] = self._restarts.pop((id, depth), following)
        for deeper in [each for each in counts if each > depth]:
            del counts[deeper]
        if level.style == "bullet":
            return ""

        def fill(match: re.Match[str]) -> str:
            named = levels.get(at := int(match[1]) - 1, level)
            style = "1" if level.legal else _WORD_STYLES.get(named.style, "1")
            number = counts.setdefault(at, named.start)
            return "" if named.style == "none" else format_number(number, style)

        return re.sub(r"%(\d)", fill, level.pattern).strip()

    def _find_list(self, paragraph: Element) -> tuple[str, int]:
        """Return the list and the level that it names, or else that its style does."""
        holders, name = [paragraph], get_value(paragraph, "pPr/pStyle")
        names = set()
        while name in self._styles and name not in names:
            names.add(name)
            holders.append(self._styles[name])
            name = get_value(holders[-1], "basedOn")
        id, depth = (
            next(filter(None, (get_value(each, f"pPr/numPr/{setting}") for each in holders)), "")
            for setting in ("numId", "ilvl")
        )
        levels = self._lists.get(id, ("", {}))[1]
        styled = (at for at, level in levels.items() if level.paragraph_style in names)
        return id, int(depth) if depth else next(styled, 0)


def _read_level(level: Element) -> tuple[int, Level]:
    depth = int(level.get("ilvl", 0))
    pattern = get_value(level, "lvlText")
    return depth, Level(
        get_value(level, "numFmt") or "decimal",
        f"%{depth + 1}." if pattern is None else pattern,
        int(get_value(level, "start") or 1),
        get_value(level, "pStyle"),
        level.find("isLgl") is not None,
    )
