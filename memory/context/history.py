"""A session's recent turns, as the chat messages before the question."""

from collections.abc import Sequence
from dataclasses import dataclass

from memory.context.layout import Writer
from memory.context.turn import Turn
from memory.formats.items import Item
from memory.index.catalog import Catalog
from memory.kinds import Role
from memory.model import ChatMessage, estimate_tokens
from memory.model.tokens import clip
from memory.spaces import transcripts
from memory.text import make_well_formed

MOST_MESSAGES = 32
# The first turn moves on by so many messages at a time. In between, each request begins as the
# last one did, and the server needn't read that part again.
STEPS = (16, 8, 4, 2, 1)


@dataclass(frozen=True)
class Recent:
    items: Sequence[Item] = ()
    turns: Sequence[tuple[str, str]] = ()  # Each a role and a text.
    tokens: int = 0
    cut: bool = False  # The session began before these.


def read(catalog: Catalog, turn: Turn, writer: Writer, room: int) -> Recent:
    if not turn.session:
        return Recent()
    page = transcripts.read(catalog, turn.home[0], turn.session, turn.readable, limit=MOST_MESSAGES)
    longest = max(turn.budget // 7, 20)
    fitting: list[tuple[int, Item, str, int]] = []
    live = {item.id for item in turn.live.messages if not item.space.is_personal}
    start, spent = page.offset, 0
    for position, item in reversed(list(enumerate(page.items, page.offset))):
        if not _is_turn(item) or item.id == turn.id or item.id in live:
            continue
        author = writer.format_name(item) if item.role == Role.USER else ""
        text = make_well_formed(clip(item.text, longest))
        text = add_author(turn, author, mark_lines(turn, text) if author else text)
        if (spent := spent + (cost := estimate_tokens(text) + 4)) > room:
            start = position + 1
            break
        fitting.insert(0, (position, item, text, cost))
    for step in STEPS:
        kept = [each for each in fitting if each[0] >= -(-start // step) * step]
        if 2 * len(kept) >= len(fitting):
            break
    return Recent(
        [item for _, item, _, _ in kept],
        [(item.role, text) for _, item, text, _ in kept],
        sum(cost for *_, cost in kept),
        cut=start > 0,
    )


def add_author(turn: Turn, author: str, text: str) -> str:
    """Put the author before the text in a channel, where the model must know who speaks."""
    return f"{author}: {text}" if author and not turn.home[0].is_personal else text


def mark_lines(turn: Turn, text: str) -> str:
    """Mark a message's later lines in a channel, or one could pass for another person's turn."""
    text = make_well_formed(text)
    return text if turn.home[0].is_personal else "\n> ".join(text.splitlines())


def alternate_roles(system: str, turns: Sequence[tuple[str, str]]) -> list[ChatMessage]:
    """Join the turns so that user and assistant alternate, as some chat templates demand."""
    messages: list[ChatMessage] = [{"role": "system", "content": system}]
    for role, text in turns:
        if role == messages[-1]["role"]:
            messages[-1]["content"] += f"\n\n{text}"
        elif role == Role.USER:
            messages.append({"role": "user", "content": text})
        elif len(messages) > 1:
            messages.append({"role": "assistant", "content": text})
    return messages


def _is_turn(item: Item) -> bool:
    spoken = item.role in {Role.USER, Role.ASSISTANT} and bool(item.text.strip())
    return spoken and not item.details.get("quoted")
