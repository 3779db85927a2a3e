"""Numbers, months and weekdays: a pattern for each, in lower case, and what reads its match."""

import re

MONTHS = """january february march april may june july august september october november
december""".split()
WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()

_SMALL = """one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
sixteen seventeen eighteen nineteen""".split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_ORDINALS = """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth
thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth""".split()
_VALUES = (
    {word: n for words in (_SMALL, _ORDINALS) for n, word in enumerate(words, 1)}
    | {word: 10 * n for n, word in enumerate(_TENS, 2)}
    | {"thirtieth": 30, "last": -1, "couple": 2, "other": 2, "few": 3}
)

SPELLED = rf"(?:(?:{'|'.join(_TENS)})(?:[ -](?:{'|'.join(_SMALL[:9])}))?|{'|'.join(_SMALL)})\b"
COUNT = rf"(?:\d{{1,4}}|{SPELLED}|(?:a )?couple(?: of)?|an?\b)"
ORDINAL = (
    rf"(?:[0-3]?\d(?:st|nd|rd|th)|(?:(?:twenty|thirty)[ -])?(?:{'|'.join(_ORDINALS)})|thirtieth)\b"
)
MONTH_NAME = (
    r"(?:jan(?:uary)?|feb(?:r?uary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|(?:nov|dec)(?:ember)?)"
)
MONTH = rf"{MONTH_NAME}\b"
WEEKDAY = r"(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|mon|tues?|weds?|thu(?:rs?)?|fri|sat|sun)"
YEAR = r"(?:19|2\d)\d\d\b"


def parse_number(words: str) -> int:
    """Read a count or an ordinal. "The last" is -1, and "a" or nothing is 1."""
    if digits := re.search(r"\d+", words):
        return int(digits[0])
    return sum(_VALUES.get(word, 0) for word in re.split("[ -]", words)) or 1


def parse_month(name: str) -> int:
    return [month[:3] for month in MONTHS].index(name[:3]) + 1


def parse_weekday(name: str) -> int:
    return [day[:3] for day in WEEKDAYS].index(name[:3])
