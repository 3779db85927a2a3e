"""The part of a text that matches a query, as data for any surface to mark up."""

import re
import unicodedata
from typing import NamedTuple

from memory.index.terms import EMOJI, SPACED_WORD, UNSPACED, extract_emoji, extract_terms
from memory.search.query import MAX_QUERY_CHARS, extract_search_terms

WIDTH = 240
SCANNED_CHARS = 100_000
ELLIPSIS = "…"

_LETTERS = [*range(0x0E00, 0x0F00), *range(0x1000, 0x10A0), *range(0x1780, 0x1800)]  # Thai and kin
_MARKS = "".join(mark for mark in map(chr, _LETTERS) if unicodedata.category(mark)[0] == "M")
_LETTER = rf"(?P<letter>[{''.join(map(chr, _LETTERS))}][{_MARKS}]*)"
_WORD = re.compile(rf"{_LETTER}|[{UNSPACED}]|{SPACED_WORD}|{EMOJI.pattern}")


class Piece(NamedTuple):
    text: str
    marked: bool


def make_snippet(text: str, query: str, width: int = WIDTH) -> list[Piece]:
    """Return about `width` characters on one line, where the query's words are densest."""
    text = " ".join(text[:SCANNED_CHARS].split())
    wanted = set(extract_search_terms(query[:MAX_QUERY_CHARS]))
    matches = [
        (*word.span(), found)
        for word in _WORD.finditer(text)
        if (found := wanted.intersection(_extract_terms(word)))
    ]
    start, end = _choose_window(text, matches, width)
    pieces = []
    position = start
    for first, last, _ in matches:
        if position <= first < end:
            pieces.append(Piece(text[position:first], False))
            position = min(last, end)
            pieces.append(Piece(text[first:position], True))
    lead = ELLIPSIS if start > 0 else ""
    trail = ELLIPSIS if end < len(text) else ""
    return _join([Piece(lead, False), *pieces, Piece(text[position:end] + trail, False)])


def _extract_terms(word: re.Match[str]) -> list[bytes]:
    """Return a word's terms.

    One Thai letter says nothing, so it counts only in a pair. It keeps its marks.
    """
    if not word["letter"]:
        return extract_terms(word[0]) or extract_emoji(word[0])
    around = word.string[max(word.start() - 1, 0) : word.end() + 1]
    return [term for term in extract_terms(around) if len(term.decode(errors="ignore")) == 2]


def _choose_window(
    text: str, matches: list[tuple[int, int, set[bytes]]], width: int
) -> tuple[int, int]:
    def count_distinct_terms(at: int) -> int:
        near = (found for _, last, found in matches[at : at + 40] if last <= matches[at][0] + room)
        return len(set().union(*near))

    room = width * 3 // 4
    anchor = matches[max(range(len(matches)), key=count_distinct_terms)][0] if matches else 0
    start = max(min(anchor - (width - room), len(text) - width), 0)
    end = min(start + width, len(text))
    if start and (space := text.find(" ", start - 1, min(anchor, start + 20))) >= 0:
        start = space + 1
    if end < len(text) and (space := text.rfind(" ", max(anchor, end - 20), end + 1)) >= 0:
        end = space
    return start, end


def _join(pieces: list[Piece]) -> list[Piece]:
    joined: list[Piece] = []
    for piece in pieces:
        if joined and joined[-1].marked == piece.marked:
            joined[-1] = Piece(joined[-1].text + piece.text, piece.marked)
        elif piece.text:
            joined.append(piece)
    return joined
