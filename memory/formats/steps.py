"""A workflow's steps: a Markdown list, however it was typed."""

import re
import textwrap
from collections.abc import Collection

from memory.formats.bullets import MARK, SPACE, UNSEEN

WRAPPED_CHARS = 60  # A longer line with no full stop may go on in the next.
_MARKED = re.compile(
    rf"{UNSEEN}(?P<indent>{SPACE}*+)(?:{MARK}|step{SPACE}+\d+{SPACE}*[.:)–-]{SPACE}*|\d+ [–-] "
    rf"|(?:\d+:?|[a-z][.)]){SPACE}+(?=[a-z]+:))"  # These marks count only before a step's kind.
    rf"(?:\[[ xX]\]{SPACE}+)?",
    re.IGNORECASE,
)


def split(body: str, kinds: Collection[str]) -> tuple[str, list[str]]:
    """Return the prose before the steps, and the text of each.

    A line with no bullet is a step if it begins with one of the `kinds` and a colon, or follows
    such a step. With neither bullets nor kinds, there are no steps.
    """
    labelled = re.compile(rf"\**(?:{'|'.join(kinds)})\**{SPACE}*[:：]", re.IGNORECASE)
    lines = textwrap.dedent(body).split("\n")
    plain = _flag_outside_code(lines)
    marks = [_MARKED.match(line) if ok else None for line, ok in zip(lines, plain, strict=True)]
    top = min((len(mark["indent"]) for mark in marks if mark), default=None)
    if top is None and not any(
        ok and labelled.match(t) for t, ok in zip(lines, plain, strict=True)
    ):
        return "", []
    pieces: list[list[str]] = [[]]
    for line, mark, ok in zip(lines, marks, plain, strict=True):
        last = pieces[-1]
        may_follow = top is None or (len(pieces) > 1 and labelled.match(last[0]))
        if mark and len(mark["indent"]) <= (top or 0) + 1:
            pieces.append([line[mark.end() :]])
        elif ok and (
            labelled.match(line) or (may_follow and line[:1].isupper() and _is_whole(last))
        ):
            pieces.append([line])
        else:
            last.append(line)
    preface, *steps = pieces
    joined = ("\n".join([first, textwrap.dedent("\n".join(more))]) for first, *more in steps)
    return "\n".join(preface).strip(), [step.strip() for step in joined]


def _is_whole(step: list[str]) -> bool:
    """Tell whether a plain line after this step is the next one, and not more of it."""
    last = step[-1].rstrip() if step else ""
    is_wrapped = len(last) >= WRAPPED_CHARS and not last.endswith((".", "?", "!"))
    return not (is_wrapped or last.endswith((",", ":")))


def _flag_outside_code(lines: list[str]) -> list[bool]:
    flags, inside = [], False
    for line in lines:
        flags.append(not inside)
        inside ^= line.count("```") % 2 == 1
    return flags
