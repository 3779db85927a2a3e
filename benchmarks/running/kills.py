"""Kill a process at random moments, and check what it leaves: python -m benchmarks.running.kills

Each round forks a process that does one kind of work on a real store, and tells us what it has
been assured of. SIGKILL comes at a random point. A kill counts only if the work was still going on.
A fresh reader then checks the store.
"""

import argparse
import json
import os
import random
import sys
import tempfile
from collections import Counter
from functools import partial
from multiprocessing.managers import BaseManager
from pathlib import Path

import django

from benchmarks.running import forks, scenery
from benchmarks.running.person_trials import WORD, PersonTrial
from bot.core import options
from memory.model import Model, ModelSettings
from tests.support.standins.model import ModelStandIn
from tests.support.standins.slack import SlackStandIn
from tests.support.standins.slack.workspace import UNFINISHED

KILLS_A_STORE = 25


def reply(body):
    """Answer with the planted words that the prompt holds."""
    if not body.get("stream"):
        return scenery.reply(body)
    return " ".join(["It is", *sorted(set(WORD.findall(str(body)))), "as far as I know."])


class Services(SlackStandIn):
    """The stand-ins. They have threads, so they run in a process of their own."""

    def __init__(self):
        super().__init__()
        self.__enter__()
        self.model = ModelStandIn(reply).__enter__()

    def get_env(self):
        return self.env | self.model.env

    def clear(self):
        """Forget the last round. Pages are short, so that a backfill has many."""
        self.reset()
        self.model.requests.clear()
        self.posts, self.longest_page = [], 5

    def list_finished(self, channel):
        own = [post for post in self.posts if (post.user, post.channel) == (self.bot, channel)]
        return [
            p.text for p in own if not (p.deleted or p.streaming or p.text.endswith(UNFINISHED))
        ]


def kill(open_trial, kinds, each, dice):
    """Return the kills by kind of work, totals of what was checked, and what went wrong."""
    done, totals, wrong, usual = Counter(dict.fromkeys(kinds, 0)), Counter(), [], {}
    while done.total() < each * len(kinds):
        with tempfile.TemporaryDirectory() as folder:
            trial = open_trial(Path(folder) / "home", dice)
            goal = min(done.total() + KILLS_A_STORE, each * len(kinds))
            while done.total() < goal:
                kind = min(dice.sample(kinds, len(kinds)), key=done.get)
                # Some rounds run to their end, which tells us how long the work takes.
                seconds = dice.uniform(0, 1.5 * usual[kind]) if kind in usual else forks.PATIENCE
                assured, took = forks.attempt(trial.prepare(kind), seconds)
                if took:
                    usual[kind] = took
                else:
                    done[kind] += 1
                    usual[kind] *= 1.1
                wrong += [f"After {kind}: {problem}" for problem in trial.check(assured)]
            totals += trial.count()
    return done, totals, wrong


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--each", type=int, default=100, help="kills in each kind of work")
    parser.add_argument("--only", nargs="+", metavar="KIND")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    from benchmarks.running.channel_trials import ChannelTrial  # It needs Django.

    BaseManager.register("Services", Services)
    with BaseManager(ctx=forks.fork) as manager:
        services = manager.Services()
        os.environ.update(services.get_env(), ROSEMARY_EMBEDDINGS="off", no_proxy="127.0.0.1")
        model = Model(ModelSettings.read(options.get_text))
        model.complete([{"role": "user", "content": "Load the SDK before forking."}])
        report = {"kills": Counter(), "checked": Counter(), "wrong": []}
        for trial, given in ((PersonTrial, {}), (ChannelTrial, {"slack": services})):
            kinds = [kind for kind in trial.kinds if kind in (arguments.only or [kind])]
            found = kill(
                partial(trial, **given), kinds, arguments.each, random.Random(arguments.seed)
            )
            for name, value in zip(report, found, strict=True):
                report[name] += value
    print(json.dumps(report, indent=2))
    sys.exit(bool(report["wrong"]))


if __name__ == "__main__":
    main()
