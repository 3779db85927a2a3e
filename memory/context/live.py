"""Fitting the conversation that a message is in into a prompt."""

from collections.abc import Sequence

from memory.context import layout
from memory.context.layout import Passage, Writer, clean_label
from memory.context.turn import Live
from memory.formats.items import Item

LINE_TOKENS = 12  # For a change of day, or a count of what is left out.
POINTED_SHARE = 0.5  # The most of the room for the one message that is replied to.


def fit(live: Live, writer: Writer, room: int) -> tuple[Passage, int]:
    """Return as much of the conversation as fits, and its cost.

    What is replied to comes first, then the opening, what the question names, and the latest.
    """
    passage = Passage(_format_heading(live, writer), timed=True, tokens=_choose_length(live, room))
    if live.replied_to:
        passage.longer = {live.replied_to: max(int(room * POINTED_SHARE), passage.tokens)}
    messages = list(live.messages)
    opening = messages[:1] if live.is_thread else []
    pointed = [live.replied_to] if live.replied_to else []
    wanted = [*pointed, *opening, *messages[:-4:-1], *writer.find_named(messages), *messages[::-1]]
    chosen: set[Item] = set()
    spent = layout.count_tokens(["", passage.heading]) + 3 * LINE_TOKENS
    days: set[str] = set()
    for item in dict.fromkeys(wanted):
        day = writer.format_day(item.at) if item.at else ""
        cost = writer.measure(item, passage) + (0 if day in days else LINE_TOKENS)
        if spent + cost > room:
            break
        chosen.add(item)
        days.add(day)
        spent += cost
    _place(passage, messages, chosen)
    spent += LINE_TOKENS * max(len(passage.left_out) - 3, 0)
    return passage, spent if chosen else 0


def _choose_length(live: Live, room: int) -> int:
    """Return the most tokens for one message: more in a short conversation."""
    return max(room // max(len(live.messages), 2), min(layout.ITEM_TOKENS, room // 3))


def _place(passage: Passage, messages: Sequence[Item], chosen: set[Item]) -> None:
    for item in messages:
        if item in chosen:
            passage.items.append(item)
        else:
            at = len(passage.items)
            passage.left_out[at] = passage.left_out.get(at, 0) + 1


def _format_heading(live: Live, writer: Writer) -> str:
    what = "This thread so far" if live.is_thread else "The messages just before this one"
    title = f", titled “{clean_label(live.title, 40)}”" if live.title else ""
    partly = ", less some of its middle" if live.left_out else ""
    first = next((item.at for item in live.messages if item.at), None)
    day = f", from {writer.format_day(first)}" if first else ""
    return f"{what}{title}{partly}{day}:"
