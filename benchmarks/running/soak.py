"""People talk to a real `serve` on both platforms: python -m benchmarks.running.soak

The platforms and the model are stand-ins. The embedding model is the default one. Sessions go idle
after two minutes, so that summaries and archiving happen within the run.
"""

import argparse
import json
import os
import random
import tempfile
import time
from pathlib import Path

from benchmarks.running import scenery
from tests.support.api import Api
from tests.support.bots import connected, platforms
from tests.support.harness import Rosemary, wait_until

PARTS = ("site", "jobs", "discord", "slack")
CHANNELS = 5


def crowd(world, count, dice):
    """A function for each person that makes them say something, by DM or in a channel."""
    slack, guild = world.slack, world.discord.guild()
    rooms = [guild.channel(f"room-{number}") for number in range(CHANNELS)]
    users = [slack.user(f"person{number}") for number in range(count // 2)]
    channels = [slack.channel(f"room-{number}", users) for number in range(CHANNELS)]

    def on_discord(user):
        return lambda text: (
            user.dm(text) if dice.random() < 0.6 else user.mention(dice.choice(rooms), text)
        )

    def on_slack(user):
        return lambda text: (
            slack.dm(user, text)
            if dice.random() < 0.6
            else slack.mention(user, dice.choice(channels), text)
        )

    members = [guild.join(f"Person{number}") for number in range(count - len(users))]
    return [*map(on_discord, members), *map(on_slack, users)]


def answers(world):
    texts = [
        m.content for channel in list(world.discord.channels.values()) for m in channel.replies
    ]
    texts += [post.text for post in world.slack.posts if not post.deleted]
    return sum(scenery.ANSWER.strip() in text and not text.endswith("…") for text in texts)


def soak(folder, minutes, people, a_minute):
    dice = random.Random(1)
    with platforms() as world:
        world.model.reply, world.model.upkeep_apart, world.model.delay = (
            scenery.scripted,
            False,
            0.02,
        )
        speakers = crowd(world, people, dice)
        settings = {"ROSEMARY_EMBEDDINGS": None, "ROSEMARY_IDLE_MINUTES": 2}
        rosemary = Rosemary(folder / "home", world.env | settings | {"ROSEMARY_RATE_LIMIT": None})
        token = rosemary.run("token", "operator").stdout.strip()
        with rosemary.serve() as server:
            connected(server)
            server.wait_for("Search: ready")
            pids, sent = [server.part(name).pid for name in PARTS], 0
            started = time.monotonic()
            for minute in range(1, minutes + 1):
                for second in sorted(dice.uniform(0, 60) for _ in range(a_minute)):
                    time.sleep(max(0, started + 60 * (minute - 1) + second - time.monotonic()))
                    # Everyone speaks once before anyone is picked at random.
                    speaker = (
                        speakers[sent * 101 % people] if sent < people else dice.choice(speakers)
                    )
                    speaker(f"{scenery.remark(dice)} (number {sent})")
                    sent += 1
                    if sent % 10 == 0:
                        Api(server, token).say(scenery.remark(dice))
                        scenery.metrics(server, token)
                world.slack.settle()
                used = {name: scenery.resources(server.part(name)) for name in PARTS}
                rounded = {name: {k: round(v) for k, v in u.items()} for name, u in used.items()}
                load = round(os.getloadavg()[0], 1)
                print(json.dumps({"minute": minute, "load": load, **rounded}), flush=True)
            wait_until(
                lambda: answers(world) >= sent, explain=lambda: f"{answers(world)} of {sent}"
            )
            totals = scenery.metrics(server, token)
            return {
                "sent": sent,
                "answered": answers(world),
                "restarts": sum(server.part(n).pid != p for n, p in zip(PARTS, pids, strict=True)),
                "tracebacks": server.output.count("Traceback"),
                "slack_rules_broken": world.slack.violations,
                "metrics": {name: value for name, value in totals.items() if "_bucket" not in name},
            }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=15)
    parser.add_argument("--people", type=int, default=200)
    parser.add_argument("--a-minute", type=int, default=60, help="messages, from them all")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        print(json.dumps(soak(Path(folder), **vars(arguments)), indent=2))


if __name__ == "__main__":
    main()
