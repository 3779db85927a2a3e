"""The days that are called by a name, where that name means one day nearly everywhere."""

import re
from datetime import date, timedelta

from dateutil.easter import easter
from dateutil.relativedelta import TH, relativedelta

_FIXED = {
    "(?:christmas|xmas) eve": (12, 24),
    "(?:christmas|xmas)(?: day)?": (12, 25),
    "boxing day": (12, 26),
    "new year'?s? eve|nye": (12, 31),
    "new year'?s(?: day)?": (1, 1),
    r"(?:st\.? )?valentine'?s(?: day)?": (2, 14),
    r"st\.? patrick'?s day": (3, 17),
    "april fool'?s'?(?: day)?": (4, 1),
    "hallowe'?en": (10, 31),
}
_FROM_EASTER = {"good friday": -2, "easter monday": 1, "easter(?: sunday| day)?": 0}
_FROM_THANKSGIVING = {"thanksgiving(?: day)?": 0, "black friday": 1}  # That of the United States.

HOLIDAY = "|".join([*_FIXED, *_FROM_EASTER, *_FROM_THANKSGIVING])


def find_date(name: str, year: int) -> date:
    """Return the day in that year of a name that `HOLIDAY` matched."""
    thanksgiving = date(year, 11, 1) + relativedelta(weekday=TH(4))
    for anchor, names in ((easter(year), _FROM_EASTER), (thanksgiving, _FROM_THANKSGIVING)):
        for pattern, days in names.items():
            if re.fullmatch(pattern, name):
                return anchor + timedelta(days)
    return date(year, *next(day for each, day in _FIXED.items() if re.fullmatch(each, name)))
