"""What the benchmarks of a running Rosemary share: things to say, a model, and readings."""

import json
from collections import Counter
from contextlib import suppress

import psutil
from prometheus_client.parser import text_string_to_metric_families

THINGS = ["boat", "bicycle", "piano", "garden", "telescope", "kiln", "camera", "loom", "canoe"]
TOWNS = ["Porto", "Leeds", "Tromso", "Utrecht", "Graz", "Lyon", "Turku", "Cork", "Brno"]
ANSWER = "Here is a reply of an ordinary length, which says a little about what you asked. " * 3


def remark(dice):
    thing, town = dice.choice(THINGS), dice.choice(TOWNS)
    if dice.random() < 0.4:
        return f"What did I tell you about the {thing}, and was that before I went to {town}?"
    return f"I keep a {thing} in {town}. It cost {dice.randrange(50, 900)} euros a few years ago."


def scripted(body):
    """Proposes each message as a fact, and "From now on…" as an entry. A summary is a start."""
    rules, data = body["messages"][0]["content"], body["messages"][-1]["content"]
    if rules.startswith("Find lasting facts"):
        usual = {"category": "work", "importance": 3, "action": "add", "target": 0}
        firsts = ((m["number"], m["text"].split(".")[0]) for m in json.loads(data)["messages"])
        return {"facts": [usual | {"message": n, "quote": s, "fact": s} for n, s in firsts]}
    if rules.startswith("Keep a team's record"):
        said = (m for m in json.loads(data)["messages"] if m["text"].startswith("From now on"))
        usual = {"kind": "decision", "why": "", "target": 0}
        quotes = ({"message": m["number"], "quote": m["text"]} for m in said)
        return {"facts": [usual | {"text": each["quote"], "quotes": [each]} for each in quotes]}
    if rules.startswith("Summarise"):
        return data[:400]
    return ANSWER if body.get("stream") else {"items": [], "insights": []}


def resources(process):
    """Of a process and all under it. Memory counts each shared page once."""
    used = Counter()
    for each in [process, *process.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            used["mb"] += each.memory_full_info().pss / 2**20
            used["threads"] += each.num_threads()
            used["descriptors"] += each.num_fds()
            used["cpu_seconds"] += sum(each.cpu_times()[:4])
    return used


def metrics(server, token):
    return Counter(
        {
            " ".join([sample.name.removeprefix("rosemary_"), *sample.labels.values()]): sample.value
            for family in text_string_to_metric_families(server.request("/metrics", token).text)
            for sample in family.samples
        }
    )
