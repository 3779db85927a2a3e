"""The small network that turns signals into a score. `python -m benchmarks.fit` makes it."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from memory.search.scope import Floats

WEIGHTS = Path(__file__).with_name("weights.json")
STACK = 16  # Hidden units a product. One large product would make BLAS start threads.


class Network(NamedTuple):
    signals: list[str]
    direct: Floats
    hidden: Floats  # Units by signals
    bias: Floats
    output: Floats

    def score(self, values: Floats) -> Floats:
        units = (self.hidden.reshape(-1, STACK, len(values)) @ values).reshape(len(self.bias), -1)
        units += self.bias[:, None]
        scores: Floats = self.direct @ values + self.output @ np.maximum(units, 0)
        return scores


# One for "keywords" alone, one with the "meaning" of whole texts, and one with their "wording" too.
Networks = Mapping[str, Network]


@cache
def load_shipped() -> Networks:
    return {
        name: Network(
            saved["signals"], *(np.array(saved[part], np.float32) for part in Network._fields[1:])
        )
        for name, saved in json.loads(WEIGHTS.read_bytes()).items()
    }
