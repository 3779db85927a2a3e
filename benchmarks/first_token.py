"""Time llama.cpp's first token over a ten-turn chat: python -m benchmarks.first_token SERVER MODEL

The chat goes through `rosemary chat`. Each request is passed to llama.cpp for one token, and is
then answered from a script, so that every version of Rosemary has the same conversation.
"""

import argparse
import json
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from itertools import chain, pairwise, takewhile
from pathlib import Path
from statistics import fmean

import httpx2
import psutil

from benchmarks import conversations
from tests.support.exports import chatgpt
from tests.support.harness import COMMAND, Rosemary, free_port, wait_until
from tests.support.standins.model import ModelStandIn

TURNS = 10
SECONDS_A_TURN = 60  # As people chat. The prompt tells the time, so a faster chat repeats more.


class Llama:
    def __init__(self, client, process):
        self.client, self.process = client, process
        self.previous = []

    def post(self, path, body):
        return self.client.post(path, json=body).raise_for_status().json()

    def is_ready(self):
        with suppress(httpx2.TransportError):
            return self.client.get("/health").is_success
        return False

    def time_request(self, body):
        """Return the prompt's tokens, those evaluated, and the seconds of clock and of CPU."""
        began, cpu = time.perf_counter(), sum(self.process.cpu_times()[:2])
        request = {"messages": body["messages"], "tools": body.get("tools", []), "max_tokens": 1}
        answer = self.post("/v1/chat/completions", request)
        seconds = time.perf_counter() - began, sum(self.process.cpu_times()[:2]) - cpu
        return answer["usage"]["prompt_tokens"], answer["timings"]["prompt_n"], *seconds

    def count_request(self, body):
        """Return the prompt's tokens, and those that follow what it shares with the last one."""
        prompt = self.post("/apply-template", body)["prompt"]
        tokens = self.post("/tokenize", {"content": prompt})["tokens"]
        pairs, self.previous = zip(self.previous, tokens, strict=False), tokens
        shared = list(takewhile(lambda pair: pair[0] == pair[1], pairs))
        return len(tokens), len(tokens) - len(shared)


@contextmanager
def start_llama(program, weights, threads):
    port = free_port()
    command = [program, "-m", weights, "--host", "127.0.0.1", "--port", str(port)]
    command += ["--ctx-size", "4096", "--parallel", "1", "--threads", str(threads)]
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        address = f"http://127.0.0.1:{port}"
        with httpx2.Client(base_url=address, timeout=None, trust_env=False) as client:
            llama = Llama(client, process)
            wait_until(llama.is_ready)
            yield llama
    finally:
        process.kill()
        process.wait()


def read_script(earlier):
    """Return the messages of so many earlier exchanges, and the chat's questions and replies."""
    talk = next(
        each for each in conversations.load_labelled() if each.name == "assistant-food-truck"
    )
    exchanges = [
        (asked.text, reply.text)
        for asked, reply in pairwise(talk.messages)
        if (asked.role, reply.role) == ("user", "assistant")
    ]
    return list(chain.from_iterable(exchanges[:earlier])), exchanges[-TURNS:]


def run_chat(program, earlier, measure):
    """Return what `measure` makes of each request."""
    remembered, chat = read_script(earlier)
    rows = []

    def reply(body):
        began = time.monotonic()
        rows.append(measure(body))
        print(len(rows), *(round(value, 1) for value in rows[-1]), sep="\t", flush=True)
        if len(rows) < TURNS:
            time.sleep(max(began + SECONDS_A_TURN - time.monotonic(), 0))
        return chat[len(rows) - 1][1]

    with tempfile.TemporaryDirectory() as folder, ModelStandIn(reply, upkeep_apart=True) as model:
        env = model.env | {"ROSEMARY_MODEL_TIMEOUT": "3600"}
        rosemary = Rosemary(Path(folder) / "home", env, migrated=False, command=[program])
        export = Path(folder) / "conversations.json"
        export.write_text(json.dumps([chatgpt("earlier", *remembered)]))
        rosemary.run("import", export, "--user", "operator")
        subprocess.run(
            [program, "chat"],
            input="".join(f"{question}\n" for question, _ in chat).encode(),
            env=rosemary.environment(),
            cwd=rosemary.cwd,
            stdout=subprocess.DEVNULL,
            check=True,
        )
    return rows


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("server", help="the path of llama-server")
    parser.add_argument("model", help="the path of a GGUF file")
    parser.add_argument("--rosemary", default=COMMAND, help="another installation's command")
    parser.add_argument("--earlier", type=int, default=3, help="exchanges in memory")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--count", action="store_true", help="count tokens, and evaluate none")
    given = parser.parse_args()
    print("Turn", "Tokens", "New", *([] if given.count else ["Clock", "CPU"]), sep="\t")
    with start_llama(given.server, given.model, given.threads) as llama:
        measure = llama.count_request if given.count else llama.time_request
        rows = run_chat(given.rosemary, given.earlier, measure)
    print("Mean", *(f"{fmean(column):.1f}" for column in zip(*rows, strict=True)), sep="\t")


if __name__ == "__main__":
    main()
