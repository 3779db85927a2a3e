"""The kills' work in one person's space. Every message holds a word of its own, to be found by."""

import itertools
import json
import re
from collections import Counter
from pathlib import Path

from bot.core import options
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

SPACE = Space.person("ada")
WORD = re.compile(r"zq\d+x")


def list_items(catalog):
    with catalog.open_index(SPACE) as index:
        return index.read_items(index.table.find_in_space(SPACE))


def list_said(catalog):
    return [item for item in list_items(catalog) if (item.kind, item.role) == ("message", "user")]


class PersonTrial:
    """One store, with all that was promised about it."""

    kinds = ("writing", "compaction", "reflection", "importing", "forgetting")

    def __init__(self, home, dice):
        self.home, self.settings, self.dice = home, ModelSettings.read(options.get_text), dice
        self.numbers, self.export = itertools.count(), []
        self.stored, self.doomed, self.forgotten = set(), set(), set()

    def make_sentences(self, count):
        return [f"I own the boat zq{next(self.numbers)}x." for _ in range(count)]

    def talk(self, count):
        catalog, session = Catalog(self.home, None), f"s{next(self.numbers)}"
        for text in self.make_sentences(count):
            (asked,) = transcripts.add(catalog, SPACE, session, [Message(text)]).items
            reply = Message(f"So: {text}", "assistant", details={"answers": asked.id})
            transcripts.add(catalog, SPACE, session, [reply])
            self.stored.update(WORD.findall(text))

    def prepare(self, kind):
        work = getattr(self, f"prepare_{kind}")()
        return lambda: work(Catalog(self.home, None))

    def count(self):
        kept = Counter(
            f"{item.kind} items at the end" for item in list_items(Catalog(self.home, None))
        )
        return kept + Counter(stored=len(self.stored), forgotten=len(self.forgotten))

    # Each of these prepares a round, and returns the work, which yields what it is assured of.

    def prepare_writing(self):
        texts = self.make_sentences(6)

        def work(catalog):
            for text in texts:
                transcripts.add(catalog, SPACE, "long", [Message(text + " ok" * 2000)])
                yield "stored", text

        return work

    def prepare_compaction(self):
        self.talk(3)

        def work(catalog):
            report = compaction.compact(catalog, SPACE, Model(self.settings), force=True)
            assert not report.failures
            yield from ()

        return work

    def prepare_reflection(self):
        self.talk(3)

        def work(catalog):
            model, speakers = Model(self.settings), SpeakerInfo()
            assert not reflection.reflect(catalog, SPACE, model, speakers, early=True).failures
            yield from ()

        return work

    def prepare_importing(self):
        """Add to the export, so that each round offers again what was imported or forgotten."""
        self.export += [
            chatgpt(f"c{next(self.numbers)}", *self.make_sentences(1), "Fine.") for _ in "ab"
        ]
        path = self.home.with_suffix(".json")
        path.write_text(json.dumps(self.export))
        plan = run.Plan("run", SPACE, "Ada", "ada", lambda _: SPACE, lambda *_: "ada")

        def work(catalog):
            for _ in run.run_in_steps(catalog, path, plan, ImportStats()):
                pass
            yield "stored", path.read_text()

        return work

    def prepare_forgetting(self):
        self.talk(1)
        present = list_said(Catalog(self.home, None))
        chosen = self.dice.sample(present, min(2, len(present)))
        self.doomed.update(word for item in chosen for word in WORD.findall(item.text))

        def work(catalog):
            for item in chosen:
                forgetting.forget(catalog, [item])
                yield "forgotten", item.text[:50]
            forgetting.finish(catalog, SPACE)

        return work

    def check(self, assured):
        """Note what the work was assured of, and return what is wrong with the store."""
        for what, text in assured:
            getattr(self, what).update(WORD.findall(text))
        catalog = Catalog(self.home, None)
        wrong = [
            f"recalled {w}" for i in list_items(catalog) for w in self.forgotten if w in i.text
        ]
        forgetting.finish(catalog, SPACE)  # As the workers would.
        counts = Counter(word for item in list_said(catalog) for word in WORD.findall(item.text))
        facts = Counter(item.text for item in list_items(catalog) if item.kind == "fact")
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
