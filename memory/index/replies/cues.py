"""What a message shows of whom it is for and what it is about, as hashes."""

import re
import zlib
from collections.abc import Sequence
from functools import lru_cache

from memory.formats.items import Item
from memory.index.rows import hash_text
from memory.index.terms import fold

EDGE_CHARS = 60
SUBJECT_WORDS = 40  # More would set most of the bits.
STEM_CHARS = 5

_MENTION = re.compile(r"(?<!\w)@([^\s,:]+)")
_NOT_NAME = re.compile(r"[\W_]+")
_COMMON = frozenset(
    """about also anyone been could does doesn't don't from have here http https it's just know like
    need only should some than thanks that that's them then there they think this using want well
    were what when where which will with work would yeah your""".split()
)


def compute(item: Item, words: Sequence[str]) -> tuple[int, int, int, int, int]:
    """Return the columns from "reply" to "subject_high"."""
    target = item.details.get("answers") or item.details.get("reply_to")
    mention = _MENTION.search(item.text, 0, 5 * EDGE_CHARS)
    first = mention[1] if mention else "".join(item.text[:EDGE_CHARS].split()[:1])
    last = "".join(item.text[-EDGE_CHARS:].split()[-1:])
    subject = 0
    for word in words[:SUBJECT_WORDS]:
        if len(word) > 3 and word not in _COMMON:
            subject |= 1 << zlib.crc32(word[:STEM_CHARS].encode(errors="ignore")) % 128
    reply = hash_text(str(target)) if target else 0
    return reply, _hash_name(first), _hash_name(last), subject % 2**64, subject >> 64


@lru_cache(maxsize=4096)
def hash_author(author: str) -> tuple[int, int]:
    """Return hashes of an author's whole name and of its first word. Neither is 0."""
    name = author.partition("\n")[2]
    first = next(filter(None, _NOT_NAME.split(name)), "")
    whole = _hash_name(name) or 1
    return whole, _hash_name(first) if len(first) > 2 else whole


def _hash_name(name: str) -> int:
    return zlib.crc32(_NOT_NAME.sub("", fold(name)).encode())
