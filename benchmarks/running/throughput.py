"""What one and two workers get through: python -m benchmarks.running.throughput

First one or two `web` processes answer messages from eight clients, with a model that answers at
once. Then one or two job workers clear the backlog that this left: embedding, reflection and
summaries. With TEST_SETUP=cluster and TEST_SERVERS, it runs on PostgreSQL, Redis and S3.
"""

import argparse
import json
import os
import random
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, redirect_stdout
from pathlib import Path

from benchmarks.running import readings, scenery
from tests.support import servers
from tests.support.api import Api
from tests.support.harness import Rosemary, wait_until
from tests.support.relay import Relay
from tests.support.standins.model import ModelStandIn

CLIENTS = 8
TIMED_CHORES = ("embed", "reflect", "compact")
LULL_SECONDS = 65  # Chores are due a minute after the messages that ask for them.


def measure_cpu(running):
    return sum(readings.measure_resources(server.process)["cpu_seconds"] for server in running)


def talk(sites, tokens, turns):
    def run_client(number):
        api, dice = Api(sites[number % len(sites)], tokens[number]), random.Random(number + turns)
        for _ in range(turns // CLIENTS):
            api.say(scenery.make_remark(dice))

    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(run_client, range(CLIENTS)))


def measure(folder, workers, turns):
    with ExitStack() as stack:
        model = stack.enter_context(ModelStandIn(scenery.reply))
        env = {"ROSEMARY_EMBEDDINGS": None, "ROSEMARY_RATE_LIMIT": 0, "ROSEMARY_WORKERS": workers}
        rosemary, s3 = Rosemary(folder / "home", model.env | env), None
        if servers.EVERYWHERE:
            s3 = stack.enter_context(Relay(servers.running(servers.S3).port))
            rosemary.env["AWS_ENDPOINT_URL"] = s3.url
        names = [f"person{number}" for number in range(CLIENTS)]
        tokens = [rosemary.run("token", name, "--admin").stdout.strip() for name in names]
        sites = [stack.enter_context(rosemary.serve(role="web")) for _ in range(workers)]
        for site in sites:
            site.wait_for("Search: ready")

        def read_totals():
            totals = [readings.read_metrics(site, tokens[0]) for site in sites][-1]
            return (
                totals
                + Counter(cpu_seconds=measure_cpu(sites))
                + (s3.requests if s3 else Counter())
            )

        talk(sites, tokens, 2 * CLIENTS)
        before, started = read_totals(), time.monotonic()
        talk(sites, tokens, turns)
        seconds, spent = time.monotonic() - started, read_totals() - before
        costs = ("cpu_seconds", "query_seconds_count", "tokens_total input", "GET", "HEAD", "PUT")
        result = {
            "turns_a_second": turns / seconds,
            "each_turn": {name: spent[name] / turns for name in costs if spent[name]},
            "load": os.getloadavg()[0],
        }

        def count_backlog():
            time.sleep(0.5)
            now = readings.read_metrics(sites[0], tokens[0])
            return sum(now[f"queue_depth {chore}"] for chore in TIMED_CHORES)

        time.sleep(LULL_SECONDS)
        rosemary.env["ROSEMARY_IDLE_MINUTES"] = 1
        worker = stack.enter_context(rosemary.serve(role="worker"))
        worker.wait_for("Jobs: ready")
        cpu, asked, started = measure_cpu([worker]), len(model.requests), time.monotonic()
        wait_until(lambda: not count_backlog(), 900)
        stored = turns + 2 * CLIENTS
        return result | {
            "upkeep_turns_a_second": stored / (time.monotonic() - started),
            "upkeep_each_turn": {
                "cpu_seconds": (measure_cpu([worker]) - cpu) / stored,
                "model_calls": (len(model.requests) - asked) / stored,
                "stored_bytes": readings.read_metrics(sites[0], tokens[0])["stored_bytes"] / stored,
            },
            "upkeep_load": os.getloadavg()[0],
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=400)
    parser.add_argument("--workers", type=int, nargs="+", default=[1, 2])
    arguments = parser.parse_args()
    for workers in arguments.workers:
        with tempfile.TemporaryDirectory() as folder, redirect_stdout(None):
            result = measure(Path(folder), workers, arguments.turns)
        print(json.dumps({"workers": workers, **result}), flush=True)


if __name__ == "__main__":
    main()
