"""How the cost of deleting and of remembering grows: python -m benchmarks.forgetting"""

import argparse
import multiprocessing
import shutil
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import cycle
from multiprocessing.synchronize import Event
from pathlib import Path
from statistics import median

from benchmarks import conversations, installation
from memory import Space, Store
from memory.documents import library
from memory.documents.splitting import Part
from memory.formats import layout, records
from memory.formats.items import Item, make_id
from memory.index.catalog import Catalog
from memory.kinds import ItemKind, Role
from memory.search import ranking
from memory.search.query import Query
from memory.spaces import replies
from memory.upkeep import compaction, erasure, forgetting

ANN = Space.person("ann")
GENERAL, OTHER = Space.channel("acme", "general"), Space.channel("acme", "other")
DOCUMENT = library.Document(GENERAL, "handbook", "handbook.txt")
START = datetime(2024, 1, 1, tzinfo=UTC)
PER_FILE = 100
SHOWN = 8


def make_texts() -> Iterator[str]:
    said = [each.text[:300] for talk in conversations.load_labelled() for each in talk.messages]
    return (f"{text} ref{number}" for number, text in enumerate(cycle(said)))


def make_reply(asked: Item, shown: list[Item], text: str, *, attributed: bool) -> Item:
    """Return a reply that used the first item shown. Unless attributed, it cites them all."""
    sources = shown[:1] if attributed else shown
    details = replies.make_details(asked.space, shown, sources, ()) if attributed else {}
    return replace(
        asked,
        id=make_id(),
        text=text,
        author="Rosemary",
        speaker="",
        role=Role.ASSISTANT,
        sources=tuple(item.citation for item in sources),
        details={"answers": asked.id, **details},
    )


def write_session(catalog: Catalog, space: Space, count: int, speakers: list[str]) -> None:
    """Write a summarised session in which every second message is a reply to the one before."""
    texts, turns, shown = make_texts(), [], deque[Item](maxlen=SHOWN)
    for number, speaker in zip(range(count // 2), cycle(speakers)):
        at, text = START + timedelta(minutes=number), next(texts)
        asked = Item(make_id(), ItemKind.MESSAGE, space, text, speaker, at, speaker=speaker)
        reply = make_reply(asked, list(shown), f"Noted: {text}", attributed=number % 10 != 1)
        shown.append(asked)
        turns += [records.write(asked), records.write(reply)]
    for number, first in enumerate(range(0, len(turns), PER_FILE), 1):
        key = layout.get_segment_key(space, "talk", number)
        catalog.files.write(key, "".join(turns[first : first + PER_FILE]), None)
    compaction.compact(catalog, space, None)


def build(home: Path, case: str, count: int) -> None:
    catalog = Catalog(home, None)
    write_session(catalog, OTHER, 200, ["bob"])
    if case == "document":
        texts = make_texts()
        parts = [Part(next(texts), f"page {number}") for number in range(count)]
        library.store(catalog, DOCUMENT, parts, {"summary": "The handbook."})
    elif case == "session":
        write_session(catalog, GENERAL, count, ["ann", "bob"])
    else:
        write_session(catalog, GENERAL, count // 2, ["ann", "bob"])
        write_session(catalog, ANN, count // 2, ["ann"])
    for space in (GENERAL, ANN):
        forgetting.purge(catalog, space)


def delete(catalog: Catalog, case: str) -> None:
    """Delete, and purge the caches."""
    if case == "document":
        library.forget(catalog, DOCUMENT)
    elif case == "session":
        forgetting.forget_session(catalog, GENERAL, "talk")
    else:
        erasure.erase(catalog, ANN)
    forgetting.finish(catalog, GENERAL)


@contextmanager
def open_copy(built: Path) -> Iterator[Catalog]:
    with tempfile.TemporaryDirectory() as home:
        shutil.copytree(built, home, dirs_exist_ok=True)
        catalog = Catalog(Path(home), None)
        for space in (GENERAL, ANN):
            forgetting.purge(catalog, space)  # Copied files look changed.
        yield catalog


def measure_cpu(action: Callable[..., object], *arguments: object) -> float:
    started = time.process_time()
    action(*arguments)
    return time.process_time() - started


def search_until(catalog: Catalog, ready: Event, stop: Event) -> float:
    """Search the team twenty times a second, and return the seconds of the slowest search."""
    ranking.search(catalog, [OTHER], Query("dinner plans"))
    ready.set()
    slowest = 0.0
    while not stop.wait(0.05):
        started = time.perf_counter()
        ranking.search(catalog, [OTHER], Query("dinner plans"))
        slowest = max(slowest, time.perf_counter() - started)
    return slowest


def measure_waits(catalog: Catalog, case: str) -> list[float]:
    """Return the slowest search during a deletion: in another thread, and in another process."""
    slowest, stop = multiprocessing.Array("d", 2), multiprocessing.Event()
    ready = [multiprocessing.Event(), multiprocessing.Event()]

    def search(number: int, searched: Catalog) -> None:
        slowest[number] = search_until(searched, ready[number], stop)

    elsewhere = Catalog(catalog.cache.parent, None)
    process = multiprocessing.get_context("fork").Process(target=search, args=[1, elsewhere])
    thread = threading.Thread(target=search, args=[0, catalog])
    process.start()
    thread.start()
    try:
        for each in ready:
            each.wait(60)
        delete(catalog, case)
    finally:
        stop.set()
        thread.join()
        process.join()
    return list(slowest)


def report_deletion(case: str, sizes: list[int], runs: int) -> None:
    for size in sizes:
        with tempfile.TemporaryDirectory() as built:
            build(Path(built), case, size)
            seconds = []
            for _ in range(runs):
                with open_copy(Path(built)) as catalog:
                    seconds.append(measure_cpu(delete, catalog, case))
            with open_copy(Path(built)) as catalog:
                thread, process = measure_waits(catalog, case)
        print(
            f"{case:8} {size:6,}: {median(seconds):.2f} s of CPU. Slowest search meanwhile: "
            f"{1000 * thread:.0f} ms in a thread, {1000 * process:.0f} ms in a process",
            flush=True,
        )


def report_remembering(name: str, remember: Callable[[str], object]) -> None:
    """Print the mean cost of the 200 facts up to the 500th, and of those up to the 5,000th."""
    texts = make_texts()
    seconds = [measure_cpu(remember, next(texts)) for _ in range(5000)]
    few, many = (1000 * sum(seconds[end - 200 : end]) / 200 for end in (500, 5000))
    print(f"{name}: {few:.2f} ms of CPU at 500 facts, {many:.2f} at 5,000 ({many / few:.1f} times)")


def report_facts() -> None:
    with tempfile.TemporaryDirectory() as home:
        store = Store(Path(home, "store"), embeddings=None)
        report_remembering("Store.remember", lambda text: store.remember(ANN, text))
        installation.start(home)
        from bot.access import people  # Django must have started.
        from bot.actions import facts

        ann = people.identify_local("Ann")
        report_remembering("The bot's remember", lambda text: facts.remember(ann, text))


def main() -> None:
    cases = ["session", "document", "person", "remember"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=cases, default=cases)
    parser.add_argument("--sizes", nargs="+", type=int, default=[1000, 10_000])
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    for case in options.cases:
        if case == "remember":
            report_facts()
        else:
            report_deletion(case, options.sizes, options.runs)


if __name__ == "__main__":
    main()
