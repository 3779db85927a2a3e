"""Forgetting and erasing reach checkpoints, offers, reminders and undelivered posts."""

import re
from unittest.mock import Mock

import pytest

from bot.access import channels
from bot.actions import erasure
from bot.chat import edits
from bot.jobs import runner
from bot.models import ScheduledItem
from tests.support import talking
from tests.support.scripts import press, run_id, save
from tests.support.standins.model import Use
from tests.support.talking import deliver, on_disk

WORD = "zeppelin"


def folders(home):
    return {path.parent.name for path in on_disk(home, WORD)}


@pytest.mark.parametrize("way", ["deleting", "editing", "its author", "its channel", "the asker"])
def test_no_byte_is_left_of_what_scheduled_items_drew_on(
    home, ada, bo, general, model_server, later, way
):
    ada.command("listen", general)
    deliver(said := bo.message(f"The surprise is a {WORD}", general, addressed=False))
    save(ada, "look", "Search: surprise", "Write it up", "Approve: Go on?")
    model_server.reply = f"A {WORD}!"
    waiting = ada.say("run look")
    for when in ("in 1 minute", "in 9 days"):
        model_server.reply = Use("remind", when=when, text=f"Book the {WORD}")
        press(ada, ada.say("Nudge me about the surprise"), "Yes")
    model_server.reply = Use("remember", fact=f"It is a {WORD}")
    offer = ada.say("Keep the surprise in mind")
    later(Mock(side_effect=OSError), minutes=2)
    assert folders(home) >= {"checkpoints", "offers", "reminders", "posts"}

    if way == "deleting":
        edits.apply_deletion("slack", said.id)
    elif way == "editing":
        talking.edit(said.id, "The surprise is off")
    elif way == "its channel":
        erasure.erase_channel(general)
    else:
        (bo if way == "its author" else ada).command("erase everything")
    model_server.reply = "OK."
    runner.run_all()
    left = on_disk(home, WORD)
    assert [p for p in left if way != "the asker" or "users" in p.parts or "db." in p.name] == []
    assert press(ada, waiting, "Approve").problem == press(ada, offer, "Yes").problem == "not_found"
    told = [reply.text for _, reply in later(days=10)]
    assert len(told) == (0 if way == "the asker" else 2)
    assert all("is cancelled" in text and WORD not in text for text in told)
    assert not ScheduledItem.objects.exists()


def test_words_that_only_scheduled_items_hold_are_forgotten_by_those_words(home, ada, later):
    save(ada, "trip", "Ask: By what?", "Ask: With whom?", "Approve: Go on?")
    id = run_id(ada.command("run trip"))
    for answer in (f"By {WORD}", "With Wilhelmina"):
        ada.command(f"run answer {id} {answer}")
    ada.command(f"remind in 1 day to book the {WORD}")
    assert "found nothing" in ada.command(f"search {WORD}").text

    press(ada, ada.command(f"forget {WORD}"), "Forget these")
    runner.run_all()
    # A run with a result missing would take its steps out of turn, so all of it goes.
    assert on_disk(home, WORD) == on_disk(home, "Wilhelmina") == []
    assert ["is cancelled" in reply.text for _, reply in later(days=2)] == [True]


def test_a_fact_that_a_run_made_takes_the_run_with_it(home, ada, model_server):
    save(ada, "name", "Think of a name", "Remember: {previous}")
    model_server.reply = f"The {WORD}"
    ada.command(f"run approve {run_id(ada.command('run name'))}")
    ada.command(f"forget {re.findall('[0-9a-f]{16}', ada.command('show').text)[0]}")
    model_server.reply = "OK."
    runner.run_all()
    assert on_disk(home, WORD) == []


def test_a_step_that_ends_after_its_source_was_forgotten_is_dropped(home, ada, model_server):
    ada.command(f"remember The surprise is a {WORD}")
    (id,) = re.findall("[0-9a-f]{16}", ada.command("show").text)
    save(ada, "look", "Write about the surprise", "Approve: Go on?")
    model_server.reply = lambda _: ada.command(f"forget {id}") and f"A {WORD}!"
    assert "has just been forgotten" in ada.command("run look").text
    model_server.reply = "OK."
    runner.run_all()
    assert on_disk(home, WORD) == []


def test_an_erased_persons_scheduled_items_leave_their_channels_too(home, ada, general):
    save(ada, "trip", "Ask: By what?", "Approve: Go on?", space=channels.register(general).space)
    id = run_id(ada.say("run trip", general))
    ada.command(f"run answer {id} By {WORD}", general)
    assert folders(home) == {"checkpoints"}
    ada.command("erase everything")
    runner.run_all()
    assert on_disk(home, WORD) == []


@pytest.mark.parametrize(
    ("meant", "other"), [("Ann owes Bo money", "Bo owes Ann money"), ("I love 🍕", "I love 🐱")]
)
def test_forgetting_by_words_heeds_their_order_and_emoji(ada, meant, other):
    for text in (meant, other):
        ada.command(f"remember {text}")
    listed = ada.command(f"forget {meant}")
    assert meant in listed.text
    assert other not in listed.text
    ada.command(listed.buttons[0].command)
    assert other in ada.command("show").text
    assert meant not in ada.command("show").text
