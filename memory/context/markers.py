"""The numbers, such as [3], by which a model cites the records that it was shown."""

import re
from collections.abc import Iterator
from typing import NamedTuple

MOST_IN_RANGE = 20

_NUMBER = r"(?:(?:source|record|memory|message|ref)s?:? ?|[#^])?\d{1,6}"
_NUMBERS = rf"{_NUMBER}(?: ?(?:[,;–-]|and|&) ?{_NUMBER}){{0,40}}"
_CODE = r"```.*?(?:```|\Z)|`[^`\n]*`"
_MARKER = re.compile(
    rf"(?P<code>{_CODE})|[ \t]?(?:(?<!\\)(?P<open>\()?\[{{1,2}} ?(?P<numbers>{_NUMBERS}) ?\]{{1,2}}"
    rf"(?(open)\))(?!\(http)|【(?P<wide>{_NUMBERS})】)(?:,(?= ?\[\d))?",
    re.IGNORECASE | re.DOTALL,
)
_UNFINISHED = re.compile(r"[ \t]?\(?[\[【]{1,2}[\w #^,;:–&-]{0,40}\]?\Z")
_LABEL = r"[ \t(*_-]*(?:sources?|references?|citations?|records?(?: used)?)[*_]*:?[ \t*_,.;)]*"
_BARE_LABEL = re.compile(rf"(?:^|(?<=[.!?] )){_LABEL}$", re.IGNORECASE | re.MULTILINE)
# "It returns [1, 2]" gives a value, and "items[1] is" an index.
_VALUE_BEFORE = re.compile(r"(?:=|\b(?:is|are|be|was|returns?|gives?|get|list|array))\Z", re.I)
_VARIABLE = re.compile(
    r"(?:[a-z]_[a-z]\w*|\b(?:argv|args|arr|array|items|lst|nums|row|xs|[axy]))\Z"
)
_POINTER_BEFORE = re.compile(
    r"(?:\b(?:according to|as (?:stated|mentioned|noted|said) in|based on|see|per|from|in) )?"
    r"(?:\b(?:record|source|message|line)s? ?)?\Z",
    re.IGNORECASE,
)


class Marker(NamedTuple):
    start: int
    end: int
    numbers: list[int]


def find(text: str) -> Iterator[Marker]:
    """Yield the citations. Brackets in code, and those that are plainly values, are not any."""
    for match in _MARKER.finditer(text):
        if match["code"]:
            continue
        numbers = _parse_numbers(match["numbers"] or match["wide"])
        if not _is_value(text, match, numbers):
            yield Marker(match.start(), match.end(), numbers)


def strip(text: str, *, finished: bool = True) -> str:
    """Remove the citations, and until the text is finished, what may become one."""
    pieces, position = [], 0
    for start, end, _ in find(text):
        before = text[position:start]
        if pointer := _POINTER_BEFORE.search(f"{before[-40:]} "):
            before = _mend_pointer(before, pointer[0])
        pieces.append(before)
        position = end
    stripped = "".join([*pieces, text[position:]])
    if not finished and not stripped.count("```") % 2:
        stripped = _UNFINISHED.sub("", stripped)
    if pieces or not finished:
        stripped = _BARE_LABEL.sub("", stripped)
    return stripped.strip()


def _mend_pointer(before: str, pointer: str) -> str:
    """Keep "According to [2], …" a sentence once its number has gone."""
    words = pointer.split()
    if not words or words[-1].lower().rstrip("s") in {"record", "source", "message", "line"}:
        return before
    if words[-1].lower() in {"to", "on"} or len(words) > 1:
        return f"{before} my memory"
    return before


def _parse_numbers(written: str) -> list[int]:
    numbers: list[int] = []
    for first, last in re.findall(r"(\d+)(?: ?[–-] ?(\d+))?", written):
        start = int(first)
        numbers += range(start, min(int(last or first), start + MOST_IN_RANGE) + 1)
    return numbers


def _is_value(text: str, match: re.Match[str], numbers: list[int]) -> bool:
    before, after = text[max(match.start() - 12, 0) : match.start()], text[match.end() :][:2]
    if len(numbers) == 1 and 1900 <= numbers[0] <= 2100:
        return True
    if len(numbers) > 1 and (0 in numbers or _VALUE_BEFORE.search(before)):
        return True
    attached = match[0].startswith("[") and bool(re.search(r"[A-Za-z_]\Z", before))
    if not attached:
        return False
    is_variable = _VARIABLE.search(text[max(match.start() - 40, 0) : match.start()])
    return numbers == [0] or bool(is_variable or re.match(r" ?[=+*/]|\.\w|\)", after))
