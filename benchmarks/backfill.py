"""A backfill's own time, beside that of importing the same messages from a Slack export.

python benchmarks/backfill.py --messages 50000

The pages are made beforehand, so no time goes on the platform. The job runs in its usual slices.
"""

import argparse
import json
import os
import statistics
import tempfile
import time
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from pathlib import Path

from imports import Writer

from config import startup

PAGE = 100
PEOPLE = [f"U{number:08}" for number in range(40)]


def generate(count: int, threaded: float) -> list[dict]:
    """Return a year's messages, with that share of them in threads of two to ten."""
    writer, messages = Writer((0, 0)), []
    start = (datetime.now(UTC) - timedelta(days=365)).timestamp()
    while len(messages) < count:
        in_thread = writer.rng.random() < threaded / (6 - 5 * threaded)
        thread = ""
        for _ in range(writer.rng.randint(2, 10) if in_thread else 1):
            ts = f"{start + len(messages) * 364 * 86400 / count:.6f}"
            message = {"type": "message", "user": writer.rng.choice(PEOPLE), "ts": ts}
            if in_thread:
                message["thread_ts"] = thread = thread or ts
            messages.append(message | {"text": writer.make_text(16)})
    return messages


def time_import(messages: list[dict], team: str, folder: Path) -> float:
    from bot.access import people
    from bot.actions.imports import run
    from bot.actions.imports.teams import Team

    days = defaultdict(list)
    for message in messages:
        days[datetime.fromtimestamp(float(message["ts"]), UTC).date()].append(message)
    files = {f"general/{day}.json": found for day, found in days.items()}
    files["users.json"] = [{"id": id, "team_id": team, "name": id} for id in PEOPLE]
    files["channels.json"] = [{"id": "C1", "name": "general", "members": PEOPLE}]
    (folder / "general").mkdir(parents=True)
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content))
    operator = people.identify_local("operator", operator=True)
    started = time.perf_counter()
    assert run.start(operator, folder, Team(team))["new"] == len(messages)
    return time.perf_counter() - started


class Replay:
    """Gives the channel's own messages a page at a time, the latest first, and then each thread."""

    def __init__(self, messages: list[dict], team: str) -> None:
        from bot.events import Incoming, Place, Speaker, Trigger

        threads = defaultdict(list)
        for each in messages:
            thread, ts = each.get("thread_ts", ""), each["ts"]
            threads[thread].append(
                Incoming(
                    Speaker("slack", each["user"], each["user"], team),
                    Place("slack", team, "C1", thread, "general"),
                    each["text"],
                    f"C1:{ts}",
                    datetime.fromtimestamp(float(ts), UTC),
                    f"https://acme.slack.com/archives/C1/p{ts.replace('.', '')}",
                    Trigger.OVERHEARD,
                )
            )
        flat = threads.pop("", [])
        self.pages = [flat[max(end - PAGE, 0) : end] for end in range(len(flat), 0, -PAGE)]
        self.pages += reversed(threads.values())

    def read_page(self, place, since, cursor):
        from bot.access.history import Page

        number = int(cursor or 0) + 1
        return Page(self.pages[number - 1], str(number) if number < len(self.pages) else "")


def time_backfill(messages: list[dict], team: str) -> float:
    from bot.access import channels, people, platforms
    from bot.actions.backfill import control, job
    from bot.core.queue import Slice
    from bot.events import Place
    from bot.jobs.runner import SLICE_SECONDS

    platforms.set_history("slack", Replay(messages, team))
    channel = channels.register(Place("slack", team, "C1", name="general"))
    control.set_listening(channel, True)
    started = time.perf_counter()
    control.start(channel, people.identify_local("operator"), None)
    while job.advance(Slice(channel.space, SLICE_SECONDS)).again:
        pass
    seconds = time.perf_counter() - started
    assert control.get(channel).added == len(messages)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--messages", type=int, default=50_000)
    parser.add_argument("--runs", type=int, default=3)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(ROSEMARY_HOME=f"{folder}/home", ROSEMARY_EMBEDDINGS="off")
        startup.start()
        for percent in (0, 50):
            messages = generate(given.messages, percent / 100)
            imports, backfills = [], []
            for run in range(given.runs):
                team = f"T{percent}X{run}"
                imports.append(time_import(messages, f"{team}I", Path(folder, team)))
                backfills.append(time_backfill(messages, f"{team}B"))
            imported, backfilled = statistics.median(imports), statistics.median(backfills)
            print(
                f"{len(messages):,} messages, {percent}% in threads: import {imported:.1f} s, "
                f"backfill {backfilled:.1f} s, ratio {backfilled / imported:.2f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
