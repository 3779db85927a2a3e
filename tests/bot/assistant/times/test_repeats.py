"""Repeats, in a zone whose clocks change on 29 March and 25 October 2026."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from bot.assistant.scheduled.payloads import ReminderPayload
from bot.assistant.times import time_parser

BERLIN = ZoneInfo("Europe/Berlin")


def follow(repeat, moment, count):
    found = []
    while len(found) < count and (moment := repeat.find_next(moment, BERLIN)):
        found.append(f"{moment.astimezone(BERLIN):%m-%d %H:%M}")
    return ", ".join(found)


@pytest.mark.parametrize(
    ("words", "times"),
    [
        ("every day at 9am and 5:30pm", "03-27 17:30, 03-28 09:00, 03-28 17:30, 03-29 09:00"),
        ("every day at 9am for 3 days", "03-28 09:00, 03-29 09:00, 03-30 09:00"),
        ("every 20 hours 2 times", "03-28 06:30, 03-29 03:30"),
        ("every other Mon and Fri at 4pm", "03-27 16:00, 04-06 16:00, 04-10 16:00, 04-20 16:00"),
        (
            "on the 15th and 31st of every month",
            "03-31 09:00, 04-15 09:00, 04-30 09:00, 05-15 09:00",
        ),
        ("last weekday of every month", "03-31 09:00, 04-30 09:00, 05-29 09:00, 06-30 09:00"),
    ],
)
def test_a_repeat_comes_at_each_of_its_times_and_then_ends(words, times):
    now = datetime(2026, 3, 27, 10, 30, tzinfo=BERLIN)
    when, _ = time_parser.split(words, now)
    stored = ReminderPayload(runs=False, zone="Europe/Berlin", repeat=when.repeat).dump()
    assert follow(ReminderPayload.model_validate(stored).repeat, now, 4) == times


@pytest.mark.parametrize(
    ("step", "times"),
    [
        ({"seconds": 5400}, "03-29 01:00, 03-29 03:30, 03-29 05:00"),
        ({"days": 3}, "03-29 09:00, 04-01 09:00, 04-04 09:00"),
        ({"days": 14, "weekdays": [0, 5]}, "03-30 09:00, 04-11 09:00, 04-13 09:00"),
        ({"months": 1, "day": 31}, "03-31 09:00, 04-30 09:00, 05-31 09:00"),
        ({"months": 12, "day": 26}, "03-26 09:00, 03-26 09:00, 03-26 09:00"),
    ],
)
def test_a_repeat_that_the_first_release_stored_keeps_its_times(step, times):
    old = {"start": "2026-03-26T09:00:00", "seconds": 0, "days": 0, "months": 0, "day": 0}
    data = {"runs": False, "zone": "Europe/Berlin", "repeat": old | {"weekdays": []} | step}
    moment = datetime(2026, 3, 28, 23, 30, tzinfo=UTC)
    assert follow(ReminderPayload.model_validate(data).repeat, moment, 3) == times
