"""Each phrasing is read as it was meant, or not taken at all."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from bot.assistant.times import time_parser
from bot.errors import Refused

ZONE = ZoneInfo("America/Los_Angeles")
NOW = datetime(2026, 12, 28, 15, 39, tzinfo=ZONE)
LINES = Path(__file__).with_name("phrasings.txt").read_text("utf-8").splitlines()
CASES = [[*map(str.strip, line.split("|"))] for line in LINES if line and line[0] != "#"]


def read(words):
    with suppress(Refused):
        if found := time_parser.split(words, NOW):
            when, rest = found
            at = when.at.astimezone(ZONE)
            shown = f"{at:%m-%d %H:%M}" if (at - NOW).days < 330 else f"{at:%Y-%m-%d %H:%M}"
            return [shown, rest, *filter(None, [when.describe_repeat(ZONE)])]
    return ["?"]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case[0])
def test_a_phrasing_is_read_whole_or_not_at_all(case):
    assert read(case[0]) == case[1:]
