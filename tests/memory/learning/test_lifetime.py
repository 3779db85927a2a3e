"""Saying, editing, reflecting, compacting, forgetting and restarting, in random order."""

import random
import re
import shutil

import pytest

from bot.access import audience
from bot.chat import edits
from bot.core import services
from bot.jobs import runner
from memory.spaces import lookup
from tests.support import talking
from tests.support.mind import proposed
from tests.support.talking import deliver, on_disk

WORD = re.compile(r"zq\d+x")


class Life:
    def __init__(self, rng, home, talkers, places, setenv):
        self.setenv = setenv
        self.rng, self.home, self.talkers, self.places = rng, home, talkers, places
        self.kept, self.forgotten, self.count = {}, set(), 0

    def sentence(self):
        self.count += 1
        word = f"zq{self.count}x"
        return word, self.rng.choice(["I work at {}", "I like {}", "I live in {} now"]).format(word)

    def say(self):
        talker, (word, text) = self.rng.choice(self.talkers), self.sentence()
        deliver(message := talker.message(text, self.rng.choice(self.places)))
        self.kept[word] = (talker, message.id)

    def ask(self):
        self.rng.choice(self.talkers).say("Where do we work or live?", self.rng.choice(self.places))

    def new_session(self):
        self.rng.choice(self.talkers).command("new", self.rng.choice(self.places))

    def withdraw(self):
        word = self.rng.choice(list(self.kept))
        self.forgotten.add(word)
        return word, *self.kept.pop(word)

    def edit(self):
        (_, talker, id), (word, text) = self.withdraw(), self.sentence()
        talking.edit(id, text)
        self.kept[word] = (talker, id)

    def delete(self):
        edits.apply_deletion("slack", self.withdraw()[2])

    def forget(self):
        word, talker, _ = self.withdraw()
        stated = [item for item in self.items(talker) if item.role == "user" and word in item.text]
        assert not talker.command(f"forget {self.rng.choice(stated).id}").problem

    def upkeep(self):
        assert "up to date" in runner.run_all()[-1]
        assert [word for word in self.forgotten if on_disk(self.home, word)] == []

    def restart(self):
        # Another size opens the store afresh.
        self.setenv("ROSEMARY_CACHE_MB", str(self.rng.randrange(100, 10_000)))
        if self.rng.random() < 0.5:
            shutil.rmtree(self.home / "cache", ignore_errors=True)

    def items(self, talker):
        spaces, kinds = (
            audience.get_private_reach(talker.identity).spaces,
            "message fact summary insight",
        )
        return [
            i for k in kinds.split() for i in lookup.list_by_kind(services.get_catalog(), spaces, k)
        ]

    def check(self):
        for talker in self.talkers:
            items = self.items(talker)
            assert not self.forgotten & set(WORD.findall(str([item.text for item in items])))
            said = [item.text for item in items if (item.kind, item.role) == ("message", "user")]
            theirs = [word for word, (who, _) in self.kept.items() if who == talker]
            assert all(WORD.findall(str(said)).count(word) == 1 for word in theirs)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_nothing_kept_is_lost_and_nothing_forgotten_returns(
    seed, home, ada, bo, general, mind, monkeypatch
):
    rng = random.Random(seed)
    actions = ["add", "confirm", "supersede"]
    mind.chat = lambda body: " ".join(["I recall", *set(WORD.findall(str(body)))])
    mind.reflect = lambda data: [
        proposed(each["text"], each["text"], action=rng.choice(actions), target=rng.randint(0, 3))
        for each in data["messages"]
    ]
    mind.consolidate = lambda data: {
        "items": [{"number": 1, "entities": WORD.findall(data[0]["text"])}],
        "insights": [{"text": " and ".join(each["text"] for each in data[:2]), "sources": [1, 2]}],
    }
    life = Life(rng, home, [ada, bo], [None, general], monkeypatch.setenv)
    steps = [life.say] * 4 + [life.ask, life.new_session, life.upkeep, life.upkeep, life.restart]
    for _ in range(45):
        rng.choice(steps + [life.edit, life.delete, life.forget] * bool(life.kept))()
        life.check()
    life.upkeep()
    assert life.forgotten
    assert on_disk(home, '"quote"')
