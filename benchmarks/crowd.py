"""Many people chatting at once with a model that answers instantly: python -m benchmarks.crowd"""

import argparse
import asyncio
import multiprocessing
import os
import re
import tempfile
import time
from collections.abc import Sequence
from multiprocessing.connection import Connection

import numpy as np

from benchmarks import conversations, stores
from bot.events import LOCAL, Incoming, Place, Reply, Speaker
from memory.spaces import transcripts
from memory.upkeep import embedding
from tests.support.standins.model import ModelStandIn

HISTORY = 100  # Messages that each person starts with.


def serve_model(pipe: Connection, words: int) -> None:
    """Answer in so many words. Run it in a process of its own, to take none of the bot's time."""
    arrivals = {}
    said = " ".join(each.text for each in conversations.load_labelled()[0].messages).split()
    answer = " ".join(said[:words]) if words > 1 else "Noted."

    def reply(request: dict) -> str:
        arrivals[re.findall(r"#\S+", request["messages"][-1]["content"])[-1]] = time.time()
        return answer

    with ModelStandIn(reply) as model:
        pipe.send(model.env)
        pipe.recv()
        pipe.send(arrivals)


class Outlet:
    async def draft(self, text: str) -> None:
        pass

    async def show_progress(self, text: str) -> None:
        pass

    async def send(self, reply: Reply) -> Sequence[str]:
        if reply.problem:
            raise SystemExit(f"A turn failed: {reply.text}")
        return []


def prepare(speakers: Sequence[Speaker]) -> None:
    from bot.access import audience, people
    from bot.core import services

    catalog = services.get_catalog()
    live, catalog.embedder = catalog.embedder, stores.Remembering()
    said = conversations.load_labelled()[0].messages[:HISTORY]
    history = [transcripts.Message(each.text, each.role, at=each.at) for each in said]
    for speaker in speakers:
        space = audience.get_private_reach(people.identify(speaker)).home[0]
        transcripts.add(catalog, space, "history", history)
        embedding.embed_pending(catalog, space)
    catalog.embedder = live


async def chat(speakers: Sequence[Speaker], turns: int, label: str) -> dict[str, float]:
    """Each sends a new message as soon as the last is answered. Returns when each was sent."""
    from bot.chat import dispatch

    questions, sent = conversations.load_labelled()[0].questions, {}

    async def person(number: int, speaker: Speaker) -> None:
        for turn in range(turns):
            mark = f"#{label}-{number}-{turn}"
            text = f"{questions[(number + turn) % len(questions)].text} {mark}"
            sent[mark] = time.time()
            await dispatch.handle_message(Incoming(speaker, Place(LOCAL), text, mark), Outlet())

    await asyncio.gather(*(person(*each) for each in enumerate(speakers)))
    return sent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=200)
    parser.add_argument("--turns", type=int, default=3)
    parser.add_argument("--words", type=int, default=1, help="in each of the model's answers")
    options = parser.parse_args()
    pipe, far_end = multiprocessing.Pipe()
    multiprocessing.Process(target=serve_model, args=[far_end, options.words], daemon=True).start()
    with tempfile.TemporaryDirectory() as home:
        os.environ |= pipe.recv() | {"ROSEMARY_HOME": home, "ROSEMARY_RATE_LIMIT": "0"}
        # Set though empty, so that a .env file can't point this at real data.
        os.environ |= dict.fromkeys(
            ("DATABASE_URL", "REDIS_URL", "ROSEMARY_STORAGE", "ROSEMARY_EMBEDDINGS"), ""
        )
        from config import startup

        startup.start()
        speakers = [Speaker(LOCAL, f"p{n}", f"Person {n}") for n in range(options.people)]
        prepare(speakers)
        asyncio.run(chat(speakers[:1], 2, "warm"))
        runs = []
        for crowd, turns in ((speakers[:1], 20), (speakers, options.turns)):
            started, used = time.perf_counter(), time.process_time()
            sent = asyncio.run(chat(crowd, turns, str(len(runs))))
            runs.append((crowd, sent, time.perf_counter() - started, time.process_time() - used))
    pipe.send("done")
    arrivals = pipe.recv()
    for crowd, sent, seconds, used in runs:
        middle, slow = np.percentile([arrivals[mark] - sent[mark] for mark in sent], [50, 95])
        print(
            f"{len(crowd):4} at once: {len(sent) / seconds:.0f} turns a second, "
            f"{1000 * used / len(sent):.0f} ms of CPU a turn, "
            f"event to model {1000 * middle:.0f} ms (p95 {1000 * slow:.0f})"
        )


if __name__ == "__main__":
    main()
