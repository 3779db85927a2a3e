"""Time zones in chat, and what a model may do with a time."""

from datetime import UTC, datetime

import pytest
import time_machine

from bot.access import people
from bot.models import ScheduledItem, ScheduledKind
from tests.support.standins.model import Use


@pytest.fixture
def clock():
    with time_machine.travel(datetime(2026, 12, 29, 1, 0, tzinfo=UTC)) as clock:
        yield clock


def list_due():
    found = ScheduledItem.objects.filter(kind=ScheduledKind.REMINDER).order_by("due")
    return [f"{each.due:%m-%d %H:%M}" for each in found]


def get_zone(talker):
    return str(people.get_preferences(talker.identity).timezone)


def test_a_zone_is_set_in_plain_words_or_by_command(ada):
    for text, zone in {
        "my time zone is Europe/Berlin": "Europe/Berlin",
        "Hi! Can you set my timezone to new york?": "America/New_York",
        "I'm on Pacific time.": "America/Los_Angeles",
        "btw I am in UTC+5:30": "UTC+05:30",
        "memory timezone tokyo": "Asia/Tokyo",
    }.items():
        assert ada.say(text).text.startswith("Your time zone is")
        assert get_zone(ada) == zone
    for text in (
        "Bo wrote that my time zone is PST",
        "My time zone is PST?",
        "My time zone is a nuisance",
        "I'm in London",
        "I'm on holiday time",
    ):
        assert "Your time zone" not in ada.say(text).text
    assert "unknown" in ada.say("Set my time zone to Narnia").text
    assert "unknown" in ada.say("My time zone is Narnia").text
    assert "Asia/Tokyo" in ada.command("timezone").text
    assert ada.say("What's my time zone?").text.startswith("Your time zone is Asia/Tokyo")


def test_a_zone_and_a_reminder_can_be_given_together(ada, clock):
    reply = ada.say("My time zone is Berlin. Remind me tomorrow at 9 to stretch")
    assert "on Wednesday 30 December 2026 at 09:00 CET: “stretch”" in reply.text
    assert list_due() == ["12-30 08:00"]


def test_utc_is_announced_first_and_the_reminder_moves_when_the_zone_is_known(ada, clock):
    assert ada.say("Remind me tomorrow at 9 to stretch").text.startswith("I don't know your time")
    for words in ("in 1 hour", "on 5 Jan at 9am UTC", "every Friday at 8am", "today at 3am"):
        ada.command(f"remind {words} to rest")
    # It is still Monday there, so tomorrow is a day sooner, and 3am today has passed.
    assert "has passed there" in ada.command("timezone PST").text
    due = ["12-29 02:00", "12-29 03:00", "12-29 17:00", "01-01 16:00", "01-05 09:00"]
    assert list_due() == due
    ada.command("timezone Tokyo")
    assert list_due() == due


def test_a_repeat_with_an_end_comes_that_often_and_is_gone(ada, later):
    ada.command("remind every day at 9 for 2 days to take the pills")
    assert [len(later(days=1)) for _ in range(3)] == [1, 1, 0]
    assert list_due() == []


@pytest.mark.parametrize(
    "text",
    [
        "Tomorrow at 5pm, remind me to call Bo",
        "Set a reminder for 5pm tomorrow to call Bo",
        "Remind me about calling Bo tomorrow at 5pm",
    ],
)
def test_other_ways_of_asking_need_no_model(ada, clock, text):
    ada.say(text)
    assert list_due() == ["12-30 17:00"]


def test_a_models_time_is_confirmed_unless_the_rules_read_the_same(ada, model_server, clock):
    ada.command("timezone UTC")
    model_server.reply = Use("remind", when="tomorrow at 2pm", text="rest")
    for text in ("Ping me tomorrow at 4pm to rest", "Remind me to rest", "Morgen um 16 Uhr: rest"):
        assert ada.say(text).text.startswith("Shall I remind you on Wednesday 30 December")
    assert list_due() == []

    clock.shift(22.9 * 3600)
    assert "“after lunch” fits in" in ada.say("Remind me tomorrow after lunch to rest").text
    assert "Shall I" in ada.say("Remind me to rest once I have eaten").text
    clock.shift(600)  # Past midnight.
    ada.say("yes")
    assert list_due() == ["12-30 14:00"]
    assert "I'll remind you" in ada.say("Ping me tomorrow at 14:00 to rest").text
