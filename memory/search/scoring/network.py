"""The networks that score a search's candidates. `python -m benchmarks.fit` makes them."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

from memory.index import network

WEIGHTS = Path(__file__).with_name("weights.json")

# One for "keywords" alone, one with the "meaning" of whole texts, and one with their "wording" too.
Networks = Mapping[str, network.Network]


@cache
def load_shipped() -> Networks:
    return network.load(WEIGHTS)
