"""The speed of searching and storing: python -m benchmarks.speed

Everything that is compared takes turns on each question, and times are medians of CPU time.
"""

import argparse
import multiprocessing
import random
import re
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks import conversations, large, peers, stores
from benchmarks.large import Pool, Shape
from memory.formats.items import make_id
from memory.formats.layout import Space
from memory.index.catalog import Catalog
from memory.index.embeddings.embedder import Embedder
from memory.search import ranking
from memory.search.query import Query
from memory.spaces import sessions, transcripts
from memory.spaces.transcripts import Message

TINY, SMALL, MEDIUM, LARGE, HUGE = (Shape(10**power) for power in range(2, 7))
TEAM, ONE_SESSION = Shape(LARGE.size, channels=200), Shape(LARGE.size, one_session=True)
EMBEDDING = "Embedding the question"

Timer = Callable[[str], float]


def make_timer(action: Callable[[str], object]) -> Timer:
    def time_action(text: str) -> float:
        started = time.thread_time()  # Leaves out the thread that looks for hand edits.
        action(text)
        return time.thread_time() - started

    return time_action


def make_search_timer(catalog: Catalog, shape: Shape) -> Timer:
    spaces = shape.spaces
    return make_timer(lambda text: ranking.search(catalog, spaces, Query(text)))


def make_store_timer(catalog: Catalog, shape: Shape) -> Timer:
    space, session = shape.spaces[0], shape.get_session(shape.size - 1)

    def add(text: str) -> None:
        assert sessions.exists(catalog, space, session)
        transcripts.add(catalog, space, session, [Message(text, source_id=make_id())])

    return make_timer(add)


def compare(title: str, timers: Mapping[str, Timer], texts: Sequence[str]) -> None:
    """Print each median, and its ratio to the first."""
    times = np.array([[timer(text) for timer in timers.values()] for text in texts])[2:] * 1000
    print(f"\n{title}")
    for name, column in zip(timers, times.T, strict=True):
        middle, slow = np.percentile(column, [50, 95])
        ratio = middle / median(times[:, 0])
        print(f"  {name:44} {middle:8.2f} ms  p95 {slow:8.2f}  {ratio:7.2f}x", flush=True)


def measure_peak_megabytes(home: Path, shape: Shape, questions: Sequence[str]) -> int:
    """Search, and return this process's peak memory with its mapped files. Use a new process."""
    search = make_search_timer(Catalog(home, Embedder()), shape)
    for question in questions:
        search(question)
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) // 1024


def report_many_spaces(home: Path, count: int, limit: int = 16 * 2**20) -> None:
    catalog, most = Catalog(home, None, limit), 0
    for number in range(count):
        space = Space.person(f"p{number}")
        transcripts.add(catalog, space, "s", [Message(f"Locker {number}", source_id="1")])
        assert ranking.search(catalog, [space], Query("locker"))
        most = max(most, catalog.indexes.bytes + catalog.files.cache.bytes)
    print(f"\n{count:,} spaces: the caches held at most {most / limit:.0%} of their limit")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--locomo", type=Path, default=conversations.LOCOMO)
    parser.add_argument("--peers", type=Path, help="a Python that has Chroma, mem0 or both")
    parser.add_argument("--million", action="store_true", help="also 1M messages: 3 GB of disk")
    parser.add_argument("--spaces", type=int, default=10_000)
    parser.add_argument("--keep", type=Path, help="a folder that keeps the stores for another run")
    options = parser.parse_args()
    found = options.locomo.exists()
    talks = conversations.load_locomo(options.locomo) if found else conversations.load_labelled()
    questions = [question.text for talk in talks for question in talk.questions]
    questions = random.Random(0).sample(questions, 200)
    said = [message for talk in talks for message in talk.messages]
    get_pool = cache(lambda: Pool(said, stores.Remembering().embed([each.text for each in said])))
    embedder = Embedder()
    embedder.prepare()
    with ExitStack() as stack:
        folder = options.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        shapes = [TINY, SMALL, MEDIUM, LARGE, TEAM, ONE_SESSION, *[HUGE] * options.million]
        homes = {shape: large.build(folder, shape, get_pool) for shape in shapes}
        catalogs = {shape: Catalog(home, embedder) for shape, home in homes.items()}
        searches = {
            f"Rosemary, {s}": make_search_timer(catalog, s) for s, catalog in catalogs.items()
        }

        def start_peer(system: str, shape: Shape) -> dict[str, Timer]:
            if system not in peers.list_installed(options.peers):
                return {}
            numbers = range(shape.size)
            vectors = np.concatenate(
                [get_pool().make_vectors(part) for part in large.split_into_chunks(shape.size)]
            )
            data = [str(n) for n in numbers], [get_pool().make_text(n) for n in numbers], vectors
            search = stack.enter_context(peers.start(options.peers, system, *data))
            return {f"{system}, {shape}": lambda text: search(text)[1]}

        chroma, mem0 = (
            start_peer("chroma", MEDIUM) | start_peer("chroma", LARGE),
            start_peer("mem0", MEDIUM),
        )
        compare(
            "Search", {EMBEDDING: make_timer(embedder.embed_query)} | searches | chroma, questions
        )
        if mem0:
            ours = make_search_timer(catalogs[MEDIUM], MEDIUM)
            compare("Beside mem0", {f"Rosemary, {MEDIUM}": ours} | mem0, questions[:22])

        def time_cold_search(text: str) -> float:
            return make_search_timer(Catalog(homes[LARGE], embedder), LARGE)(text)

        warm = make_search_timer(catalogs[LARGE], LARGE)
        compare(
            f"Opening {LARGE}",
            {"Warm search": warm, "Open and search": time_cold_search},
            questions[:12],
        )
        writing: dict[str, Timer] = {}
        for shape in (SMALL, LARGE, ONE_SESSION):
            writing[f"Store at {shape}"] = make_store_timer(catalogs[shape], shape)
            writing[f"  the next search at {shape}"] = searches[f"Rosemary, {shape}"]
        compare("Storing", writing, questions)
        with multiprocessing.get_context("spawn").Pool(1) as process:
            peak = process.apply(measure_peak_megabytes, (homes[shapes[-1]], shapes[-1], questions))
        print(f"\nPeak memory at {shapes[-1]}: {peak} MB")
        if options.spaces:
            report_many_spaces(folder / "many", options.spaces)


if __name__ == "__main__":
    main()
