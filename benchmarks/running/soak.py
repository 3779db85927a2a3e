"""People talk to a real `serve` on both platforms: python -m benchmarks.running.soak

The platforms and the model are stand-ins. The embedding model is the default one. Sessions go idle
after two minutes, so that summaries and archiving happen within the run.
"""

import argparse
import json
import os
import random
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from benchmarks.running import readings, scenery, teams
from memory.formats import contents, layout
from tests.support.api import Api
from tests.support.bots import connected, platforms
from tests.support.harness import Rosemary

PARTS = ("site", "jobs", "discord", "slack")
SETTINGS = {"ROSEMARY_EMBEDDINGS": None, "ROSEMARY_IDLE_MINUTES": 2, "ROSEMARY_RATE_LIMIT": None}


def print_readings(server, minute):
    used = {name: readings.measure_resources(server.part(name)) for name in PARTS}
    rounded = {name: {k: round(v, 1) for k, v in u.items()} for name, u in used.items()}
    load = round(os.getloadavg()[0], 1)
    print(json.dumps({"minute": minute, "load": load, **rounded}), flush=True)


def read_channels(home):
    """Return the items in the channels' files."""
    items = []
    for path in (home / "memory" / "teams").rglob("*.md"):
        if where := layout.locate(path.relative_to(home / "memory").as_posix()):
            items += [span.item for span in contents.read(where, path.read_text())]
    return items


def wait_for_counts(both, rosemary, model):
    """Return what was due and what happened on each platform, once they agree or time is up."""
    deadline = time.monotonic() + 120
    while True:
        stored, prompts = read_channels(rosemary.home), model.prompts()
        counts = {team.name: (team.due, team.count(stored, prompts)) for team in both}
        if all(due == done for due, done in counts.values()) or time.monotonic() > deadline:
            return counts
        time.sleep(2)


def soak(folder, minutes, people, a_minute):
    dice = random.Random(1)
    with platforms() as world:
        world.model.reply, world.model.upkeep_apart = scenery.reply, False
        world.model.delay = 0.02
        both = [
            teams.DiscordTeam(world.discord, people // 2, dice),
            teams.SlackTeam(world.slack, people - people // 2, dice),
        ]
        rosemary = Rosemary(folder / "home", world.env | SETTINGS)
        token = rosemary.run("token", "operator").stdout.strip()
        with rosemary.serve() as server:
            connected(server)
            server.wait_for("Search: ready")
            for team in both:
                team.set_up()
            pids, sent = [server.part(name).pid for name in PARTS], Counter()
            print_readings(server, 0)
            started = time.monotonic()
            for minute in range(minutes):
                for second in sorted(dice.uniform(0, 60) for _ in range(a_minute)):
                    time.sleep(max(0, started + 60 * minute + second - time.monotonic()))
                    dice.choice(both).say_something()
                    sent["messages"] += 1
                    if sent["messages"] == a_minute // 2:
                        for team in both:
                            team.start_backfill()
                    if sent["messages"] % 10 == 0:
                        Api(server, token).say(scenery.make_remark(dice))
                        sent["api_turns"] += 1
                        readings.read_metrics(server, token)
                world.slack.settle()
                print_readings(server, minute + 1)
            counts = wait_for_counts(both, rosemary, world.model)
            wrong = [
                f"{name}: {done[what]} {what}, and {due[what]} were due"
                for name, (due, done) in counts.items()
                for what in due | done
                if due[what] != done[what]
            ]
            now = [server.part(name).pid for name in PARTS]
            wrong += ["A part was restarted"] * (now != pids)
            wrong += ["The log has a traceback"] * ("Traceback" in server.output)
            totals = readings.read_metrics(server, token)
            return {
                "sent": sent,
                **{name: done for name, (_, done) in counts.items()},
                "wrong": wrong + world.slack.violations,
                "metrics": {name: value for name, value in totals.items() if "_bucket" not in name},
            }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=15)
    parser.add_argument("--people", type=int, default=200)
    parser.add_argument("--a-minute", type=int, default=100, help="messages, from them all")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        result = soak(Path(folder), **vars(arguments))
    print(json.dumps(result, indent=2))
    sys.exit(bool(result["wrong"]))


if __name__ == "__main__":
    main()
