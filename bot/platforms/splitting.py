"""Cut long Markdown into messages that each fit a platform's limit and each render alone."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass

_FENCE = re.compile(r"^( {0,12})(`{3,12}(?=[^`\n]*$)|~{3,12})([^\n]*)$", re.MULTILINE)
_LANGUAGE = re.compile(r"[\w+#.-]{1,20}")
_PARAGRAPH, _LINE, _WORD = (re.compile(p) for p in (r"\n\s*\n", r"\n", r"[ \t]+(?![ \t`~])"))


@dataclass(frozen=True)
class _Block:
    """A fenced code block: where it starts and ends, and where the code inside it does."""

    start: int
    code_start: int
    code_end: int
    end: int
    fence: str
    language: str


def split(markdown: str, limit: int, measure: Callable[[str], int] = len) -> list[str]:
    """Break at paragraphs, else lines, else words. Blank text gives no messages.

    A code block that is cut is closed and reopened, and one left open is closed.
    `measure` gives a text's size on the platform, which is at least its length.
    """
    text = markdown.rstrip()
    blocks = list(_find_blocks(text))
    pieces = []
    start = len(text) - len(text.lstrip("\n"))
    while start < len(text):
        end, following = _find_next_cut(text, blocks, start, limit, measure)
        if text[start:end].strip():
            pieces.append(_cut_piece(text, blocks, start, end))
        start = following
    return pieces


def _find_blocks(text: str) -> Iterator[_Block]:
    fences = _FENCE.finditer(text)
    for opening in fences:
        indent, fence, info = opening.groups()
        closing = next((m for m in fences if m[2].startswith(fence) and not m[3].strip()), None)
        code_end, end = (closing.start() - 1, closing.end()) if closing else (len(text) + 1,) * 2
        language = info.strip() if _LANGUAGE.fullmatch(info.strip()) else ""
        yield _Block(opening.start(), opening.end() + 1, code_end, end, indent + fence, language)


def _find_block_at(blocks: list[_Block], position: int) -> _Block | None:
    index = bisect_left(blocks, position, key=lambda block: block.start) - 1
    return blocks[index] if index >= 0 and position < blocks[index].end else None


def _cut_piece(text: str, blocks: list[_Block], start: int, end: int) -> str:
    first, last = _find_block_at(blocks, start), _find_block_at(blocks, end)
    opening = f"{first.fence}{first.language}\n" if first else ""
    return opening + text[start:end] + (f"\n{last.fence}" if last else "")


def _find_next_cut(
    text: str, blocks: list[_Block], start: int, limit: int, measure: Callable[[str], int]
) -> tuple[int, int]:
    """Return where the piece that begins at `start` ends, and where the next one begins."""

    def fits(end: int) -> bool:
        return end - start <= limit and measure(_cut_piece(text, blocks, start, end)) <= limit

    def is_clean(end: int, following: int) -> bool:
        block = _find_block_at(blocks, end)
        return fits(end) and (not block or block.code_start < end <= following < block.code_end)

    if fits(len(text)):
        return len(text), len(text)
    ends = range(start + 1, min(start + limit, len(text)) + 1)
    furthest = start + max(1, bisect_left(ends, True, key=lambda end: not fits(end)))
    # A better kind of break is not worth a message that is mostly empty.
    for earliest in (start + (furthest - start) // 2, start):
        for pattern in (_PARAGRAPH, _LINE, _WORD):
            for gap in reversed(list(pattern.finditer(text, earliest, start + limit + 2))):
                if start < gap.start() <= furthest and is_clean(*gap.span()):
                    return gap.span()
    end = next((end for end in range(furthest, start, -1) if is_clean(end, end)), furthest)
    return end, end
