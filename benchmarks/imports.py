"""Time and memory of `rosemary import` on generated ChatGPT exports.

python benchmarks/imports.py --messages 100000
python benchmarks/imports.py --megabytes 250 --megabytes 500 --megabytes 1000
"""

import argparse
import json
import os
import random
import subprocess
import sys
import sysconfig
import tempfile
import time
import uuid
from itertools import accumulate
from pathlib import Path

COMMAND = str(Path(sysconfig.get_path("scripts")) / "rosemary")
VOCABULARY = 50_000
NEEDLE = "zyzzyva"
JSON_LOAD_UP_TO = 400 * 10**6  # Past this it needs gigabytes.


class Writer:
    """Words follow Zipf's law, and each message has the fields of a real export's."""

    def __init__(self, words: tuple[int, int]) -> None:
        self.rng, self.lengths = random.Random(0), words
        syllables = [a + b for a in "bcdfghklmnprstvw" for b in "aeiou"]
        sizes = (1 + (rank > 30) + (rank > 1000) + (rank > 10_000) for rank in range(VOCABULARY))
        self.words = ["".join(self.rng.choices(syllables, k=size)) + "n" for size in sizes]
        self.weights = list(accumulate(1 / (rank + 2.7) for rank in range(VOCABULARY)))

    def make_id(self) -> str:
        return str(uuid.UUID(int=self.rng.getrandbits(128)))

    def make_text(self, mean: int) -> str:
        count = self.rng.randint(mean // 2, mean * 3 // 2)
        words = self.rng.choices(self.words, cum_weights=self.weights, k=count)
        return " ".join(" ".join(words[n : n + 14]).capitalize() + "." for n in range(0, count, 14))

    def make_conversation(self, at: float, turns: int) -> dict:
        ids = [self.make_id() for _ in range(turns + 1)]
        mapping = {ids[0]: {"id": ids[0], "message": None, "parent": None, "children": ids[1:2]}}
        for turn, id in enumerate(ids[1:]):
            metadata = {"request_id": id[:20], "timestamp_": "absolute", "message_type": None}
            if turn % 2:
                metadata |= {"finish_details": {"type": "stop", "stop_tokens": [200002]}}
                metadata |= {"citations": [], "model_slug": "gpt-4o", "parent_id": ids[turn]}
            message = {
                "id": id,
                "author": {"role": ("user", "assistant")[turn % 2], "name": None, "metadata": {}},
                "create_time": at + 30.123 * turn,
                "update_time": None,
                "content": {
                    "content_type": "text",
                    "parts": [self.make_text(self.lengths[turn % 2])],
                },
                "status": "finished_successfully",
                "end_turn": bool(turn % 2) or None,
                "weight": 1.0,
                "metadata": metadata,
                "recipient": "all",
                "channel": None,
            }
            children = ids[turn + 2 : turn + 3]
            mapping[id] = {"id": id, "message": message, "parent": ids[turn], "children": children}
        fields = {"title": self.make_text(4), "create_time": at, "current_node": ids[-1]}
        return {**fields, "mapping": mapping, "conversation_id": self.make_id()}


def generate(path: Path, words: tuple[int, int], messages: float, size: float) -> None:
    writer, count = Writer(words), 0
    with path.open("w") as file:
        while True:
            turns = 2 * writer.rng.randint(1, 19)
            conversation = writer.make_conversation(1.7e9 + 60 * count, turns)
            count += turns
            if last := count >= messages or file.tell() >= size:
                final = conversation["mapping"][conversation["current_node"]]
                final["message"]["content"]["parts"].append(NEEDLE)
            file.write(("," if count > turns else "[") + json.dumps(conversation) + "]" * last)
            if last:
                return


def measure_command(command: list[str], env: dict[str, str]) -> tuple[str, float, float, float]:
    """Run a command. Return its output, seconds of clock and of CPU, and peak resident MB."""
    started = time.perf_counter()
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 10**6
    return output, time.perf_counter() - started, usage.ru_utime + usage.ru_stime, peak


def run(words: tuple[int, int], messages: float, size: float) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "conversations.json")
        generate(path, words, messages, size)
        env = {"PATH": os.environ["PATH"], "ROSEMARY_HOME": f"{folder}/home"}
        env["ROSEMARY_EMBEDDINGS"] = "off"
        search = [COMMAND, "search", NEEDLE, "--user", "ada"]
        measure_command(search, env)  # Creates the home.
        output, seconds, cpu, peak = measure_command(
            [COMMAND, "import", str(path), "--user", "ada", "--json"], env
        )
        found, searching, _, _ = measure_command([*search, "--json"], env)
        assert NEEDLE in found
        line = (
            f"{path.stat().st_size / 10**6:,.0f} MB, {json.loads(output)['new']:,} messages: "
            f"{seconds:.1f} s ({cpu:.1f} s of CPU), peak {peak:.0f} MB, "
            f"first `rosemary search` {searching:.1f} s"
        )
        if path.stat().st_size < JSON_LOAD_UP_TO:
            timing = "t = time.perf_counter(); kept = json.load(open(sys.argv[1]))"
            code = f"import json, sys, time; {timing}; print(time.perf_counter() - t)"
            loads = [
                measure_command([sys.executable, "-c", code, str(path)], env) for _ in range(3)
            ]
            load = sorted(float(output) for output, *_ in loads)[1]
            line += f", json.load {load:.2f} s, ratio {seconds / load:.1f}"
        print(line, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--messages", type=int, action="append", default=[])
    parser.add_argument("--megabytes", type=int, action="append", default=[])
    parser.add_argument(
        "--words", type=int, nargs=2, default=(25, 175), help="Mean lengths: questions, answers."
    )
    given = parser.parse_args()
    for count in given.messages or ([] if given.megabytes else [100_000]):
        run(given.words, count, float("inf"))
    for megabytes in given.megabytes:
        run(given.words, float("inf"), megabytes * 10**6)


if __name__ == "__main__":
    main()
