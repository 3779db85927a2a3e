"""Reminders and catching up, with no model unless a test says so."""

import asyncio
import io
import threading
from datetime import UTC, datetime, timedelta
from unittest.mock import Mock

import pytest

from bot.actions import pages
from bot.assistant.scheduled import outbox, reminders
from bot.chat import dispatch, scheduler
from bot.jobs import runner
from bot.models import ScheduledItem, ScheduledKind
from bot.platforms import terminal
from tests.support.harness import wait_until
from tests.support.scripts import press, save
from tests.support.standins.model import Use
from tests.support.talking import Talker, on_disk


def test_a_reminder_is_confirmed_in_their_zone_and_comes_once_by_dm(ada, general, later):
    assert reminders.NO_ZONE in ada.command("remind in 9 days to rest").notes
    pages.update_preferences(ada.identity, {"timezone": "Asia/Tokyo"})
    reply = ada.say("Remind me tomorrow at 9 to call *Bo*", general)
    assert reply.text.endswith(r" at 09:00 JST: “call \*Bo\*”")
    ((place, rung),) = later(days=2)
    assert (place.private, rung.text) == (True, r"**Reminder:** call \*Bo\*")
    assert "This is late" in rung.notes[0]
    assert later(days=1) == []


def test_a_repeat_makes_up_for_nothing_and_only_its_owner_cancels_it(ada, bo, later):
    confirmed = ada.command("remind every hour to stretch")
    assert later(minutes=59) == []
    assert [reply.notes for _, reply in later(minutes=1, seconds=1)] == [()]
    assert len(later(hours=5)) == 1
    listing = ada.say("What reminders do I have?")
    assert listing.text.startswith("1. “stretch”, every hour")
    assert press(bo, confirmed, "Cancel").problem == "not_found"
    assert press(ada, listing, "Cancel 1").text == "Cancelled."
    assert later(days=1) == []


def test_delivery_outlasts_an_outage_and_a_closed_dm_leaves_it_on_the_site(ada, later):
    ada.command("remind in 1 minute to stretch")
    for _ in range(12):
        later(Mock(side_effect=OSError), minutes=20)
    assert len(later(minutes=20)) == 1

    ada.command("remind in 1 minute to rest")
    later(Mock(side_effect=outbox.Undeliverable), minutes=2)
    assert later(days=1) == []
    assert [each.reply.text for each in outbox.list_waiting(ada.identity)] == ["**Reminder:** rest"]


def test_a_failure_between_ringing_and_moving_on_brings_no_second_message(ada, later, monkeypatch):
    ada.command("remind in 1 minute to stretch")
    with monkeypatch.context() as broken:
        broken.setattr(reminders, "advance", Mock(side_effect=OSError))
        sent = later(minutes=2)
    assert len(sent + later(minutes=1) + later(minutes=1)) == 1


def test_a_send_that_is_given_up_does_not_arrive_beside_its_retry(ada, later, monkeypatch):
    monkeypatch.setattr(scheduler, "SEND_SECONDS", 0.01)
    ada.command("remind in 1 minute to stretch")

    async def deliver():
        allowed, sent = asyncio.Event(), []

        async def send(*post):
            await allowed.wait()
            sent.append(post)

        await dispatch.call(later, scheduler.make_blocking(send), minutes=2)
        allowed.set()
        return sent + await dispatch.call(later, minutes=1)

    assert len(asyncio.run(deliver())) == 1


def test_runs_that_are_due_together_wait_without_a_thread_each(ada, model_server, monkeypatch):
    save(ada, "poem", "Write a line")
    for _ in range(3 * scheduler.RUNNERS):
        ada.command("run poem in 1 hour")
    ScheduledItem.objects.update(due=datetime.now(UTC))
    released, sent, before = threading.Event(), [], set(threading.enumerate())
    model_server.reply = lambda _: released.wait(60) and "Roses are red."
    monkeypatch.setattr(scheduler, "TICK_SECONDS", 0.05)

    def started(*names):
        return [each for each in set(threading.enumerate()) - before if each.name in names]

    with scheduler.run_in_background("slack", lambda *post: sent.append(post)):
        wait_until(lambda: len(model_server.requests) == scheduler.RUNNERS)
        runners = len(started("run"))
        released.set()
        wait_until(lambda: len(sent) == 3 * scheduler.RUNNERS)
        wait_until(lambda: not ScheduledItem.objects.filter(kind=ScheduledKind.POST).exists())
    wait_until(lambda: not started("run", "clock", "lease"))
    assert runners == scheduler.RUNNERS


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("Remind me on 31 February to rest", "no such date"),
        ("Remind me to rest", "couldn't tell when"),
        ("Remind me tomorrow", "Say what"),
        ("Remind me what we decided on Friday?", "found nothing"),
    ],
)
def test_what_is_no_reminder_is_not_taken_for_one(ada, text, answer):
    assert answer in ada.say(text).text
    assert "no reminders" in ada.command("remind").text


