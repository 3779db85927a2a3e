"""A scripted model that proposes what a test tells it to."""

import json

from bot.access import audience
from bot.actions import facts
from bot.jobs import runner
from tests.support.talking import deliver


class Mind:
    """`reflect`, `record` and `consolidate` take the request's data, and return proposals."""

    def __init__(self, server):
        self.server = server
        self.chat = lambda body: "OK."
        self.reflect = lambda data: []
        self.record = lambda data: []
        self.consolidate = lambda data: {"items": [], "insights": []}
        self.asked = []
        self.read = []

    def __call__(self, body):
        rules, data = body["messages"][0]["content"], body["messages"][-1]["content"]
        if rules.startswith("Find lasting facts"):
            self.asked.append(data)
            answer = self.reflect(json.loads(data))
            return {"facts": answer} if isinstance(answer, list) else answer
        if rules.startswith("Keep a team's record"):
            self.read.append(data)
            answer = self.record(json.loads(data))
            return {"facts": answer} if isinstance(answer, list) else answer
        if rules.startswith("For each item"):
            return self.consolidate(json.loads(data))
        return data if rules.startswith("Summarise") else self.chat(body)

    def hears(self, talker, text, fact=None, place=None, *, at=None, against="", **proposal):
        """Say something, and have upkeep propose this fact. `against` picks the known fact."""

        def reflect(data):
            target = next((k["number"] for k in data["known_facts"] if against in k["fact"]), 0)
            return [proposed(text, fact or text, target=target, **proposal)]

        self.reflect = reflect
        message = talker.message(text, place, **({"at": at} if at else {}))
        deliver(message)
        self.report = runner.run_all()
        self.reflect = lambda data: []
        return message


def proposed(said, fact, **changes):
    usual = {"message": 1, "category": "work", "importance": 3, "action": "add", "target": 0}
    return {**usual, "quote": said, "fact": fact, **changes}


def cards(talker, **wanted):
    reach = audience.get_private_reach(talker.identity)
    return facts.list_cards(reach, facts.Filter(**{"kinds": ["fact"], **wanted}))


def known(talker, **wanted):
    return sorted(card.item.text for card in cards(talker, **wanted))
