"""Slack's markup as the plain text that its author saw, in exports and in live messages."""

import re
from collections.abc import Mapping

_TAG = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")
_ENTITY = re.compile(r"&(amp|lt|gt);")
_CHARACTERS = {"amp": "&", "lt": "<", "gt": ">"}
_SCHEME = re.compile(r"^(?:https?://|mailto:|tel:)")


def convert_to_plain(text: str, names: Mapping[str, str] | None = None) -> str:
    """Convert markup to plain text.

    `names` maps the ids of people and channels to what they are called.
    """
    resolved = _TAG.sub(lambda tag: _resolve(tag[1], tag[2] or "", names or {}), text)
    return _ENTITY.sub(lambda entity: _CHARACTERS[entity[1]], resolved)


def find_user_ids(text: str) -> list[str]:
    """Return the ids of the people mentioned, in order."""
    return _find_mentions(text, "@")


def find_channel_ids(text: str) -> list[str]:
    return _find_mentions(text, "#")


def remove_mention(text: str, user: str) -> str:
    mention = rf"<@{re.escape(user)}(?:\|[^<>]*)?>"
    text = re.sub(rf"^\s*{mention}[:,]?", "", text)
    return re.sub(rf" ?{mention}", "", text).strip()


def _find_mentions(text: str, sigil: str) -> list[str]:
    return list(dict.fromkeys(target[1:] for target, _ in _TAG.findall(text) if target[0] == sigil))


def _resolve(target: str, label: str, names: Mapping[str, str]) -> str:
    sigil, rest = target[0], target[1:]
    if sigil in "@#":
        return sigil + (names.get(rest, "").replace("&", "&amp;") or label or rest)
    if sigil == "!":
        if rest in {"here", "channel", "everyone"}:
            return f"@{rest}"
        return label or "@" + rest.rpartition("^")[2]
    if not label:
        return target.removeprefix("mailto:")
    # Slack links "example.com" by itself, and then the label is what was typed.
    return label if label in {target, _SCHEME.sub("", target)} else f"{label} ({target})"
