"""Reading times, in a zone whose clocks change on 29 March and 25 October 2026."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.assistant.times import time_parser
from bot.errors import Refused

BERLIN = ZoneInfo("Europe/Berlin")
WEDNESDAY = datetime(2026, 3, 25, 10, 30, tzinfo=BERLIN)


def shown(at):
    return f"{at.astimezone(BERLIN):%Y-%m-%d %H:%M %Z}".removeprefix("2026-")


@pytest.mark.parametrize(
    ("text", "at", "rest"),
    [
        ("in 1 minute to stretch", "03-25 10:31 CET", "to stretch"),
        ("in 1h30m tea", "03-25 12:00 CET", "tea"),
        ("in half an hour tea", "03-25 11:00 CET", "tea"),
        ("in 2 hours and a half tea", "03-25 13:00 CET", "tea"),
        ("to call Bo in two days", "03-27 10:30 CET", "to call Bo"),
        ("tomorrow at 9 to call", "03-26 09:00 CET", "to call"),
        ("tomorrow to call Bo at 3", "03-26 15:00 CET", "to call Bo"),
        ("at 9 pills", "03-25 21:00 CET", "pills"),
        ("at 9am pills", "03-26 09:00 CET", "pills"),
        ("at 12am pills", "03-26 00:00 CET", "pills"),
        ("tonight bins", "03-25 20:00 CET", "bins"),
        ("Friday evening, bins", "03-27 18:00 CET", "bins"),
        ("next Wednesday at noon lunch", "04-01 12:00 CEST", "lunch"),
        ("on 5 March at 14:30 rent", "2027-03-05 14:30 CET", "rent"),
        ("on the 31st rent", "03-31 09:00 CEST", "rent"),
        ("Feb 29 leap", "2028-02-29 09:00 CET", "leap"),
        ("2026-12-24 18:00 presents", "12-24 18:00 CET", "presents"),
        (
            "in 5 minutes to book the room for Friday",
            "03-25 10:35 CET",
            "to book the room for Friday",
        ),
        ("in 1 week tea", "04-01 10:30 CEST", "tea"),
        ("in 168 hours tea", "04-01 11:30 CEST", "tea"),
        ("on Sunday at 2:30am a skipped time", "03-29 03:30 CEST", "a skipped time"),
        ("on 25 October at 2:30am a repeated time", "10-25 02:30 CEST", "a repeated time"),
    ],
)
def test_a_time_is_read_from_either_end(text, at, rest):
    when, words = time_parser.split(text, WEDNESDAY)
    assert (shown(when.at), words, when.repeat) == (at, rest, None)


@pytest.mark.parametrize(
    ("text", "worded", "occurrences"),
    [
        ("every Monday", "every Monday", ["03-30 09:00 CEST", "04-06 09:00 CEST"]),
        ("every 3 days at 8", "every 3 days", ["03-28 08:00 CET", "03-31 08:00 CEST"]),
        (
            "every other Friday at 5pm",
            "every other Friday",
            ["03-27 17:00 CET", "04-10 17:00 CEST"],
        ),
        ("every 48 hours", "every 48 hours", ["03-27 10:30 CET", "03-29 11:30 CEST"]),
        (
            "every weekend at 2:30am",
            "every Saturday and Sunday",
            ["03-28 02:30 CET", "03-29 03:30 CEST", "04-04 02:30 CEST"],
        ),
        (
            "every month on the 31st",
            "every month on the 31st",
            ["03-31 09:00 CEST", "04-30 09:00 CEST", "05-31 09:00 CEST"],
        ),
    ],
)
def test_a_repeat_keeps_to_the_wall_clock_unless_it_counts_hours(text, worded, occurrences):
    when, _ = time_parser.split(text, WEDNESDAY)
    found = [when.at]
    while len(found) < len(occurrences):
        found.append(when.repeat.find_next(found[-1], BERLIN))
    assert (when.describe_repeat(BERLIN, clock=False), [*map(shown, found)]) == (
        worded,
        occurrences,
    )


@pytest.mark.parametrize("fold", [0, 1])
def test_the_hour_that_comes_twice_is_told_apart_and_rings_once(fold):
    now = datetime(2026, 10, 25, 2, 15, tzinfo=BERLIN, fold=fold)
    for text, minutes in (("in 10 minutes", 10), ("every 2 hours", 120)):
        assert time_parser.split(text, now)[0].at - now.astimezone(UTC) == timedelta(
            minutes=minutes
        )
    daily = time_parser.split("every day at 2:30am", now - timedelta(hours=6))[0]
    assert shown(daily.repeat.find_next(daily.at, BERLIN)) == "10-26 02:30 CET"


@pytest.mark.parametrize(
    "text",
    ["on 31 February", "at 25:00", "at 13pm", "2020-01-01", "today at 8am", "every 5 minutes"],
)
def test_an_impossible_time_is_refused(text):
    with pytest.raises(Refused):
        time_parser.split(f"{text} to rest", WEDNESDAY)


@pytest.mark.parametrize("text", ["to buy 2 mangoes", "to say good morning", ""])
def test_other_words_are_no_time(text):
    assert time_parser.split(text, WEDNESDAY) is None


PIECES = "in|every|other|at|on the|0|0.5|9|31st|999999|half an|hours|days|months|years|Monday|Feb"
PIECES += "|tomorrow|night|midnight|pm|24:00|and a half|2026-03-29|9999-12-31|weekday|daily|to rest"


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES.split("|")), min_size=1, max_size=6))
def test_whatever_is_understood_is_still_to_come(words):
    with suppress(Refused):
        if found := time_parser.split(" ".join(words), WEDNESDAY):
            when = found[0]
            assert when.at > WEDNESDAY
            assert when.describe(BERLIN)
            following = when.repeat and when.repeat.find_next(when.at, BERLIN)
            assert not following or following > when.at
