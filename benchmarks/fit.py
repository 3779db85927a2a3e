"""Fit the ranker's networks and write them into the package: python -m benchmarks.fit"""

import argparse
import json
import random
import re
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks import conversations, irc, stores
from benchmarks.conversations import Conversation, Question
from memory.index.catalog import Catalog
from memory.index.network import Network
from memory.index.rows import hash_text
from memory.index.terms import extract_terms, split_words
from memory.search import ranking
from memory.search.query import extract_keywords
from memory.search.scope import Floats
from memory.search.scoring import network

MEMBERS, UNITS = 12, 16  # Several small networks, averaged, vary less than one large one.
BATCH, RATE = 32, 0.01
LOOKUPS = 12
LIMIT = 150  # As in a turn. With so many results wanted, nearly every candidate is a finalist.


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


def load_talks(options: argparse.Namespace) -> tuple[list[Conversation], list[Conversation]]:
    """Return the sets that are present: as they are measured, and as they are fitted on."""
    talks = conversations.labelled()
    if options.locomo.exists():
        talks = conversations.locomo(options.locomo) + talks
    else:
        print(f"LoCoMo is left out: there is no {options.locomo}.")
    if reason := irc.explain_absence(options.irc):
        print(reason)
        return talks, talks
    real = irc.load(options.irc)
    # Its questions count twice, as the drills are more, and less like what people ask.
    drilled = replace(real, questions=2 * real.questions + irc.make_drills(real, options.irc))
    return [*talks, real], [*talks, drilled]


def add_data_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--locomo", type=Path, default=conversations.LOCOMO)
    parser.add_argument("--irc", type=Path, default=irc.FOLDER)


def examples(catalog: Catalog, talks: Sequence[Conversation]) -> list[Example]:
    found = []
    for talk in talks:
        for question in (q for q in [*talk.questions, *lookups(talk)] if q.evidence):
            query = replace(stores.query(talk, question), limit=LIMIT)
            with ranking.prepare_scoring(catalog, [stores.space_of(talk)], query) as weighed:
                if weighed:
                    origins = weighed.scopes[0].rows["origin"][weighed.found.row]
                    wanted = np.array([hash_text(id) for id in question.evidence], np.uint64)
                    shares = np.isin(origins, wanted) / np.float32(len(wanted))
                    kept = ~np.isin(
                        origins, np.array([*map(hash_text, question.neutral)], np.uint64)
                    )
                    part = get_part(talk, question)
                    found.append(Example(part, weighed.names, weighed.values.T[kept], shares[kept]))
    # Outside groups the last signals are left off, as they are 0.
    names = max((each.signals for each in found), key=len)
    for at, each in enumerate(found):
        padded = np.pad(each.values, [(0, 0), (0, len(names) - len(each.signals))])
        found[at] = each._replace(signals=names, values=padded)
    return found


def get_part(talk: Conversation, question: Question) -> str:
    """Return what the question is held out with: its conversation, or its log of a real channel."""
    return question.category if talk.group == irc.GROUP else talk.name


def lookups(talk: Conversation) -> Iterator[Question]:
    """A word or two typed into a search box, which should find the messages that have them."""
    chance = random.Random(talk.name)
    held = {said.id: set(extract_terms(said.text)) for said in talk.messages}
    counts = Counter(term for found in held.values() for term in found)
    for said in chance.sample(talk.messages, LOOKUPS):
        rare = [
            word
            for word in split_words(said.text)
            if all(counts[t] < 8 for t in extract_terms(word))
        ]
        if text := " ".join(chance.sample(rare, min(len(rare), chance.randint(1, 2)))):
            having = tuple(
                id for id, found in held.items() if found.issuperset(extract_keywords(text))
            )
            yield Question(text, "lookup", having)


def train(
    lessons: Sequence[Example],
    without: str = "",
    members: int = MEMBERS,
    schedule: Schedule = RANKING,
) -> Network:
    """`without` names a group of signals to leave out."""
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


def calibrate(fitted: Network, lessons: Sequence[Example]) -> Network:
    """Shift the scores of talk in groups, so that its best scores as it would outside one.

    A search may span a channel, a chat and facts, and no example says how those compare.
    """
    flag = fitted.signals.index("conversation.in_group")
    others = np.array([[not name.startswith("conversation.")] for name in fitted.signals])
    grouped = (each.values.T for each in lessons if each.values[:, flag].all())
    gaps = [fitted.score(values * others).max() - fitted.score(values).max() for values in grouped]
    fitted.direct[flag] += np.mean(gaps or 0)
    return fitted


def _descend(
    values: list[Floats], evidence: list[Floats], schedule: Schedule, rng: np.random.Generator
) -> list[Floats]:
    """Adam, on a softmax of each piece of evidence against its question's other candidates."""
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_options(parser)
    _, talks = load_talks(parser.parse_args())
    with tempfile.TemporaryDirectory() as home:
        catalogs = stores.load(Path(home), talks, stores.Remembering()), Catalog(Path(home), None)
        full, plain = (
            [each for each in examples(catalog, talks) if each.conversation not in irc.HELD_OUT]
            for catalog in catalogs
        )
    plans = {"keywords": (plain, ""), "meaning": (full, "wording"), "wording": (full, "")}
    fitted = {name: calibrate(train(*plan), plan[0]) for name, plan in plans.items()}
    write(network.WEIGHTS, fitted)


if __name__ == "__main__":
    main()
