"""The stretch of the past that a request names."""

from datetime import UTC, datetime

import pytest

from bot.assistant import period_times

NOW = datetime(2026, 12, 30, 12, tzinfo=UTC)  # A Wednesday.


@pytest.mark.parametrize(
    ("words", "since", "until"),
    [
        ("last 24h", "12-29 12", None),
        ("in the Last 2 Hours", "12-30 10", None),
        ("in the past hour", "12-30 11", None),
        ("2 weeks", "12-16 12", None),
        ("I've been away for a few days", "12-27 12", None),
        ("back from 2 weeks of vacation", "12-16 12", None),
        ("I was off last week", "12-21 00", "12-28 00"),
        ("I was off for the last week", "12-23 00", "12-31 00"),
        ("for March", "03-01 00", "04-01 00"),
        ("2026-03", "03-01 00", "04-01 00"),
        ("Monday", "12-28 00", "12-29 00"),
        ("since March", "03-01 00", None),
        ("since Christmas", "12-25 00", None),
        ("from Monday onwards", "12-28 00", None),
        ("before March", None, "03-01 00"),
        ("until 1 October", None, "10-02 00"),
        ("after 1 October", "10-02 00", None),
        ("after the meeting yesterday", "12-29 00", "12-30 00"),
        ("the day before yesterday", "12-28 00", "12-29 00"),
        ("from March to October", "03-01 00", "11-01 00"),
        ("between 1 March and 1 October", "03-01 00", "10-02 00"),
        ("in March and April", "03-01 00", "05-01 00"),
        ("today and yesterday", "12-29 00", "12-31 00"),
    ],
)
def test_a_time_is_read_with_its_bounds(words, since, until):
    span = period_times.find(words, NOW, bare=True).spans[0]
    assert [at and f"{at:%Y-%m-%d %H}" for at in span] == [
        each and f"2026-{each}" for each in (since, until)
    ]


@pytest.mark.parametrize("words", ["tomorrow", "to May", "about the 30 day trial", "last sprint"])
def test_other_words_are_no_time(words):
    assert not period_times.find(words, NOW).spans
