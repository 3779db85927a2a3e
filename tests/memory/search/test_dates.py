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
        ("last fri", "2025-03-07", 1),
        ("this past monday", "2025-03-10", 1),
        ("tuesday", "2025-03-11", 1),
        ("on tuesday last week", "2025-03-04", 1),
        ("on the 15th", "2025-02-15", 1),
        ("on the third", "2025-03-03", 1),
        ("on the 3rd of last month", "2025-02-03", 1),
        ("on 2/20", "2025-02-20", 1),
        ("on jan. 5", "2025-01-05", 1),
        ("on new year's day", "2025-01-01", 1),
        ("last christmas", "2024-12-25", 1),
        ("at easter 2024", "2024-03-31", 1),
        ("twelve days ago", "2025-03-01", 1),
        ("twenty-one days ago", "2025-02-20", 1),
        ("the day before yesterday", "2025-03-11", 1),
        ("a week ago today", "2025-03-06", 1),
        ("the night before last", "2025-03-11", 1),
        ("the week before last", "2025-02-24", 7),
        ("over the weekend", "2025-03-08", 2),
        ("in q1", "2025-01-01", 90),
        ("in the third quarter of 2024", "2024-07-01", 92),
        ("in mid-february", "2025-02-10", 11),
        ("at the end of last month", "2025-02-20", 9),
        ("in the first week of january", "2025-01-01", 7),
        ("in the first half of february", "2025-02-01", 15),
        ("the week of 5 february", "2025-02-03", 7),
        ("feb 3-7", "2025-02-03", 5),
        ("between feb 3 and 7", "2025-02-03", 5),
        ("two weekends ago", "2025-03-01", 2),
        ("two fridays ago", "2025-02-28", 1),
        ("on the friday before last", "2025-02-28", 1),
        ("on 20.2.", "2025-02-20", 1),
        ("last quarter", "2024-10-01", 92),
        ("since monday", "2025-03-10", 4),
        ("between 3 march and 7 march", "2025-03-03", 5),
        ("the week before 10 march 2025", "2025-03-03", 8),
    ],
)
def test_dates_are_days_in_the_askers_zone(words, first, days):
    start = datetime.fromisoformat(first).replace(tzinfo=AUCKLAND)
    expected = (start.timestamp(), (start + timedelta(days)).timestamp())
    assert dates.find(f"what happened {words}?", NOW).spans[0] == expected


@pytest.mark.parametrize(
    "words",
    [
        *("what may we do", "ask april", "31.31.2023", "the second car", "who sat there"),
        *("who was on the 15th floor", "what did i read on sun cream", "what is the q3 budget"),
        *("who was at the christmas party", "what do we eat at christmas", "does it run on 3.11"),
        *("is rent due on the first of the month", "what is on tomorrow", "i used 1/2 a cup"),
    ],
)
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


def test_a_holiday_finds_its_day_and_messages_that_name_it(memory):
    memory.talk("I fixed the gate", at="2024-12-24T00:00")
    memory.talk("I painted the shed", at="2025-02-10T00:00")
    question = "What did I say on Christmas Eve?"
    assert memory.texts(question, now=NOW, timezone=AUCKLAND)[0] == "I fixed the gate"
    memory.talk("We had goose on Christmas Eve", at="2025-02-01T00:00")
    assert "We had goose on Christmas Eve" in memory.texts(question, now=NOW)[:2]
