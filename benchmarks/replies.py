"""Measure and fit the guess at what a message replies to: python -m benchmarks.replies"""

import argparse
import tempfile
from itertools import combinations
from pathlib import Path
from statistics import fmean

import numpy as np

from benchmarks import irc, stores, training
from memory.index.network import Network
from memory.index.replies import guessing, linking
from memory.index.rows import hash_text
from memory.index.table import Table

FOLDS = 3


def make_examples(
    table: Table, log: str, folder: Path
) -> tuple[np.ndarray, list[training.Example]]:
    """Return the labelled messages' windows, and an example for each."""
    rows = table.rows
    numbers = {origin: row for row, origin in enumerate(rows["origin"].tolist())}
    parents = {
        numbers[hash_text(id)]: [numbers.get(hash_text(target), -2) for target in targets]
        for id, targets in irc.read_replies(log, folder).items()
        if hash_text(id) in numbers
    }
    common = linking.flag_common(rows, table.audiences)
    windows = linking.find_earlier(rows, common, np.array(list(parents)))
    names, values = guessing.compute_signals(rows, table.authors, windows)
    return windows, [
        training.Example(
            log, names, values[:, at].T, np.isin(window, right) / np.float32(len(right))
        )
        for at, (window, right) in enumerate(zip(windows, parents.values(), strict=True))
    ]


def list_pairs(windows: np.ndarray, choices: list[int]) -> set[tuple[int, int]]:
    """Return the pairs of messages that these choices put into one conversation."""
    roots: dict[int, int] = {}
    for row, parent in sorted((w[0], w[c]) for w, c in zip(windows, choices, strict=True)):
        roots[row] = roots.get(parent, parent)
    return {(a, b) for a, b in combinations(roots, 2) if roots[a] == roots[b]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--irc", type=Path, default=irc.FOLDER)
    parser.add_argument("--write", action="store_true", help="replace the shipped weights")
    options = parser.parse_args()
    if reason := irc.explain_absence(options.irc):
        raise SystemExit(reason)
    talk, logs = irc.load(options.irc), irc.list_logs(options.irc)
    with tempfile.TemporaryDirectory() as home:
        catalog = stores.load(Path(home), [talk], None)
        with catalog.open_index(stores.get_space(talk)) as index:
            labelled = {log: make_examples(index.table, log, options.irc) for log in logs}

    def train(some: list[str]) -> Network:
        examples = [example for log in some for example in labelled[log][1]]
        return training.train(examples, members=1, schedule=training.Schedule(30, 0.0005, 0, 1))

    right, previous, guessed, true = [], [], set(), set()
    for held in (logs[fold::FOLDS] for fold in range(FOLDS)):
        fitted = train([log for log in logs if log not in held])
        for windows, examples in map(labelled.get, held):
            choices = [fitted.score(each.values.T).argmax() for each in examples]
            right += [each.evidence[c] > 0 for each, c in zip(examples, choices, strict=True)]
            previous += [each.evidence[1] > 0 for each in examples]
            guessed |= list_pairs(windows, choices)
            true |= list_pairs(windows, [each.evidence.argmax() for each in examples])
    both = len(guessed & true)
    print(f"{len(right)} messages, held out. The right link: {fmean(right):.1%}")
    print(f"Always taking the message before: {fmean(previous):.1%}")
    print(f"Pairs: precision {both / len(guessed):.1%}, recall {both / len(true):.1%}")
    if options.write:
        training.write(guessing.WEIGHTS, {"replies": train(logs)})


if __name__ == "__main__":
    main()
