"""A listened channel, and a scripted model that proposes entries for its record."""

from bot.access import audience, channels
from bot.actions import learning, record
from bot.actions.backfill import control
from bot.core.queue import Slice
from tests.support.talking import deliver


def entry(kind, text, *quotes, why="", against=""):
    """A proposal. Each quote gets its message's number, and `against` picks the known entry."""
    return {"kind": kind, "text": text, "quotes": quotes, "why": why, "against": against}


class Room:
    def __init__(self, place, mind=None):
        self.place, self.mind = place, mind
        control.set_listening(channels.register(place), True)
        self.space = channels.get_space(place)

    def hear(self, talker, text, **fields):
        deliver(message := talker.message(text, self.place, addressed=False, **fields))
        return message

    def settle(self, *proposals, early=True):
        """Run the job, with a model that proposes these."""

        def propose(data):
            def number(listed, words):
                return next((e["number"] for e in listed if words and words in e["text"]), 0)

            return [
                each
                | {
                    "quotes": [
                        {"message": number(data["messages"], q), "quote": q} for q in each["quotes"]
                    ]
                }
                | {"target": number(data["known"], each["against"])}
                for each in proposals
            ]

        if self.mind:
            self.mind.record = propose
        outcome = learning.keep_record(Slice(self.space, early=early))
        assert not outcome.failure
        return outcome

    def decide(self, talker, text, kind="decision", against="", **fields):
        """Say something, and have it proposed as it stands."""
        message = self.hear(talker, text, **fields)
        self.settle(entry(kind, text, text, against=against))
        return message

    def entries(self):
        return record.read([self.space])[::-1]

    def states(self):
        return {each.item.text: each.state for each in self.entries()}

    def find(self, words):
        (found,) = [each for each in self.entries() if words in each.item.text]
        return found


def reach(talker):
    return audience.get_private_reach(talker.identity)
