"""English words that are common, though less so than the everyday ones."""

from functools import cache
from pathlib import Path

from memory.index.terms import extract_terms


@cache
def load_common() -> frozenset[bytes]:
    return frozenset(extract_terms(Path(__file__).with_name("common_words.txt").read_text()))
