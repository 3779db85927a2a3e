"""Kill a process at random moments, and check what it leaves: python -m benchmarks.running.kills

Each round forks a process that does one kind of work on a real store, and tells us what it has
been assured of. SIGKILL comes at a random point. A kill counts only if the work was still going on.
A fresh reader then checks the store. Every message holds a word of its own, to be found by.
"""

import argparse
import itertools
import json
import multiprocessing
import os
import random
import re
import signal
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from benchmarks.running import scenery
from memory import Space
from memory.importers import run
from memory.importers.stats import ImportStats
from memory.index.catalog import Catalog
from memory.learning import reflection
from memory.learning.speakers import SpeakerInfo
from memory.model import Model, ModelSettings
from memory.search import ranking
from memory.search.query import Query
from memory.spaces import transcripts
from memory.spaces.transcripts import Message
from memory.upkeep import compaction, forgetting, integrity
from tests.support.exports import chatgpt
from tests.support.standins.model import ModelStandIn

SPACE = Space.person("ada")
KILLS_A_STORE = 25
WORD = re.compile(r"zq\d+x")
fork = multiprocessing.get_context("fork")


def items(catalog):
    with catalog.open_index(SPACE) as index:
        return index.read_items(index.table.find_in_space(SPACE))


def said(catalog):
    return [item for item in items(catalog) if (item.kind, item.role) == ("message", "user")]


class Trial:
    """One store, with all that was promised about it."""

    def __init__(self, home, settings, dice):
        self.home, self.settings, self.dice = home, settings, dice
        self.numbers, self.export = itertools.count(), []
        self.stored, self.doomed, self.forgotten = set(), set(), set()

    def sentences(self, count):
        return [f"I own the boat zq{next(self.numbers)}x." for _ in range(count)]

    def talk(self, count):
        catalog, session = Catalog(self.home, None), f"s{next(self.numbers)}"
        for text in self.sentences(count):
            (asked,) = transcripts.add(catalog, SPACE, session, [Message(text)]).items
            reply = Message(f"So: {text}", "assistant", details={"answers": asked.id})
            transcripts.add(catalog, SPACE, session, [reply])
            self.stored.update(WORD.findall(text))

    # Each of these prepares a round, and returns the work, which yields what it is assured of.

    def writing(self):
        texts = self.sentences(6)

        def work(catalog):
            for text in texts:
                transcripts.add(catalog, SPACE, "long", [Message(text + " ok" * 2000)])
                yield "stored", text

        return work

    def compaction(self):
        self.talk(3)

        def work(catalog):
            report = compaction.compact(catalog, SPACE, Model(self.settings), force=True)
            assert not report.failures
            yield from ()

        return work

    def reflection(self):
        self.talk(3)

        def work(catalog):
            model, speakers = Model(self.settings), SpeakerInfo()
            assert not reflection.reflect(catalog, SPACE, model, speakers, early=True).failures
            yield from ()

        return work

    def importing(self):
        """The export grows, so each round also offers again what was imported or forgotten."""
        self.export += [
            chatgpt(f"c{next(self.numbers)}", *self.sentences(1), "Fine.") for _ in "ab"
        ]
        path = self.home.with_suffix(".json")
        path.write_text(json.dumps(self.export))
        plan = run.Plan("run", SPACE, "Ada", "ada", lambda _: SPACE, lambda *_: "ada")

        def work(catalog):
            for _ in run.run_in_steps(catalog, path, plan, ImportStats()):
                pass
            yield "stored", path.read_text()

        return work

    def forgetting(self):
        self.talk(1)
        present = said(Catalog(self.home, None))
        chosen = self.dice.sample(present, min(2, len(present)))
        self.doomed.update(word for item in chosen for word in WORD.findall(item.text))

        def work(catalog):
            for item in chosen:
                forgetting.forget(catalog, [item])
                yield "forgotten", item.text[:50]
            forgetting.finish(catalog, SPACE)

        return work

    def check(self):
        """What is wrong, if anything."""
        catalog = Catalog(self.home, None)
        wrong = [f"recalled {w}" for i in items(catalog) for w in self.forgotten if w in i.text]
        forgetting.finish(catalog, SPACE)  # As the workers would.
        counts = Counter(word for item in said(catalog) for word in WORD.findall(item.text))
        facts = Counter(item.text for item in items(catalog) if item.kind == "fact")
        # Forgetting that was cut short may have happened or not, but not by halves.
        self.forgotten |= self.doomed - set(counts)
        self.doomed = set()
        kept = self.stored - self.forgotten
        wrong += [f"lost {word}" for word in kept - set(counts)]
        wrong += [f"doubled {what}" for what, count in (counts + facts).items() if count > 1]
        for path in filter(Path.is_file, self.home.rglob("*")):
            found = set(WORD.findall(path.read_bytes().decode(errors="ignore")))
            wrong += [f"{word} is still in {path.name}" for word in found & self.forgotten]
        for word in self.dice.sample(sorted(kept), min(3, len(kept))):
            if not any(
                word in hit.item.text for hit in ranking.search(catalog, [SPACE], Query(word))
            ):
                wrong.append(f"can't find {word}")
        return wrong + [problem.text for problem in integrity.find_problems(catalog)]


