"""A conversation cut to fit a chat message, with its place, dates and speakers."""

from collections.abc import Collection, Sequence
from itertools import chain

from bot.core import markup
from bot.events import Source

MAX_LINES = 12
MATCH_CHARS = 450
NAME_CHARS = 40
FOLLOWING = 3  # Where a question's answer most often is.


def choose(said: Sequence[Source], matches: Sequence[int], room: int) -> list[int]:
    """Return the positions that fit in `room` characters. `matches` has the best first.

    The best match, the message after it and the last one are kept whatever the room.
    """
    best, last = matches[0], len(said) - 1
    after = range(best + 1, last + 1)
    chosen = {best, *after[:1], last}
    from_both_ends = chain.from_iterable(zip(after, reversed(after), strict=True))
    wanted = [0, last - 1, max(best - 1, 0), *matches[1:3], *after[:FOLLOWING], *matches[3:]]
    for position in dict.fromkeys([*wanted, *from_both_ends, *reversed(range(best))]):
        if len(chosen) == MAX_LINES:
            break
        if len(format_lines(said, chosen | {position}, best)) <= room:
            chosen.add(position)
    return sorted(chosen)


def format_lines(
    said: Sequence[Source], chosen: Collection[int], best: int, *, counted: bool = True
) -> str:
    """Return the chosen messages in order under a heading. Gaps are `counted` if all is known."""
    positions = sorted(chosen)
    first = said[positions[0]]
    day, previous = markup.format_day(first.at), -1
    heading = ", ".join(filter(None, [markup.format_excerpt(first.where, NAME_CHARS), day]))
    lines = [f"**{heading}**"]
    for position in positions:
        source = said[position]
        if gap := position - previous - 1:
            missing = markup.format_count(gap, "message") if counted else "messages"
            lines.append(f"- ({missing} left out)")
        who = markup.format_excerpt(source.author or source.kind, NAME_CHARS)
        if source.at and markup.format_day(source.at) != day:
            day = markup.format_day(source.at)
            who = f"{who}, {day}"
        length = MATCH_CHARS if position == best else markup.EXCERPT_CHARS
        lines.append(f"- {who}: “{markup.format_excerpt(source.text, length)}”")
        previous = position
    return "\n".join(lines)
