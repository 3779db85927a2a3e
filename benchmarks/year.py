"""A year of daily use by one person: python -m benchmarks.year

The real pipeline and upkeep run against a scripted model, which proposes every first-person
statement as a fact, trivial or not. The figures show what the code lets grow, and say nothing of
how well a real model learns.
"""

import argparse
import json
import random
import tempfile
from datetime import UTC, datetime, timedelta

from benchmarks import installation
from memory.model import estimate_tokens
from tests.support.standins.model import ModelStandIn

MESSAGES_A_DAY = 10
CHANGING = {
    "I work at": "Acme Globex Initech Hooli Vandelay",
    "I live in": "Porto Leeds Tromso Utrecht Graz",
    "My favourite drink is": "oolong kvass cider horchata",
}
HOBBIES = [
    "kayaking",
    "chess",
    "pottery",
    "birding",
    "baking",
    "climbing",
    "origami",
    "archery",
    "sailing",
    "knitting",
    "beekeeping",
    "fencing",
    "juggling",
    "foraging",
    "calligraphy",
    "astronomy",
    "curling",
    "woodwork",
    "salsa",
    "surfing",
]
SMALL_TALK = ["Thanks", "Good morning", "That helps, cheers", "Make it shorter please"]
QUESTIONS = ["Where do I work?", "What did I say about {}?", "Any tips on {}?"]


def make_message(rng, state):
    roll = rng.random()
    if roll < 0.05:
        lead = rng.choice(list(CHANGING))
        if lead not in state or rng.random() < 0.08:
            state[lead] = rng.choice(CHANGING[lead].split())
        return f"{lead} {state[lead]}"
    if roll < 0.2:
        return f"I enjoy {rng.choice(HOBBIES)}"
    if roll < 0.25:
        return f"I bought {rng.choice(HOBBIES)} kit number {rng.randrange(1000)}"
    if roll < 0.7:
        return rng.choice(QUESTIONS).format(rng.choice(HOBBIES))
    return rng.choice(SMALL_TALK)


def reply(body):
    rules, data = body["messages"][0]["content"], body["messages"][-1]["content"]
    if body.get("stream"):
        return "Here is a reply of a usual length, with a few suggestions to try. " * 5
    if rules.startswith("Find lasting facts"):
        return {"facts": list(propose_facts(json.loads(data)))}
    return data[:600] if rules.startswith("Summarise") else {"items": [], "insights": []}


def propose_facts(data):
    for said in data["messages"]:
        if said["text"].startswith(("I ", "My ")):
            lead = next((lead for lead in CHANGING if said["text"].startswith(lead)), None)
            rivals = [k["number"] for k in data["known_facts"] if lead and lead in k["fact"]]
            yield {
                "message": said["number"],
                "quote": said["text"],
                "fact": said["text"],
                "category": "personal_details" if lead else "activities",
                "importance": 4 if lead else 2,
                "action": "supersede" if rivals else "add",
                "target": rivals[0] if rivals else 0,
            }


def simulate(model, days, one_session):
    from bot.access import audience, people
    from bot.actions import facts
    from bot.chat import commands, pipeline
    from bot.events import LOCAL, Incoming, Place
    from bot.jobs import runner

    rng, state, identity = random.Random(0), {}, people.identify_local("Ada")
    print("| Day | Messages | Median prompt | Largest prompt | Current facts | Old facts ", end="")
    print("| Chat calls per 100 | Upkeep calls per 100 |\n" + "|---" * 8 + "|")
    for day in range(1, days + 1):
        at = datetime.now(UTC) - timedelta(days - day)
        for _ in range(MESSAGES_A_DAY):
            said = Incoming(identity.speaker, Place(LOCAL), make_message(rng, state), at=at)
            assert not list(pipeline.respond(said))[-1].problem
        if not one_session:
            commands.run(identity.speaker, Place(LOCAL), "new")
        runner.run_all()
        if day in {7, 30, 180, days}:
            cards = facts.list_cards(
                audience.get_private_reach(identity), facts.Filter(["fact"], history=True)
            )
            report(day, model.requests, [card.item.until for card in cards])


def report(day, requests, ends):
    chats = [body for body in requests if body.get("stream")]
    sizes = [sum(estimate_tokens(m["content"]) for m in body["messages"]) for body in chats[-70:]]
    messages = day * MESSAGES_A_DAY
    calls = [round(100 * count / messages) for count in (len(chats), len(requests) - len(chats))]
    prompt = [sorted(sizes)[len(sizes) // 2], max(sizes)]
    row = [day, messages, *prompt, ends.count(None), len(ends) - ends.count(None), *calls]
    print("| " + " | ".join(f"{value:,}" for value in row) + " |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=365)
    parser.add_argument("--one-session", action="store_true", help="never start a new session")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as home, ModelStandIn(reply) as model:
        installation.start(home, **model.env, ROSEMARY_RATE_LIMIT="0")
        simulate(model, given.days, given.one_session)


if __name__ == "__main__":
    main()
