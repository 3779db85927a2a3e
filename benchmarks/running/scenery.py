"""The scripted talk in the benchmarks of a running Rosemary: what people and the model say."""

import json

THINGS = ["boat", "bicycle", "piano", "garden", "telescope", "kiln", "camera", "loom", "canoe"]
TOWNS = ["Porto", "Leeds", "Tromso", "Utrecht", "Graz", "Lyon", "Turku", "Cork", "Brno"]
ANSWER = "Here is a reply of an ordinary length, which says a little about what you asked. " * 3


def make_remark(dice):
    thing, town = dice.choice(THINGS), dice.choice(TOWNS)
    if dice.random() < 0.4:
        return f"What did I tell you about the {thing}, and was that before I went to {town}?"
    return f"I keep a {thing} in {town}. It cost {dice.randrange(50, 900)} euros a few years ago."


def reply(body):
    """Answer as the model: each message is a fact, and "From now on…" is an entry of the record."""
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
