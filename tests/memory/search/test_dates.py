from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from memory.search.parsing import dates

AUCKLAND = ZoneInfo("Pacific/Auckland")
NOW = datetime(2025, 3, 13, 9, tzinfo=AUCKLAND)  # A Thursday


@pytest.mark.parametrize(
    ("words", "first", "days"),
    [
        ("yesterday", "2025-03-12", 1),
        ("last tuesday", "2025-03-11", 1),
        ("last thursday", "2025-03-06", 1),
        ("last week", "2025-03-03", 7),
        ("last month", "2025-02-01", 28),
        ("three days ago", "2025-03-10", 1),
        ("in march", "2025-03-01", 31),
        ("since december", "2024-12-01", 103),
        ("over the last month", "2025-02-11", 31),
        ("the last 10 days", "2025-03-03", 11),
        ("in the past few days", "2025-03-10", 4),
        ("我2023年5月3日说了什么", "2023-05-03", 1),
        ("last march", "2024-03-01", 31),
        ("on 29.12.2023", "2023-12-29", 1),
        ("on 12/29/23", "2023-12-29", 1),
        ("2023-12-29", "2023-12-29", 1),
        ("on may 3rd, 2023", "2023-05-03", 1),
        ("the 3rd of may 2023", "2023-05-03", 1),
        ("in 2024", "2024-01-01", 366),
    ],
)
def test_dates_are_days_in_the_askers_zone(words, first, days):
    start = datetime.fromisoformat(first).replace(tzinfo=AUCKLAND)
    expected = (start.timestamp(), (start + timedelta(days)).timestamp())
    assert dates.find(f"what happened {words}?", NOW).spans[0] == expected


@pytest.mark.parametrize("words", ["what may we do", "ask april", "31.31.2023", "the second car"])
def test_other_words_are_not_dates(words):
    assert dates.find(words, NOW).spans == []


def test_the_day_asked_about_comes_first(memory):
    memory.talk("I cooked risotto", at="2025-03-10T20:00")  # Tuesday morning in Auckland
    memory.talk("I cooked paella", at="2025-03-11T20:00")
    memory.talk("I cooked ramen", at="2025-01-07T01:00")
    question = "what did I cook last Tuesday?"
    assert memory.texts(question, now=NOW, timezone=AUCKLAND)[0] == "I cooked risotto"
    assert memory.texts(question, now=NOW + timedelta(hours=6))[0] == "I cooked paella"


@pytest.mark.parametrize("written", ["3.11.12", "29.12.2025"])
def test_digits_that_look_like_a_date_are_found_where_they_were_written(memory, written):
    memory.talk(f"We settled on {written}", "I made soup")
    assert memory.relevant(written) == [f"We settled on {written}"]
