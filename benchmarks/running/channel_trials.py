"""The kills' work in Slack channels, through the real adapter, SDK and database.

Each kind of work is an object. `prepare`, `work` and `resume` each run in a process of their own.
`resume` does what a restarted Rosemary would, and yields what it then finds wrong.
"""

import asyncio
import itertools
import shutil
from collections import Counter
from datetime import timedelta
from types import MappingProxyType

from django.conf import settings
from django.db import connection
from django.utils import timezone

from benchmarks.running import forks
from benchmarks.running.person_trials import WORD
from bot.access import channels, platforms
from bot.actions import learning, record
from bot.actions.backfill import control, job
from bot.chat import dispatch, leases
from bot.core import services
from bot.core.queue import Slice
from bot.events import Place, Speaker
from bot.models import BackfillState, Channel, Receipt
from bot.platforms.slack import api
from bot.platforms.slack.history import SlackHistory
from bot.platforms.slack.inbound import Inbound
from bot.platforms.slack.outlet import Chat
from bot.platforms.slack.translation import Translator
from bot.platforms.slack.workspace import Workspace
from memory.spaces import sessions, transcripts
from memory.upkeep import forgetting, integrity
from tests.support.harness import migrated_database
from tests.support.standins.slack import BOT, TEAM
from tests.support.talking import Talker, on_disk


class InChannel:
    """A round in a new channel. `slack` is a proxy of the stand-in, and `words` yields new ones."""

    listening = True

    def __init__(self, home, slack, words, dice):
        self.home, self.slack = home, slack
        self.ada, self.bo, self.cy = people = [slack.user(name) for name in ("Ada", "Bo", "Cy")]
        self.place = Place("slack", TEAM, slack.channel("general", people), name="general")
        self.space = channels.get_space(self.place)
        self.write_history(words, dice)

    def write(self, person, text, thread=""):
        return self.slack.write(person, self.place.channel, text, thread).ts

    def prepare(self):
        control.set_listening(channels.register(self.place), self.listening)

    def hear(self, *stamps):
        """Have the adapter handle the messages, as it does an event or an abandoned receipt."""

        async def handle():
            translator = Translator(Workspace(api.make_web_client()))
            platforms.set_history("slack", SlackHistory(translator))
            inbound = Inbound(translator, Chat(api.get_token("SLACK_BOT_TOKEN")))
            for ts in stamps:
                await inbound.replay(f"{self.place.channel}:{ts}", "")

        asyncio.run(handle())

    def recover(self, ts):
        """Let the lease lapse and be taken over. Slack then sends the event again as well."""
        Receipt.objects.exclude(due=None).update(due=timezone.now() - timedelta(seconds=1))
        for receipt in leases.list_abandoned("slack"):
            self.hear(receipt.message.partition(":")[2])
            leases.settle(receipt, seen=True)
        self.hear(ts)

    def list_sessions(self):
        catalog = services.get_catalog()
        everywhere = catalog.list_spaces()  # A reply may have drawn on other channels.
        return {
            each.id: transcripts.read(catalog, self.space, each.id, everywhere, limit=999).items
            for each in sessions.list_outlines(catalog, [self.space])
        }

    def list_said(self, role):
        return [
            item for each in self.list_sessions().values() for item in each if item.role == role
        ]

    def list_posted(self):
        return self.slack.list_finished(self.place.channel)

    def count(self):
        return {}

    def find_damage(self):
        forgetting.finish(services.get_catalog(), self.space)  # As the workers would.
        return [problem.text for problem in integrity.find_problems(services.get_catalog())]


class Backfilling(InChannel):
    def write_history(self, words, dice):
        self.words, threads = [next(words) for _ in range(40)], [""] * 3
        for number, word in enumerate(self.words):
            ts = self.write(self.bo, f"We own the boat {word}.", thread := dice.choice(threads))
            threads += [ts] * (number < 3 and not thread)

    def prepare(self):
        super().prepare()
        ada = Talker(Speaker("slack", self.ada, "Ada", TEAM))
        control.start(channels.register(self.place), ada.identity, None)

    def work(self):
        while job.advance(Slice(self.space, 0.01)).again:
            pass

    def resume(self):
        self.work()
        said = self.list_said("user")
        counts = Counter(word for item in said for word in WORD.findall(item.text))
        yield from (
            f"{word} is stored {counts[word]} times" for word in self.words if counts[word] != 1
        )
        if control.get(channels.register(self.place)).state != BackfillState.DONE:
            yield "the backfill has not ended"
        for id, items in self.list_sessions().items():
            if items != sorted(items, key=lambda item: item.source_id):
                yield "a session is out of order"
            if not sessions.read_platform(services.get_catalog(), self.space, id):
                yield "a session has no card"
        if Receipt.objects.filter(item__in=[item.id for item in said]).count() != len(said):
            yield "a recent message would not be checked after downtime"

    def count(self):
        return {"backfilled": len(self.words)}


