"""Weak models sometimes print their prompt. That must not be posted."""

from memory.context.turn import Context

MIN_START_CHARS = 40  # A finished line that begins one of the prompt's this far was cut off.


def remove_echo(answer: str, context: Context, *, finished: bool = True) -> str:
    """Return the answer less the prompt's own lines, and until finished, what may become one."""
    lines = answer.split("\n")
    last = lines[-1].strip()
    doubtful = not finished or len(last) >= MIN_START_CHARS
    if doubtful and any(known.startswith(last) for known in context.scaffold):
        lines.pop()
    return "\n".join(line for line in lines if line.strip() not in context.scaffold).strip()
