"""The wordings that one pattern reads whole: delays, repeats, their ends and parts of the day."""

import re
from collections.abc import Callable
from functools import cache

from bot.assistant.times import lengths
from bot.assistant.times.clocks import PERIOD
from bot.assistant.times.lengths import LENGTH, UNIT, Length
from bot.assistant.times.parts import TODAY, Parts
from bot.assistant.times.repeats import WORKDAYS
from memory.dates.words import COUNT, ORDINAL, WEEKDAY, parse_number, parse_weekday

WHOLE = r"(?![\w'/]|-\w|[:.]\d)"
EVERY = "(?:every|each)(?: single)?"
_SET = "(?:week ?day|work(?:ing)? ?day|business day|weeknight|weekend)"
_NAME = rf"(?:{WEEKDAY}|{_SET})s?\b"
THROUGH = r"(?: ?- ?| (?:to|through|thru|till?|until) )"
_AND = r"(?:,? (?:and|&) |, ?|/)"
_NAMES = rf"{_NAME}(?:(?:{_AND}(?:on |every )?|{THROUGH}| ){_NAME}){{0,6}}"
_MONTHDAY = rf"(?:the )?(?:{ORDINAL}(?: day)?|last day|end|start|beginning)"
_MONTHDAYS = rf"{_MONTHDAY}(?:{_AND}{_MONTHDAY}){{0,5}}"
_OF_MONTHS = rf" (?:of|in) (?:{EVERY}|the) month"
_NTH = rf"(?P<nth>first|second|third|fourth|last|1st|2nd|3rd|4th) (?P<names>{WEEKDAY}|{_SET})"
_ADVERBS = {"hourly": "hour", "daily": "day", "everyday": "day", "weekly": "week"} | {
    "fortnightly": "fortnight",
    "monthly": "month",
    "quarterly": "quarter",
    "yearly": "year",
    "annually": "year",
}
_FOLLOWED = r"(?= (?:at|on|to|from|starting|until|for|in the|that|about|\d\S*)\b|[,:]|$)"


def _parse_weekdays(names: str) -> tuple[int, ...]:
    found: list[int] = []
    for through, name in re.findall(rf"({THROUGH})?({_NAME})", names):
        if re.match(_SET, name):
            found += (5, 6) if name.startswith("weekend") else WORKDAYS
        elif through and found:
            first = found[-1]
            found += [(first + n) % 7 for n in range((parse_weekday(name) - first) % 7 + 1)]
        else:
            found.append(parse_weekday(name))
    return tuple(sorted(set(found)))


def _read_weekdays(found: re.Match[str]) -> Parts:
    parts: Parts = {"weekdays": _parse_weekdays(found["names"])}
    if re.search(rf"{EVERY}|(?:day|end|night)s\b|{THROUGH}", found[0]):
        parts["recurs"] = True
    if found.groupdict().get("other"):
        parts["every"] = Length(days=14)
    if "night" in found[0]:
        parts["periods"] = ["night"]
    return parts


def _read_nth(found: re.Match[str]) -> Parts:
    weekdays = _parse_weekdays(found["names"])
    parts: Parts = {"nth": parse_number(found["nth"]), "weekdays": weekdays}
    if re.search(EVERY, found[0]):
        parts["recurs"] = True
    return parts


def _read_monthdays(found: re.Match[str]) -> Parts:
    each = re.findall(_MONTHDAY, found["days"].replace("end", "last day"))
    parts: Parts = {"monthdays": tuple(map(parse_number, each))}
    if re.search(EVERY, found[0]):
        parts["recurs"] = True
    return parts


def _read_step(found: re.Match[str]) -> Parts:
    times = parse_number(found["times"] or "")
    return {"every": Length(*(times * size for size in lengths.parse(found["length"])))}


def read_periods(found: re.Match[str]) -> Parts:
    return {"periods": re.findall(PERIOD, found[0].replace("nite", "night"))}


