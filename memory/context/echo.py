"""Weak models sometimes print their prompt, or make up more of it. That must not be posted."""

import re

from memory.context.turn import Context

MIN_START_CHARS = 40  # A finished line that begins one of the prompt's this far was cut off.
_RECORD = re.compile(r"\[\d+\] (?P<name>[^:()\n]{1,80}?)(?: \([^()\n]*\))*: ")


def remove_echo(answer: str, context: Context, *, finished: bool = True) -> str:
    """Return the answer less the prompt's own lines, and until finished, what may become one."""
    lines = answer.split("\n")
    last = lines[-1].strip()
    doubtful = not finished or len(last) >= MIN_START_CHARS
    is_copy = doubtful and any(known.startswith(last) for known in context.scaffold)
    if is_copy or (not finished and re.fullmatch(r"\[\d+\] .{0,60}", last)):
        lines.pop()
    lines = [line for line in lines if line.strip() not in context.scaffold]
    return "\n".join(_remove_invented(lines, context)).strip()


def _remove_invented(lines: list[str], context: Context) -> list[str]:
    """Remove the records of an answer that begins with one: they put words in people's mouths."""
    first = next(filter(str.strip, lines), "")
    if not _RECORD.match(first.strip()):  # As usual, so the prompt need not be read.
        return lines
    names = {
        context.asker,
        *(found["name"] for found in map(_RECORD.match, context.scaffold) if found),
    }

    def is_record(line: str) -> bool:
        found = _RECORD.match(line.strip())
        return found is not None and found["name"] in names

    return [line for line in lines if not is_record(line)] if is_record(first) else lines
