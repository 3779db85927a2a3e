"""Work that dies after each of its writes in turn, and is then resumed."""

import itertools
from contextlib import suppress
from datetime import timedelta
from functools import partialmethod

import pytest
from django.utils import timezone

from bot.access import channels
from bot.actions import learning
from bot.chat import edits, leases
from bot.core import services
from bot.core.queue import Slice
from bot.events import Trigger
from bot.models import Receipt
from memory.storage.local import LocalBackend
from tests.support.mind import cards, known, proposed
from tests.support.pasts import SlackPast, use_history
from tests.support.recording import Room, entry
from tests.support.talking import deliver, on_disk

pytestmark = pytest.mark.slow


@pytest.fixture
def ada(team):
    return team.person("Ada")


class Killed(BaseException):
    pass


def cut_short(monkeypatch):
    """Yield a number, and a function that runs work up to that write, until one runs to its end."""
    left = None

    def write_and_die(*args, write, **kwargs):
        nonlocal left
        if left is None:
            return write(*args, **kwargs)
        if left:
            version = write(*args, **kwargs)
            if left := left - 1:
                return version
        raise Killed

    def run(work):
        nonlocal left, ended
        left = number
        with suppress(Killed):
            work()
            ended = True
        left = None
        services._open_catalog.cache_clear()  # As in a new process.

    for write in (LocalBackend.write, LocalBackend.extend):
        monkeypatch.setattr(LocalBackend, write.__name__, partialmethod(write_and_die, write=write))
    ended = False
    for number in itertools.count(1):
        yield number, run
        if ended:
            assert number > 2
            return


def take_over(message):
    leases.release(message, finished=False)
    Receipt.objects.exclude(due=None).update(due=timezone.now() - timedelta(seconds=1))
    reply = deliver(message)
    leases.release(message)
    return reply


def test_a_backfill_stores_each_message_once_and_each_is_checked_after_downtime(team, monkeypatch):
    for _, run in cut_short(monkeypatch):
        past = SlackPast(team)
        thread = past.open_thread(past.ada, "Opening")
        ids = [past.write(past.bo, "Reply", thread), past.write(past.bo, "Aside")]
        for line in ("listen on", "backfill all"):
            past.ada.command(line, past.place)
        with use_history("slack"):
            run(past.run)
            past.run()
        assert past.texts() == ["Aside", "Opening", "Reply"]
        assert Receipt.objects.filter(message__in=ids).exclude(item="").count() == 2


@pytest.mark.parametrize("lead", ["Decision: use", "From now on we use"], ids=["marked", "found"])
def test_a_decision_still_replaces_the_one_before(team, ada, mind, monkeypatch, lead):
    old, new = f"{lead} Redis for sessions", f"{lead} Valkey for sessions"
    for number, run in cut_short(monkeypatch):
        room = Room(team.channel(f"c{number}", ada), mind)
        room.decide(ada, old)
        room.hear(ada, new)
        proposal = entry("decision", new, new, against="Redis")
        run(lambda room=room, proposal=proposal: room.settle(proposal))
        room.settle(proposal)
        assert sorted(room.states().values()) == ["current", "replaced"]
        assert room.find("Redis").replaced_by == room.find("Valkey").item


def test_a_fact_still_replaces_the_one_before(team, mind, monkeypatch):
    for number, run in cut_short(monkeypatch):
        ada = team.person(f"Ada{number}")
        work = Slice(ada.identity.space, early=True)
        for said in ("I work at Acme", "I work at Globex"):
            ada.say(said)
            mind.reflect = lambda data, said=said: [
                proposed(said, said, action="supersede", target=len(data["known_facts"]))
            ]
            if "Globex" in said:
                run(lambda work=work: learning.reflect(work))
            learning.reflect(work)
        assert known(ada) == ["I work at Globex"]
        (card,) = cards(ada)
        assert len(card.item.get_list("replaces")) == 1


@pytest.mark.parametrize("deleted_first", [True, False])
def test_a_reply_still_goes_with_the_live_message_that_it_used(
    team, ada, bo, home, model_server, monkeypatch, deleted_first
):
    monkeypatch.setenv("ROSEMARY_LIVE_CONTEXT", "on")
    model_server.reply = "The door's code is Quillfeather."
    for number, run in cut_short(monkeypatch):
        channel, slack = team.channel(f"c{number}", ada, bo).channel, team.slack
        root = slack.write(bo.speaker.id, channel, "The code of the door is Quillfeather")
        asked = slack.write(ada.speaker.id, channel, f"<@{slack.bot}> What is the code?", root.ts)
        with use_history("slack") as history:
            link = f"https://acme.slack.com/archives/{channel}/p{asked.ts.replace('.', '')}"
            message = history.read_linked(link)
            leases.expect("slack", message.id)
            run(lambda message=message: deliver(message))
            if not deleted_first:
                assert "Quillfeather" in take_over(message).text
                (segment,) = on_disk(home / "memory", "Quillfeather")
                assert segment.read_text().count("###") == 2
        edits.apply_deletion("slack", f"{channel}:{root.ts}")
        assert on_disk(home / "memory", "Quillfeather") == []


def test_an_automatic_answer_is_given_at_most_once(team, ada, bo, home, monkeypatch):
    cy = team.person("Cy")
    for number, run in cut_short(monkeypatch):
        place, replies = team.channel(f"c{number}", ada, bo, cy), []
        for line in ("listen on", "answers on"):
            ada.command(line, place)
        question = f"Where is the topic{number}x handbook?"
        deliver(first := bo.message(question, place, addressed=False))
        ada.say("It is in the blue cupboard.", place, trigger=Trigger.OVERHEARD, reply_to=first.id)
        again = cy.message(question, place, addressed=False)
        run(lambda again=again, replies=replies: replies.append(deliver(again)))
        replies += [take_over(again), deliver(again)]
        folder = home / "memory" / channels.get_space(place).path
        stored = "".join(path.read_text() for path in folder.rglob("0*.md"))
        assert stored.count(question) == 2
        assert len(list(filter(None, replies))) <= stored.count("Automatic answer") <= 1
    assert replies[0]
