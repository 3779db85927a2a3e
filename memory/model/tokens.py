"""Token counts, without a tokenizer."""

import math
from typing import NamedTuple

_LETTERS_AND_SPACE = b" abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"


class Usage(NamedTuple):
    input_tokens: int
    output_tokens: int


def estimate_tokens(text: str) -> int:
    """Guess how many tokens a model needs for the text, erring high."""
    ascii_part = text.encode("ascii", "ignore")
    # Many tokenizers give each digit and punctuation mark a token of its own.
    marks = len(ascii_part.translate(None, _LETTERS_AND_SPACE))
    letters = len(ascii_part) - marks
    # Other scripts cost about a token for two bytes: 1 for Cyrillic, 1.5 for CJK and Thai.
    other_bytes = len(text.encode("utf-8", "surrogatepass")) - len(ascii_part)
    return math.ceil(letters / 4 + marks + other_bytes / 2)


def clip(text: str, tokens: int) -> str:
    """Return the start of the text, marked if that isn't all of it."""
    if len(text) <= tokens and text.isascii():  # No character of it takes more than a token.
        return text
    kept = text[: max(tokens, 0) * 6]
    while kept and (size := estimate_tokens(kept)) > tokens:
        kept = kept[: min(len(kept) * tokens // size, len(kept) - 1)]
    return kept if len(kept) == len(text) else kept.rstrip() + " […]"
