"""Weak models sometimes print their prompt. That must not be posted."""

import re

from memory.context.builder import CLOSING, OPENING, Context

# An opening counts where it begins a line or a heading follows: "#include <memory>" is an answer.
_START = rf"(?:^[ \t]*{OPENING}|{OPENING}(?=\s*(?:Profile:|Saved work|Earlier in|Recalled:)))"
_BLOCK = re.compile(
    rf"{_START}.*?(?:{CLOSING}|\Z)|{OPENING}(?:(?!{OPENING}).)*?{CLOSING}|{CLOSING}",
    re.DOTALL | re.MULTILINE,
)
_SCAFFOLD = re.compile(r"^(?:- .*: \".*\"|Recalled:|Earlier in this conversation:)$", re.MULTILINE)


def remove_echo(answer: str, context: Context, *, finished: bool = True) -> str:
    """Remove the memory block and its records, and until finished, what may begin one."""
    system = context.messages[0]["content"]
    records = {*_SCAFFOLD.findall(system), *system.partition(OPENING)[0].splitlines()} - {""}
    lines = _BLOCK.sub("", answer).split("\n")
    last = lines[-1].strip()
    if not finished and any(known.startswith(last) for known in [*records, OPENING]):
        lines.pop()
    return "\n".join(line for line in lines if line.strip() not in records).strip()
