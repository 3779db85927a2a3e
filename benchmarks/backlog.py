"""Embedding a backlog, beside a bare ONNX loop: python -m benchmarks.backlog [COMMAND ...]

Each COMMAND is the `rosemary` of some checkout, the oldest first, and by default this one's. The
bare loop sorts the texts by length, pads each batch and stores nothing. The figures are messages a
second, by the clock and by CPU time.
"""

import argparse
import json
import os
import random
import shutil
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks import conversations, irc
from benchmarks.running import scenery
from config.environment import NO_TELEMETRY
from memory.formats.layout import Space
from memory.index.catalog import Catalog
from memory.index.embeddings import local_model
from memory.index.embeddings.embedder import DEFAULT_MODEL, Embedder
from memory.spaces import transcripts
from memory.spaces.transcripts import Message
from tests.support.api import Api
from tests.support.harness import COMMAND, Rosemary, wait_until

SETS = {
    "labelled": conversations.load_labelled,
    "locomo": conversations.load_locomo,
    "irc": lambda: [irc.load()],
}
CHANNELS = 4
BATCHES = (8, 32)


def load_bare_loop():
    """Return a function that embeds texts in batches of a given size, on every core."""
    os.environ.update(NO_TELEMETRY)
    import onnxruntime
    import tokenizers
    from huggingface_hub import hf_hub_download

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = len(os.sched_getaffinity(0))
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # For a fair CPU time.
    weights = hf_hub_download(DEFAULT_MODEL, local_model.WEIGHTS[0])
    session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
    settings = tokenizers.Tokenizer.from_file(hf_hub_download(DEFAULT_MODEL, "tokenizer.json"))
    settings.padding, settings.truncation = None, tokenizers.Truncation(local_model.MAX_TOKENS)
    tokenizer = settings.compile()

    def embed(texts, size):
        pieces = [list(tokenizer.encode(text).ids) for text in texts]
        order, vectors = sorted(range(len(texts)), key=lambda at: len(pieces[at])), {}
        for start in range(0, len(order), size):
            batch = order[start : start + size]
            ids = np.zeros((len(batch), len(pieces[batch[-1]])), np.int64)
            for row, at in zip(ids, batch, strict=True):
                row[: len(pieces[at])] = pieces[at]
            mask = np.sign(ids)
            inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids}
            sums = (mask[:, None].astype(np.float32) @ session.run(None, inputs)[0])[:, 0]
            vectors.update(zip(batch, sums / np.linalg.norm(sums, axis=1)[:, None], strict=True))
        return np.array([vectors[at] for at in range(len(texts))])

    return embed


def fill(home, texts, command):
    """Store the texts in a team's channels, and do all their upkeep but the embedding."""
    catalog, now = Catalog(home, None), datetime.now(UTC)
    for number, start in enumerate(range(0, len(texts), 100)):
        at = now - timedelta(days=1 + number)
        messages = [Message(text, author="Ann", at=at) for text in texts[start : start + 100]]
        space = Space.channel("team", f"c{number % CHANNELS}")
        transcripts.add(catalog, space, f"s{number:04}", messages)
    Rosemary(home, migrated=False, command=[command]).run("upkeep")


def copy_home(filled, command):
    home = filled.with_name("copy")
    shutil.rmtree(home, ignore_errors=True)
    shutil.copytree(filled, home)
    rosemary = Rosemary(home, {"ROSEMARY_RATE_LIMIT": 0}, command=[command])
    rosemary.run("reindex")  # It also queues the job.
    rosemary.env["ROSEMARY_EMBEDDINGS"] = None
    return rosemary


def read_clocks(processes=()):
    """Return the time, and the CPU time of this process, its ended children and the processes."""
    others = sum(sum(process.cpu_times()[:2]) for process in processes)
    return np.array([time.monotonic(), sum(os.times()[:4]) + others])


def time_call(function, *arguments):
    started = read_clocks()
    function(*arguments)
    return read_clocks() - started


def measure_vectors(home):
    return sum(path.stat().st_size for path in home.glob("cache/teams/*/*.vectors"))


def time_upkeep(rosemary):
    """Return the times of `upkeep`, less those of a second run, which has nothing to embed."""
    return time_call(rosemary.run, "upkeep") - time_call(rosemary.run, "upkeep")


def time_serve(rosemary, size):
    """Return the times from when the jobs are ready until the vectors have reached that size."""
    server = rosemary.serve(role="worker").start()
    try:
        server.wait_for("Jobs: ready")
        family = server.descendants()
        started = read_clocks(family)
        wait_until(lambda: measure_vectors(rosemary.home) >= size or time.sleep(0.1), 3600)
        return read_clocks(family) - started
    finally:
        server.stop()


def time_turns(rosemary, size):
    """Return the median milliseconds of a turn with no model, during the backlog and after it."""
    token = rosemary.run("token", "ada").stdout.strip()
    server, dice = rosemary.serve().start(), random.Random(1)

    def take_turn():
        time.sleep(0.2)
        return 1000 * time_call(Api(server, token).say, scenery.make_remark(dice))[0]

    try:
        server.wait_for("Search: ready")
        during = []
        while measure_vectors(rosemary.home) < size:
            during.append(take_turn())
        after = [take_turn() for _ in during]
        return {"turn_ms_during": round(median(during)), "turn_ms_after": round(median(after))}
    finally:
        server.stop()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commands", nargs="*", default=[COMMAND], metavar="COMMAND")
    parser.add_argument("--set", choices=SETS, default="labelled")
    parser.add_argument("--messages", type=int, default=2500)
    parser.add_argument("--runs", type=int, default=1)
    given = parser.parse_args()
    texts = sorted({said.text for talk in SETS[given.set]() for said in talk.messages})
    texts = random.Random(1).sample(texts, min(given.messages, len(texts)))
    bare = load_bare_loop()

    def report(what, times):
        by_clock, by_cpu = (round(len(texts) / seconds) for seconds in times)
        print(json.dumps({"what": what, "by_clock": by_clock, "by_cpu": by_cpu}), flush=True)

    alone = np.array([each.vector for each in Embedder().embed(texts[:256])])
    cosines = (alone * bare(texts[:256], BATCHES[-1])).sum(axis=1)
    print(f"{len(texts):,} messages of {np.mean([len(t.split()) for t in texts]):.0f} words")
    print(f"Batched and lone vectors' cosine: mean {cosines.mean():.3f}, least {cosines.min():.3f}")
    with tempfile.TemporaryDirectory() as folder:
        fill(filled := Path(folder, "home"), texts, given.commands[0])
        for _ in range(given.runs):
            for size in BATCHES:
                report(f"bare loop, batches of {size}", time_call(bare, texts, size))
            for command in given.commands:
                rosemary = copy_home(filled, command)
                report(f"{command} upkeep", time_upkeep(rosemary))
                size = measure_vectors(rosemary.home)
                report(f"{command} worker", time_serve(copy_home(filled, command), size))
                print(json.dumps(time_turns(copy_home(filled, command), size)), flush=True)


if __name__ == "__main__":
    main()
