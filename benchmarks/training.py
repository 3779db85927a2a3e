"""Fitting small networks that score candidates, and writing their weights."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from memory.index.network import Network
from memory.search.scope import Floats

MEMBERS, UNITS = 12, 16  # Several small networks, averaged, vary less than one large one.
BATCH, RATE = 32, 0.01


class Schedule(NamedTuple):
    epochs: int
    decay: float
    dropout: float
    lenience: float  # Above 1, the loss cares less for first place and more for the first ten.


RANKING = Schedule(12, 0.005, 0.2, 3)


class Example(NamedTuple):
    conversation: str
    signals: list[str]
    values: Floats  # Candidates by signals
    evidence: Floats  # Each candidate's share of the question's evidence.


def train(
    lessons: Sequence[Example],
    without: str = "",
    members: int = MEMBERS,
    schedule: Schedule = RANKING,
) -> Network:
    """Fit several networks and join them into one, leaving out the group of signals `without`."""
    lessons = [lesson for lesson in lessons if lesson.evidence.any()]
    names = lessons[0].signals
    every = np.concatenate([lesson.values for lesson in lessons])
    used = np.array([without not in name.split(".")[:2] for name in names])
    mean, scale = every.mean(axis=0), (used / (every.std(axis=0) + 0.1)).astype(np.float32)
    scaled = [(lesson.values - mean) * scale for lesson in lessons]
    evidence = [lesson.evidence for lesson in lessons]
    fitted = [
        _descend(scaled, evidence, schedule, np.random.default_rng(seed)) for seed in range(members)
    ]
    direct, hidden, bias, output = zip(*fitted, strict=True)
    weights = np.concatenate(hidden, axis=1).T * scale
    return Network(
        names,
        np.mean(direct, axis=0) * scale,
        weights,
        np.concatenate(bias) - weights @ mean,
        np.concatenate(output) / members,
    )


def _descend(
    values: list[Floats], evidence: list[Floats], schedule: Schedule, rng: np.random.Generator
) -> list[Floats]:
    """Run Adam on a softmax of each piece of evidence against its question's other candidates."""
    width = values[0].shape[1]
    start = [np.zeros(width), rng.normal(0, 0.5 / width**0.5, (width, UNITS))]
    parts = [
        part.astype(np.float32) for part in [*start, np.zeros(UNITS), rng.normal(0, 0.1, UNITS)]
    ]
    direct, hidden, bias, output = parts
    means, squares = ([np.zeros_like(part) for part in parts] for _ in range(2))
    count = max(len(values) // BATCH, 1)
    batches = [
        b
        for _ in range(schedule.epochs)
        for b in np.array_split(rng.permutation(len(values)), count)
    ]
    for step, batch in enumerate(batches, 1):
        kept = (rng.random((len(batch), width)) > schedule.dropout) / np.float32(
            1 - schedule.dropout
        )
        x = np.concatenate([values[at] * mask for at, mask in zip(batch, kept, strict=True)])
        y = np.concatenate([evidence[at] for at in batch])
        owner = np.repeat(np.arange(len(batch)), [len(evidence[at]) for at in batch])
        units = np.maximum(x @ hidden + bias, 0)
        odds = np.exp((x @ direct + units @ output).astype(np.float64))
        wrong = odds * (y == 0)
        against = np.bincount(owner, wrong)[owner] + 1e-30
        missed = y * against / (against + schedule.lenience * odds)
        slope = (wrong / against * np.bincount(owner, missed)[owner] - missed) / len(batch)
        slope = slope.astype(np.float32)
        inner = (units > 0) * slope[:, None] * output
        slopes = [slope @ x, x.T @ inner, inner.sum(axis=0), slope @ units]
        for part, gradient, mean, square in zip(parts, slopes, means, squares, strict=True):
            gradient += schedule.decay * part * (part is not bias)
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            rate = RATE * (1 - step / len(batches)) / (1 - 0.9**step)
            part -= rate * mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-6)
    return parts


def write(path: Path, fitted: dict[str, Network]) -> None:
    saved = {
        name: {"signals": signals}
        | {
            field: part.astype(float).round(4).tolist()
            for field, part in zip(Network._fields[1:], parts, strict=True)
        }
        for name, (signals, *parts) in fitted.items()
    }
    text = json.dumps(saved, separators=(",", ":"))
    path.write_text(re.sub(r"(?<=\]),", ",\n", text) + "\n")
