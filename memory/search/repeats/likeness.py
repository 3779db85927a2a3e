"""Whether two questions ask the same thing. `python -m benchmarks.repeats --fit` gives the weights.

A sentence embedding finds "install X" and "remove X" nearly alike, so the words that either
question has and the other lacks count against it.
"""

import math
from collections.abc import Mapping
from enum import StrEnum

import numpy as np

from memory.index.embeddings.embedder import DEFAULT_MODEL, Embedder
from memory.search.everyday import EVERYDAY
from memory.search.repeats import contrasts, phrasing
from memory.search.repeats.phrasing import Reading

MOST_WORDS = 40
EVERYDAY_WORTH = 0.5


class Method(StrEnum):
    MEANING = "meaning"
    KEYWORDS = "keywords"


WEIGHTS: Mapping[Method, Mapping[str, float]] = {
    Method.MEANING: {"bias": -12.81, "unasked": -0.74, "closeness": 18.91, "widest_gap": -2.65},
    Method.KEYWORDS: {"bias": 3.64, "unasked": -6.64, "unmet": -6.99},
}
THRESHOLDS = {Method.MEANING: 0.66, Method.KEYWORDS: 2.25}


def read(text: str, embedder: Embedder | None) -> Reading:
    whole, asking = phrasing.read(text), phrasing.read(" ".join(phrasing.list_questions(text)))
    vectors = None
    # The weights are for one model. On another's scale, they would pass look-alikes.
    if embedder and DEFAULT_MODEL.partition("/")[2] in embedder.name:
        vectors = embedder.embed_query(whole.text, list(whole.words.values())[:MOST_WORDS])
    return Reading(text, whole, asking if len(asking.words) > 1 else whole, vectors)


def measure(new: Reading, old: Reading) -> dict[str, float]:
    """Return the signals that `WEIGHTS` names."""
    unmet, unasked = (
        contrasts.list_unmatched(new.whole, old.whole),
        contrasts.list_unmatched(old.asking, new.whole),
    )
    signals = {
        "bias": 1.0,
        "unasked": _weigh(unasked) / max(_weigh(list(old.asking.words)), 1),
    }
    if new.vectors is not None and old.vectors is not None:
        gaps = _measure_gaps(unmet, new, old)
        signals |= {
            "closeness": float(new.vectors[0] @ old.vectors[0]),
            "widest_gap": max(gaps, default=0),
        }
    else:
        signals["unmet"] = _weigh(unmet) / max(_weigh(list(new.whole.words)), 1)
    return signals


def compare(new: Reading, old: Reading) -> float:
    """Return the margin, in log odds, by which they are the same question. Below 0 they are not."""
    if contrasts.differ(new, old):
        return -math.inf
    signals = measure(new, old)
    method = Method.MEANING if "closeness" in signals else Method.KEYWORDS
    odds = sum(weight * signals[name] for name, weight in WEIGHTS[method].items())
    return odds - THRESHOLDS[method]


def _weigh(terms: list[bytes]) -> float:
    return sum(EVERYDAY_WORTH if term in EVERYDAY else 1 for term in terms)


def _measure_gaps(terms: list[bytes], one: Reading, other: Reading) -> list[float]:
    """Return how far each of one's terms is from the nearest word that only the other has."""
    assert one.vectors is not None
    assert other.vectors is not None
    places = dict(zip(one.whole.words, one.vectors[1:], strict=False))
    return [
        _weigh([term]) * (1 - float(np.max(other.vectors @ places[term])))
        for term in terms
        if term in places
    ]
