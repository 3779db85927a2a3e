"""Whom a message is from, and whom it is for."""

import re
from collections.abc import Iterable

from memory.formats.items import Item
from memory.index.terms import split_words
from memory.search.asking import is_question

READ_CHARS = 400
ASKING_WORDS = 6  # A shorter question is more often a guess at an answer.

_ADDRESS = re.compile(
    r"^\s*(?:@\S+|(?!(?:yes|no|nope|actually|update|edit|ugh|oof|argh|sigh|lol|haha|following)\b)"
    r"[^\s,:]+\s?[,:](?=\s))\s*",
    re.IGNORECASE,
)
_MENTION = re.compile(r"(?<!\S)@\w")


def is_by_same(one: Item, other: Item) -> bool:
    return (one.speaker or one.author) == (other.speaker or other.author)


def is_for(text: str, name: str) -> bool:
    """Tell whether the text opens or ends with the name, or mentions it."""
    words, wanted = split_words(text[:READ_CHARS]), split_words(name)
    if not wanted:
        return False
    named = rf"@{re.escape(name)}(?!\w)|\s{re.escape(name)}\W*$"
    return words[: len(wanted)] == wanted or bool(re.search(named, text[:READ_CHARS], re.I))


def is_for_any(text: str, names: Iterable[str]) -> bool:
    return bool(_MENTION.match(text)) or any(is_for(text, name) for name in names)


def asks_anew(text: str) -> bool:
    return (
        is_question(text) and len(text.split()) >= ASKING_WORDS and "you" not in split_words(text)
    )


def strip_address(text: str) -> str:
    return _ADDRESS.sub("", text) or text
