"""Automatic answers on real channels: how often they are right, and how many repeats they catch.

In `data/repeats`, each part has blocks of a log's name, then `question's line | its answer's
lines, or - | the same question in other words | a look-alike that asks something else`.
`real.txt` has `a real question | the lines that would answer it`, for those asked before.
The real questions of every second log are in the validation part, and the rest in development.
"""

import argparse
import re
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from enum import StrEnum
from itertools import islice
from pathlib import Path

import numpy as np

from benchmarks import irc, stores
from benchmarks.conversations import DATA
from memory.formats.items import Item
from memory.formats.layout import Space
from memory.index.catalog import Catalog
from memory.kinds import ItemKind, Role
from memory.search.asking import is_question
from memory.search.repeats import addressing, contrasts, finding, likeness, responses
from memory.spaces import transcripts
from memory.spaces.transcripts import Message

LABELS = DATA / "repeats"
LATER = datetime(2020, 6, 1, tzinfo=UTC)
# IRC does not mark its bots, as Discord and Slack do.
BOTS = re.compile(r".*[Bb]ot|ubottu|ubotu|gerrit-wm|wikibugs_*|CIA-\d+")
PENALTY = 0.02  # On the squares of the weights.
WANTED_PRECISION = 0.95  # Of the matches, which leaves some room for choosing the wrong reply.


class Part(StrEnum):
    DEVELOPMENT = "development"  # The rules were chosen on it.
    VALIDATION = "validation"  # Its mistakes were read, and some were mended.
    HELD_OUT = "held-out"  # Labelled last. The docs give its first run, before any mending.


class Kind(StrEnum):
    REPEAT = "written repeats of an answered question"
    UNANSWERED = "written repeats of an unanswered one"
    LOOK_ALIKE = "written look-alikes"
    REAL_REPEAT = "real repeats of an answered question"
    REAL = "other real questions"


@dataclass(frozen=True)
class Case:
    part: Part
    kind: Kind
    asked: Item
    origin: str = ""  # The question that it was written from.
    right: frozenset[str] = frozenset()  # The messages that answer it.


def load(catalog: Catalog, folder: Path) -> list[Case]:
    """Store each channel's logs as a team of its own, and return the questions."""
    cases, reasked = [], _read_reasked()
    for number, log in enumerate(irc.list_logs(folder)):
        said = irc.read_log(log, folder)
        messages = [
            Message(
                s.text,
                Role.TOOL if BOTS.fullmatch(s.author) else Role.USER,
                s.author,
                s.at,
                s.id,
                speaker=s.author,
            )
            for s in said
        ]
        space = Space.channel(log.partition(".")[0], "help")
        items = transcripts.add(
            catalog, space, log.replace(".", "-").replace("_", "-"), messages
        ).items
        names = {item.author.lower() for item in items}
        part = Part.VALIDATION if number % 2 else Part.DEVELOPMENT
        for item in items:
            # IRC's way to mention someone, after which the bot would not look.
            if (
                item.role == Role.USER
                and is_question(item.text)
                and re.split(r"[\s:,]", item.text.lower().lstrip("@"))[0] not in names
            ):
                right = reasked.get(item.source_id, frozenset())
                cases.append(
                    Case(part, Kind.REAL_REPEAT if right else Kind.REAL, item, right=right)
                )
        cases += (case for each in Part for case in _read_written(log, space, each))
    return cases


def _read_written(log: str, space: Space, part: Part) -> Iterator[Case]:
    blocks = (LABELS / f"{part}.txt").read_text("utf-8").strip().split("\n\n")
    for line in next((b.splitlines()[1:] for b in blocks if b.startswith(f"{log}\n")), []):
        number, lines, repeat, look_alike = line.split(" | ")
        right = frozenset(n if ":" in n else f"{log}:{n}" for n in lines.split() if n != "-")
        asked = Item("new", ItemKind.MESSAGE, space, repeat, "a newcomer", LATER)
        yield Case(part, Kind.REPEAT if right else Kind.UNANSWERED, asked, f"{log}:{number}", right)
        yield Case(part, Kind.LOOK_ALIKE, replace(asked, text=look_alike), f"{log}:{number}")


def _read_reasked() -> dict[str, frozenset[str]]:
    lines = (LABELS / "real.txt").read_text("utf-8").splitlines()
    return {id: frozenset(right.split()) for id, right in (line.split(" | ") for line in lines)}


