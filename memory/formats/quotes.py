"""What a message holds besides its author's own words: forwards, embeds, tables and polls."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from memory.formats.secrets import redact

OWN_CHARS = "own"  # The detail that says how much of a message's text is its author's.
MAX_CHARS = 20_000  # Of one quote.


class QuoteKind(StrEnum):
    FORWARD = "Forwarded"
    EMBED = "Embedded"  # Also a link's preview, or an app's blocks.
    TABLE = "Table"
    POLL = "Poll"


@dataclass(frozen=True)
class Quote:
    kind: QuoteKind
    text: str
    author: str = ""  # A name, where the platform gives one.
    account: str = ""  # The author's id there, likewise.


def compose(text: str, quotes: Sequence[Quote]) -> tuple[str, dict[str, int]]:
    """Return a message's whole text, and the details that keep its author's own words apart."""
    parts = [_format(quote) for quote in quotes if quote.text.strip()]
    if not parts:
        return text, {}
    own = redact(text).strip()  # Now, so that its length is final.
    return "\n\n".join([own, *parts] if own else parts), {OWN_CHARS: len(own)}


def _format(quote: Quote) -> str:
    author = " ".join(quote.author.split())[:100]
    origin = f" from {author}" if author else ""
    text = redact(quote.text.strip())
    cut = " […]" if len(text) > MAX_CHARS else ""
    return f"{quote.kind}{origin}: “{text[:MAX_CHARS]}{cut}”"