_READERS: dict[str, Callable[[re.Match[str]], Parts]] = {
    rf"(?:in|after) (?:about |around |another |exactly |like )?(?P<length>{LENGTH})"
    r"(?! (?:from (?!now)|before|after))(?:'?s?'? time| from now| or so)?": lambda found: {
        "delay": lengths.parse(found["length"])
    },
    rf"(?P<length>{LENGTH}) (?:from now|later)": lambda found: {
        "delay": lengths.parse(found["length"])
    },
    rf"(?:on )?(?:{EVERY} |the )?{_NTH} (?:of|in) {EVERY} month": _read_nth,
    rf"{EVERY} {_NTH}{_OF_MONTHS}": _read_nth,
    rf"{EVERY} (?!second|2nd|third|fourth){_NTH}": _read_nth,
    rf"on the {_NTH}(?! of| in)": _read_nth,
    rf"(?:on |at )?(?P<days>{_MONTHDAYS}) (?:of )?{EVERY} month": _read_monthdays,
    rf"{EVERY} (?P<days>{_MONTHDAYS}){_OF_MONTHS}": _read_monthdays,
    rf"on (?P<days>{_MONTHDAY}(?:{_AND}{_MONTHDAY}){{1,5}}|the last day)(?! of)": _read_monthdays,
    rf"(?:on )?(?:{EVERY} (?P<other>other |second |2nd )?)(?P<names>{_NAMES})": _read_weekdays,
    rf"(?:on |from )?(?P<names>(?=\w+(?:day|end|night)s\b|{_NAME}(?:{_AND}|{THROUGH}){_NAME})"
    rf"{_NAMES})": _read_weekdays,
    rf"(?:once )?{EVERY} (?:(?P<times>other|second|third|2nd|3rd) )?(?P<length>{LENGTH}|{UNIT})": (
        _read_step
    ),
    r"(?:on |every )?(?P<days>m-f|m/?w/?f|t/?th)": lambda found: {
        "recurs": True,
        "weekdays": {"m-f": WORKDAYS, "mwf": (0, 2, 4), "tth": (1, 3)}[found[1].replace("/", "")],
    },
    rf"once (?:a|an|per) (?P<times>)(?P<length>{UNIT})": _read_step,
    rf"(?P<adverb>{'|'.join(_ADVERBS)}){_FOLLOWED}": lambda found: {
        "every": lengths.parse(_ADVERBS[found["adverb"]])
    },
    rf"(?:{EVERY} {PERIOD}(?: and {PERIOD})?|nightly{_FOLLOWED})": lambda found: {
        "recurs": True,
        "periods": re.findall(PERIOD, found[0]),
    },
    rf"(?:twice|(?P<count>{COUNT}) times) (?:a day|per day|daily)": lambda found: {
        "recurs": True,
        "daily": parse_number(found["count"] or "two"),
    },
    rf"(?:except|but(?: not)?|excluding|apart from)(?: on| for| at)? (?P<names>{_NAMES})": (
        lambda found: {"skipped": _parse_weekdays(found["names"])}
    ),
    rf"for the next (?P<length>{COUNT} days)(?= at)": lambda found: {
        "recurs": True,
        "lasting": lengths.parse(found["length"]),
    },
    rf"for (?:the next (?={UNIT})|the next )?(?P<length>{LENGTH}|(?<=next ){UNIT})": lambda found: {
        "lasting": lengths.parse(found["length"])
    },
    rf"(?:for )?(?P<count>{COUNT}) times": lambda found: {"count": parse_number(found["count"])},
    rf"(?P<length>{LENGTH}) before(?= \d\d?(?::\d\d| ?[ap]m)| noon| midnight)": lambda found: {
        "early": lengths.parse(found["length"])
    },
    rf"(?:later )?(?:toni(?:ght|te)|this {PERIOD})": lambda found: (
        read_periods(found) | {"day": TODAY}
    ),
    rf"(?:in the {PERIOD}s?|at night)": read_periods,
    r"(?<=[\dmkn] )(?:sharp|on the dot)": lambda _: {},
}


@cache
def compile_forms() -> list[tuple[re.Pattern[str], Callable[[re.Match[str]], Parts]]]:
    """Compile them on first use, as most commands read no time."""
    return [(re.compile(f"(?:{pattern}){WHOLE}"), read) for pattern, read in _READERS.items()]