def report(catalog: Catalog, cases: Sequence[Case], show: bool) -> None:
    counts: dict[Kind, Counter[str]] = defaultdict(Counter)
    seconds = []
    for case in cases:
        asked, started = case.asked, time.process_time()
        repeats = finding.find_repeats(catalog, [asked.space], asked, asked.text)
        found = finding.choose(asked, repeats)
        seconds.append(time.process_time() - started)
        is_right = bool(found and case.right & {each.source_id for each in found.answer})
        counts[case.kind].update(asked=1, spoke=bool(found), right=is_right)
        if show and (found or case.right) and not is_right:
            print(f"\n{case.kind.name} {case.origin or asked.source_id} {asked.text}")
            for each in (
                [found.question, *found.answer] if found else [r.question for r in repeats[:1]]
            ):
                print(f"   {each.source_id} <{each.author}> {each.text[:200]}")
    print("| Questions | Asked | Spoke | Right |\n|---|---|---|---|")
    for kind in Kind:
        print("|", kind, *(f"| {counts[kind][name]}" for name in ("asked", "spoke", "right")), "|")
    total = sum(counts.values(), Counter())
    wanted = sum(bool(case.right) for case in cases)
    print(
        f"Right {total['right']} of {total['spoke']} times, of {wanted} that it could be."
        f" CPU for a question: {1000 * np.percentile(seconds, 95):.0f} ms at the 95th percentile."
    )


def fit(catalog: Catalog, cases: Sequence[Case]) -> None:
    """Print the weights of a logistic regression on pairs of questions, and its threshold."""
    signals, labels = [], []
    for case in cases:
        asked = case.asked
        if not finding.can_repeat(asked.text) or responses.is_in_conversation(catalog, asked):
            continue
        candidates = finding.read_candidates(catalog, [asked.space], asked, asked.text)
        for old, *readings in islice(candidates, finding.COMPARED):
            is_same = case.kind != Kind.LOOK_ALIKE and old.source_id == case.origin
            # A question's other askings have no label.
            is_known = is_same or case.kind == Kind.LOOK_ALIKE
            is_known |= case.kind == Kind.REAL and not addressing.is_by_same(old, asked)
            if is_known and not contrasts.differ(*readings):
                signals.append(likeness.measure(*readings))
                labels.append(is_same)
    names = list(max(signals, key=len))
    whole = [at for at, each in enumerate(signals) if len(each) == len(names)]
    x, y = np.array([list(signals[at].values()) for at in whole]), np.array(labels)[whole]
    weights = np.zeros(len(names))
    for _ in range(30):  # Newton's method.
        chance = 1 / (1 + np.exp(-x @ weights))
        curve = (x.T * chance * (1 - chance)) @ x + PENALTY * np.eye(len(names))
        weights -= np.linalg.solve(curve, x.T @ (chance - y) + PENALTY * weights)
    order = np.argsort(-x @ weights)
    precision = np.cumsum(y[order]) / np.arange(1, len(y) + 1)
    last = np.flatnonzero((precision >= WANTED_PRECISION) & y[order])[-1]
    passed = y[order][: last + 1].sum()
    print(dict(zip(names, weights.round(2).tolist(), strict=True)))
    print(f"Threshold {x[order[last]] @ weights:.2f} passes {passed} of {y.sum()}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--irc", type=Path, default=irc.FOLDER, help="the folder of logs")
    parser.add_argument(
        "--development", action="store_true", help="only the part that chose the rules"
    )
    parser.add_argument("--fit", action="store_true", help="fit on the development part")
    parser.add_argument("--keywords", action="store_true", help="with no embedding model")
    parser.add_argument("--show", action="store_true", help="print each mistake")
    given = parser.parse_args()
    if absence := irc.explain_absence(given.irc):
        raise SystemExit(absence)
    with tempfile.TemporaryDirectory() as home:
        catalog = Catalog(Path(home), None if given.keywords else stores.Remembering())
        cases = load(catalog, given.irc)
        if given.fit:
            fit(catalog, [case for case in cases if case.part == Part.DEVELOPMENT])
            return
        for part in [Part.DEVELOPMENT] if given.development else list(Part)[::-1]:
            print(f"\nThe {part} part", flush=True)
            report(catalog, [case for case in cases if case.part == part], given.show)


if __name__ == "__main__":
    main()
