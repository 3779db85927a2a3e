"""A small fitted network that turns signals into a score."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

STACK = 16  # Hidden units a product. One large product would make BLAS start threads.


class Network(NamedTuple):
    signals: list[str]
    direct: NDArray[np.float32]
    hidden: NDArray[np.float32]  # Units by signals
    bias: NDArray[np.float32]
    output: NDArray[np.float32]

    def score(self, values: NDArray[np.float32]) -> NDArray[np.float32]:
        units = (self.hidden.reshape(-1, STACK, len(values)) @ values).reshape(len(self.bias), -1)
        units += self.bias[:, None]
        scores: NDArray[np.float32] = self.direct @ values + self.output @ np.maximum(units, 0)
        return scores


def load(path: Path) -> dict[str, Network]:
    return {
        name: Network(
            saved["signals"], *(np.array(saved[part], np.float32) for part in Network._fields[1:])
        )
        for name, saved in json.loads(path.read_bytes()).items()
    }
