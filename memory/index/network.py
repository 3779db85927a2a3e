"""A small fitted network that turns signals into a score."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

STACK = 16  # Hidden units a product.
# Multiplications a product. For more, BLAS starts threads, which spin while the cores are busy.
LARGEST_PRODUCT = 2**18


class Network(NamedTuple):
    signals: list[str]
    direct: NDArray[np.float32]
    hidden: NDArray[np.float32]  # Units by signals
    bias: NDArray[np.float32]
    output: NDArray[np.float32]

    def score(self, values: NDArray[np.float32]) -> NDArray[np.float32]:
        """Return a score for each column of signals. Signals left off the end count as 0."""
        direct = self.direct[: len(values)]
        stacks = self.hidden.reshape(-1, STACK, len(self.direct))[:, :, : len(values)]
        step = LARGEST_PRODUCT // stacks[0].size
        scores = np.empty(values.shape[1], np.float32)
        for start in range(0, len(scores), step):
            part = values[:, start : start + step]
            units = (stacks @ part).reshape(len(self.bias), -1)
            units += self.bias[:, None]
            np.maximum(units, 0, out=units)
            scores[start : start + step] = direct @ part + self.output @ units
        return scores


def load(path: Path) -> dict[str, Network]:
    return {
        name: Network(
            saved["signals"], *(np.array(saved[part], np.float32) for part in Network._fields[1:])
        )
        for name, saved in json.loads(path.read_bytes()).items()
    }