class Replying(InChannel):
    """The reply repeats a message read live, which is deleted before or after the restart."""

    listening = False

    def write_history(self, words, dice):
        self.word, self.deleted_first = next(words), dice.random() < 0.5
        self.opening = self.write(self.bo, f"The code of the door is {self.word}.")
        self.asked = self.write(self.ada, f"<@{BOT}> What is the door's code?", self.opening)

    def work(self):
        self.hear(self.asked)

    def resume(self):
        if self.deleted_first:
            yield from self.delete_opening()
            self.recover(self.asked)
        else:
            self.recover(self.asked)
            if (count := sum(self.word in each.text for each in self.list_said("assistant"))) != 1:
                yield f"the reply is stored {count} times"
            yield from self.delete_opening()
        if (count := len(self.list_said("user"))) != 1:
            yield f"the question is stored {count} times"
        if (count := len(self.list_posted())) != 1:
            yield f"the reply is posted {count} times"

    def delete_opening(self):
        asyncio.run(dispatch.handle_deletion("slack", f"{self.place.channel}:{self.opening}"))
        forgetting.finish(services.get_catalog(), self.space)
        yield from (
            f"{self.word} is still in {path.name}" for path in on_disk(self.home, self.word)
        )


class Recording(InChannel):
    """One decision is marked and then reversed. Only the model finds the last one."""

    def write_history(self, words, dice):
        self.old, self.new, self.found = next(words), next(words), next(words)
        self.stamps = [
            self.write(self.ada, f"Decision: use {self.old} for sessions"),
            self.write(self.ada, f"Decision: use {self.new} for sessions"),
            self.write(self.bo, f"From now on we deploy with {self.found}"),
        ]

    def prepare(self):
        super().prepare()
        self.hear(*self.stamps)

    def work(self):
        assert not learning.keep_record(Slice(self.space, early=True)).failure

    def resume(self):
        self.work()
        found = sorted(
            (WORD.findall(each.item.text), each.state.value, len(each.replaced))
            for each in record.read([self.space])
        )
        wanted = [
            ([self.old], "replaced", 0),
            ([self.new], "current", 1),
            ([self.found], "current", 0),
        ]
        if found != sorted(wanted):
            yield f"the record is {found}"


class Volunteering(InChannel):
    """An automatic answer is posted at most once: a kill may cost it, as nobody asked for it."""

    def write_history(self, words, dice):
        self.question = f"Where is the {next(words)} handbook?"
        asked = self.write(self.ada, self.question)
        self.earlier = [asked, self.write(self.bo, f"It is in {next(words)}.", asked)]
        self.asked = self.write(self.cy, self.question)

    def prepare(self):
        super().prepare()
        self.hear(*self.earlier)
        Channel.objects.filter(pk=self.space.path).update(answering=True)

    def work(self):
        self.hear(self.asked)
        assert self.list_posted()

    def resume(self):
        self.recover(self.asked)
        if (count := sum(each.text == self.question for each in self.list_said("user"))) != 2:
            yield f"the question is stored {count - 1} times"
        if max(len(self.list_posted()), len(self.list_said("assistant"))) > 1:
            yield "the automatic answer is doubled"

    def count(self):
        return {"automatic answers that a kill cost": int(not self.list_posted())}


class ChannelTrial:
    """One home, with a database."""

    kinds = MappingProxyType(
        {
            "backfilling": Backfilling,
            "replying": Replying,
            "recording": Recording,
            "volunteering": Volunteering,
        }
    )

    def __init__(self, home, dice, slack):
        self.home, self.dice, self.slack, self.counts = home, dice, slack, Counter()
        self.words = (f"zq{number}x" for number in itertools.count())
        home.mkdir()
        settings.HOME = home
        connection.settings_dict["NAME"] = shutil.copy(migrated_database(), home)

    def prepare(self, kind):
        self.slack.clear()
        self.round = self.kinds[kind](self.home, self.slack, self.words, self.dice)
        connection.close()  # It must not cross a fork.
        forks.finish(self.round.prepare)
        return self.round.work

    def check(self, assured):
        wrong = forks.finish(lambda: [*self.round.resume(), *self.round.find_damage()])
        self.counts.update(self.round.count())
        return wrong

    def count(self):
        return self.counts
