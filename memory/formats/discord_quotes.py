"""The text of Discord's embeds, components, polls and forwards, from its API or an export."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from memory.formats.quotes import Quote, QuoteKind

MAX_DEPTH = 5  # Of nested components. Discord allows three.


def read(message: Mapping[str, Any], convert: Callable[[str], str]) -> tuple[Quote, ...]:
    """Return what a message holds besides its text. `convert` turns markup into plain text."""
    parts = [
        (QuoteKind.FORWARD, _read_forward(_get_dict(snapshot, "message")))
        for snapshot in _get_dicts(message, "message_snapshots")
    ]
    parts += [(QuoteKind.EMBED, _read_embed(embed)) for embed in _get_dicts(message, "embeds")]
    parts.append((QuoteKind.EMBED, _read_components(message)))
    parts.append((QuoteKind.POLL, _read_poll(_get_dict(message, "poll"))))
    texts = ((kind, _join(lines)) for kind, lines in parts)
    return tuple(Quote(kind, convert(text)) for kind, text in texts if text)


def _read_forward(message: Mapping[str, Any]) -> Iterator[str]:
    yield _get_text(message, "content")
    for embed in _get_dicts(message, "embeds"):
        yield from _read_embed(embed)
    yield from _read_components(message)


def _read_embed(embed: Mapping[str, Any]) -> Iterator[str]:
    yield _get_text(_get_dict(embed, "author"), "name")
    if title := _get_text(embed, "title"):
        yield f"{title} {_get_text(embed, 'url')}"
    yield _get_text(embed, "description")
    for field in _get_dicts(embed, "fields"):
        yield ": ".join(filter(None, [_get_text(field, "name"), _get_text(field, "value")]))
    yield _get_text(_get_dict(embed, "footer"), "text")


def _read_components(parent: Mapping[str, Any], depth: int = 0) -> Iterator[str]:
    """Yield their text and links. Other buttons and menus say nothing."""
    if depth == MAX_DEPTH:
        return
    for component in [*_get_dicts(parent, "components"), _get_dict(parent, "accessory")]:
        yield _get_text(component, "content")
        if url := _get_text(component, "url"):
            yield f"{_get_text(component, 'label')} {url}"
        if component:
            yield from _read_components(component, depth + 1)


def _read_poll(poll: Mapping[str, Any]) -> Iterator[str]:
    yield _get_text(_get_dict(poll, "question"), "text")
    counts = _get_dicts(_get_dict(poll, "results"), "answer_counts")
    votes = {str(each.get("id")): each.get("count") for each in counts}
    for answer in _get_dicts(poll, "answers"):
        text = _get_text(_get_dict(answer, "poll_media"), "text")
        count = votes.get(str(answer.get("answer_id")))
        yield f"- {text} (votes: {count})" if count else f"- {text}"


def _join(lines: Iterator[str]) -> str:
    return "\n".join(filter(None, map(str.strip, lines)))


def _get_text(parent: Mapping[str, Any], key: str) -> str:
    value = parent.get(key)
    return value if isinstance(value, str) else ""


def _get_dict(parent: Mapping[str, Any], key: str) -> dict[str, Any]:
    value = parent.get(key)
    return value if isinstance(value, dict) else {}


def _get_dicts(parent: Mapping[str, Any], key: str) -> list[dict[str, Any]]:
    value = parent.get(key)
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []
