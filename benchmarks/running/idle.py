"""What a quiet `serve` with one bot costs: python -m benchmarks.running.idle [COMMAND ...]

Each COMMAND is the `rosemary` of some checkout, and by default this one's. The platform and the
model are stand-ins, and the embedding model is the default one. It needs Linux.
"""

import argparse
import json
import random
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat
from pathlib import Path

from benchmarks.running import readings, scenery
from tests.support.bots import DiscordPerson, SlackPerson
from tests.support.harness import COMMAND, Rosemary, wait_until
from tests.support.standins.discord import DiscordStandIn
from tests.support.standins.model import ModelStandIn
from tests.support.standins.slack import SlackStandIn

PLATFORMS = {
    "discord": (DiscordStandIn, lambda discord: DiscordPerson(discord.guild())),
    "slack": (SlackStandIn, SlackPerson),
}
TURNS = 6
UPKEEP_SECONDS = 30  # Facts are learned 20 s after a turn.
IDLE_SECONDS = 60  # It holds one tick of the job schedule, and the turns' compaction.


def time_turn(person, model, text):
    """Return the milliseconds from a message to the model's request, and wait for the reply."""
    replies, started = len(person.shown()), time.monotonic()
    person.say(text)
    wait_until(lambda: scenery.ANSWER.strip() in "".join(person.shown()[replies:]))
    return round(1000 * (min(at for at in model.asked if at > started) - started))


def measure(command, platform):
    standin, meet = PLATFORMS[platform]
    dice = random.Random(1)

    def reply(body):
        if body.get("stream"):
            model.asked.append(time.monotonic())
        return scenery.reply(body)

    with tempfile.TemporaryDirectory() as folder, standin() as chat, ModelStandIn(reply) as model:
        model.asked, person = [], meet(chat)
        env = chat.env | model.env | {"ROSEMARY_EMBEDDINGS": None, "ROSEMARY_RATE_LIMIT": 0}
        rosemary = Rosemary(Path(folder) / "home", env, migrated=False, command=[command])
        (rosemary.cwd / ".env").write_text("ROSEMARY_NAME=Rosemary\n")  # Reading one has a cost.
        server = rosemary.serve().start()
        try:
            server.wait_for(f"{platform.title()}: ready")
            server.wait_for("Search: ready")
            busy = [time_turn(person, model, scenery.make_remark(dice)) for _ in range(TURNS)]
            time.sleep(UPKEEP_SECONDS)
            family = [server.process, *server.descendants()]
            first = readings.measure_memory(family)
            before = sum(map(readings.measure_cpu, family))
            time.sleep(IDLE_SECONDS)
            family = [server.process, *server.descendants()]
            used = sum(map(readings.measure_cpu, family)) - before
            last = readings.measure_memory(family)
            return {
                "command": command,
                "platform": platform,
                "processes": len(family),
                "mb": round(max(sum(first.values()), sum(last.values()))),
                "mb_of_each": [round(size) for size in last.values()],
                "percent_of_a_core": round(100 * used / IDLE_SECONDS, 2),
                "ms_to_model": busy,
                "ms_to_model_after_idle": time_turn(person, model, scenery.make_remark(dice)),
                "tracebacks": server.output.count("Traceback"),
            }
        finally:
            server.stop()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commands", nargs="*", default=[COMMAND], metavar="COMMAND")
    parser.add_argument("--platform", choices=PLATFORMS)
    arguments = parser.parse_args()
    for platform in [arguments.platform] if arguments.platform else PLATFORMS:
        with ThreadPoolExecutor() as pool:  # Together, so that all meet the same noise.
            for result in pool.map(measure, arguments.commands, repeat(platform)):
                print(json.dumps(result), flush=True)


if __name__ == "__main__":
    main()