def attempt(trial, work, seconds):
    """Kill the work after `seconds`. Returns how long it took, or None if it did not finish."""
    ours, theirs = fork.Pipe(duplex=False)

    def child():
        catalog = Catalog(trial.home, None)
        theirs.send(("begun", ""))
        started = time.monotonic()
        for what, text in work(catalog):
            theirs.send((what, WORD.findall(text)))
        theirs.send(("took", time.monotonic() - started))

    process = fork.Process(target=child)
    process.start()
    theirs.close()
    ours.recv()
    process.join(seconds)
    if process.is_alive():
        os.kill(process.pid, signal.SIGKILL)
    process.join()
    assert process.exitcode <= 0, "The work failed by itself."
    took = None
    with ours:
        while True:
            try:
                what, value = ours.recv()
            except EOFError:
                return took
            if what == "took":
                took = value
            else:
                getattr(trial, what).update(value)


def kills(count, seed, env):
    """Returns the kills by kind of work, totals of what was checked, and what went wrong."""
    dice, settings = random.Random(seed), ModelSettings.read(lambda name: env.get(name, ""))
    Model(settings).complete([{"role": "user", "content": "Load the SDK before forking."}])
    kinds = ("writing", "compaction", "reflection", "importing", "forgetting")
    done, totals, wrong, usual = Counter(dict.fromkeys(kinds, 0)), Counter(), [], {}
    while done.total() < count:
        with tempfile.TemporaryDirectory() as folder:
            trial = Trial(Path(folder) / "home", settings, dice)
            goal = min(done.total() + KILLS_A_STORE, count)
            while done.total() < goal:
                kind = min(dice.sample(kinds, len(kinds)), key=done.get)
                # Some rounds run to their end, which tells us how long the work takes.
                seconds = dice.uniform(0, 1.5 * usual[kind]) if kind in usual else 60
                if took := attempt(trial, getattr(trial, kind)(), seconds):
                    usual[kind] = took
                else:
                    done[kind] += 1
                    usual[kind] *= 1.1
                wrong += [f"After {kind}: {problem}" for problem in trial.check()]
            totals.update(stored=len(trial.stored), forgotten=len(trial.forgotten))
            totals.update(
                f"{item.kind} items at the end" for item in items(Catalog(trial.home, None))
            )
    return done, totals, wrong


def serve_model(pipe):
    with ModelStandIn(scenery.scripted) as model:
        pipe.send(model.env)
        pipe.recv()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    # In a process of its own, as one that forks must have no threads.
    ours, theirs = fork.Pipe()
    fork.Process(target=serve_model, args=[theirs], daemon=True).start()
    done, totals, wrong = kills(arguments.kills, arguments.seed, ours.recv())
    print(json.dumps({"kills": done, "checked": totals, "wrong": wrong}, indent=2))
    sys.exit(bool(wrong))


if __name__ == "__main__":
    main()