def test_the_model_can_put_a_time_into_words_that_the_rules_read(ada, model_server, later):
    model_server.reply = Use("remind", when="in 2 hours", text="den Ofen ausschalten")
    ada.say("Erinnere mich in zwei Stunden: den Ofen ausschalten")
    assert "Ofen" in later(hours=2, seconds=1)[0][1].text
    model_server.reply = Use("remind", when="tomorrow after the game", text="rest")
    assert "couldn't tell when" in ada.say("Ping me after the game to rest").text


@pytest.fixture
def missed(team, ada, bo, general):
    hidden = team.channel("hidden", bo, private=True)
    for moderator, place in ((ada, general), (bo, hidden)):
        moderator.command("listen", place)
    said = [
        (bo, general, "We decided on the old logo"),
        (ada, general, "Off on holiday"),
        (bo, general, "We agreed to launch on Tuesday"),
        (bo, general, "Who has the projector?"),
        (team.person("Cy"), general, "The projector is with me"),
        (bo, general, "Can anyone review the budget?"),
        (bo, general, "@Ada knows the password rules"),
        (bo, hidden, "We decided to surprise Ada"),
    ]
    for minutes, (talker, place, text) in enumerate(said):
        at = datetime.now(UTC) - timedelta(minutes=60 - minutes)
        talker.say(text, place, addressed=False, at=at)


def test_catchup_lists_what_they_can_read_since_they_last_spoke(missed, ada, general):
    reply = ada.command("catchup", general)
    count, decisions, questions, mentions = reply.text.split("\n\n")
    assert (reply.private, count) == (True, r"5 messages in \#general.")
    for section, words in ((decisions, "Tuesday"), (questions, "budget"), (mentions, "@Ada")):
        (line,) = section.splitlines()[1:]
        assert words in line
        assert "](https://chat.example/" in line
    assert "old logo" in ada.command("catchup #general 2 days").text
    assert ada.command("catchup #hidden") == ada.command("catchup #nowhere")
    assert ada.say("What did I miss?").text == reply.text


def test_a_model_writes_the_catchup_only_if_it_cites(missed, ada, model_server):
    model_server.reply = "- Launch on Tuesday [1]"
    reply = ada.command("catchup")
    assert reply.text == f"- Launch on Tuesday [(1)]({reply.sources[0].link})"
    assert "surprise" not in model_server.prompts()[-1]
    model_server.reply = "All sorts."
    assert "**Decisions**" in ada.command("catchup").text
    model_server.fail()
    assert "**Decisions**" in ada.command("catchup").text


def test_the_terminal_shows_a_reminder_once_with_no_server(home, later, monkeypatch, capsys):
    for line in ("remind me in 1 minute to stretch", "/memory remind", "/memory remind"):
        monkeypatch.setattr("sys.stdin", io.StringIO(line))
        terminal.chat(Talker.local("Ada").speaker)
        later(minutes=1, seconds=1)
    assert capsys.readouterr().out.count("Reminder: stretch") == 1


def test_a_reminder_outlives_the_retention_of_the_session_that_set_it(
    home, ada, later, monkeypatch
):
    ada.say("Remind me in 90 days to renew the lease")
    ada.command("new")
    ada.say("A later session", at=datetime.now(UTC) + timedelta(minutes=1))
    monkeypatch.setenv("ROSEMARY_MAX_SESSIONS", "1")
    runner.run_all()
    assert on_disk(home, "in 90 days") == []
    assert "renew the lease" in later(days=91)[0][1].text
