"""The stretches of time that a question names, such as "last Tuesday" or "in Q3"."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from memory.dates import days
from memory.dates.days import Day, Direction, Kind
from memory.dates.words import (
    COUNT,
    MONTH,
    MONTHS,
    ORDINAL,
    WEEKDAY,
    WEEKDAYS,
    parse_month,
    parse_number,
)
from memory.index.terms import UNSPACED

_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
_UNIT_DAYS = {"day": 1, "week": 7, "fortnight": 14, "month": 30, "year": 365}

_PARTS = {  # The first and last days of each part of a month.
    "early|(?:start|beginning) of": (1, 10),
    "mid|middle of": (10, 20),
    "late|end of": (20, 31),
    "(?:first|1st) half of": (1, 15),
    "(?:second|2nd) half of": (15, 31),
    "(?:first|1st) week (?:of|in)": (1, 7),
    "(?:second|2nd) week (?:of|in)": (7, 14),
    "(?:third|3rd) week (?:of|in)": (14, 21),
    "(?:last|final) week (?:of|in)": (22, 31),
}

_MONTH = rf"(?P<month>{MONTH})\.?"
_YEAR = r"(?P<year>(?:19|20)\d\d)\b"
_HINT = re.compile(  # No date is without one of these.
    r"\d|(?<![a-z])(?:day|week|month|year|night|morning|afternoon|evening|today|yesterday|fortnight"
    rf"|quarter|{'|'.join(_SEASONS)}|{MONTH}|{WEEKDAY}s?\b|the (?={ORDINAL})"
    r"|christmas|xmas|easter|hallow|thanksg|valentine|nye)"
)
_LEADS_TO_DAY = re.compile(r"\b(?:on|since|from|between|and|to|until|(at|over|during|around)) $")
_ASKS_OF_DAY = re.compile(r"\b(?:say|said|do|did|happened|discuss|decide|tell (?:me|you)) $")
_ENDS_DAY = re.compile(r" ?(?:$|[^\w ]|(?:about|and|at|in|to|when|what|with|regarding|did|i|we)\b)")
_PAST_TENSE = re.compile(r"\b(?:did|was|were|had|said|since|between|happened)\b")
_STRETCH = re.compile(rf"(?:the |({COUNT}) )?(week|fortnight|month|year)s? (before|after|prior)")
_TO_DAY_OF_MONTH = re.compile(
    r"( ?[-–] ?| (?:and|to|through) )(?:the )?([0-3]?\d)(?:st|nd|rd|th)?\b"
)
_RANGE = re.compile(r"\b(?:between|from) $")

Days = tuple[date, date]  # The second is the day after the last.


class Dates(NamedTuple):
    spans: list[tuple[float, float]]  # Timestamps. Any one of them may be meant.
    named: str  # The words that name them.
    doubtful: list[str]  # Those of the names that may be a subject too, as Christmas is.


def find(folded: str, now: datetime) -> Dates:
    """Find the dates that the text names. Days begin and end in the time zone of `now`."""
    if not _HINT.search(folded):
        return Dates([], "", [])
    found: list[Days] = []
    named, doubtful = [], []
    for words, stretches, is_doubtful in list(_find_days(folded, now.date())):
        found += stretches
        named.append(words)
        doubtful += [words] * is_doubtful
        folded = folded.replace(words, " ", 1)
    for cue, pattern, resolve in _FORMS:
        for match in list(pattern.finditer(folded)) if cue.search(folded) else ():
            with suppress(ValueError, OverflowError):  # Such as 9999 years ago.
                if stretches := list(resolve(match, now.date())):
                    found += stretches
                    named.append(match[0])
                    doubtful += filter(None, [match.groupdict().get("subject")])
                    folded = folded.replace(match[0], " ", 1)
    spans = [(_get_midnight(first, now), _get_midnight(end, now)) for first, end in found]
    return Dates(spans, " ".join(named), doubtful)


def _find_days(text: str, today: date) -> Iterator[tuple[str, list[Days], bool]]:
    """Yield the words for a day or a range of days, what they span, and if they are doubtful."""
    found = [each for each in days.find_all(text, today, Direction.BACK) if _is_meant(text, *each)]
    while found:
        start, day = found.pop(0)
        before, words = text[:start][-10:], text[start : day.end]
        dates = [each for each in [*day.dates, *(day.swapped or ())] if 1900 <= each.year < 2100]
        if not dates or (day.kind in {Kind.RELATIVE, Kind.OF_WEEK} and min(dates) > today):
            continue  # Nothing was said tomorrow, so the word itself is searched for.
        stretches = [_span_days(each) for each in dates]
        joint = text[day.end : found[0][0]].strip() if found else ""
        if _RANGE.search(before) and joint in {"and", "to", "until"}:
            if ranges := list(_span_between(dates, found[0][1].dates)):
                stretches, words = ranges, text[start : found.pop(0)[1].end]
        elif ranges := list(_span_to_day_of_month(text, before, day, dates)):
            stretches = ranges
        elif text.endswith("week of ", 0, start):
            stretches = [_span_days(each - timedelta(each.weekday()), 7) for each in dates]
        elif before.endswith("since "):
            past = [each for each in dates if each <= today]
            stretches = [(max(past), today + timedelta(1))] if past else stretches
        elif stretch := _STRETCH.match(words):  # "Two weeks before 5 May" is told of up to then.
            length = timedelta(min(parse_number(stretch[1] or ""), 99) * _UNIT_DAYS[stretch[2]])
            firsts = [each - length if stretch[3] == "after" else each for each in dates]
            stretches = [_span_days(first, length.days + 1) for first in firsts]
        is_subject = day.kind == Kind.HOLIDAY or (day.bare and day.kind != Kind.OF_WEEK)
        yield words, stretches, is_subject


def _is_meant(text: str, start: int, day: Day) -> bool:
    """Tell a day from words such as those of "on the 15th floor" and "the Christmas party"."""
    if text.startswith(" before last", day.end):
        return False
    if not day.bare:
        return True
    before, words = text[:start][-12:], text[start : day.end]
    lead, ends = _LEADS_TO_DAY.search(before), _ENDS_DAY.match(text, day.end)
    if lead and lead[0] in {"and ", "to ", "until "} and not re.search("between|from", text):
        return False
    if ends and day.kind != Kind.RELATIVE and "." not in words and _ASKS_OF_DAY.search(before):
        return True
    if day.kind == Kind.HOLIDAY:
        return bool(lead and ends and _PAST_TENSE.search(text))  # Or it is of every year.
    if words in WEEKDAYS:
        return bool(lead and not lead[1])
    is_version = day.kind == Kind.OF_YEAR and not re.search(r"/|\.$", words)  # "On 3.11"
    return bool(lead and not lead[1] and ends and day.kind != Kind.RELATIVE and not is_version)


def _span_between(firsts: list[date], lasts: list[date]) -> Iterator[Days]:
    for last in lasts:
        first = max((each for each in firsts if each <= last), default=None)
        if first and (len(lasts) == 1 or (last - first).days < 365):
            yield first, last + timedelta(1)


def _span_to_day_of_month(text: str, before: str, day: Day, dates: list[date]) -> Iterator[Days]:
    """Yield the ranges of "May 1-5" and "between May 1 and 5"."""
    end = _TO_DAY_OF_MONTH.match(text, day.end)
    if end and _ENDS_DAY.match(text, end.end()) and (end[1] != " and " or _RANGE.search(before)):
        last = int(end[2])
        yield from ((at, at + relativedelta(day=last, days=1)) for at in dates if at.day < last)


def _get_midnight(day: date, now: datetime) -> float:
    return datetime.combine(day, time(), now.tzinfo).timestamp()


def _span_days(first: date, count: int = 1) -> Days:
    return first, first + timedelta(count)


def _span_months(year: int, month: int, count: int = 1) -> Days:
    """Return `count` months from that one on. Month 0 is December of the year before."""
    first = date(year, 1, 1) + relativedelta(months=month - 1)
    return first, first + relativedelta(months=count)


def _list_years(match: re.Match[str], today: date) -> range:
    if match["year"]:
        return range(int(match["year"]), int(match["year"]) + 1)
    return range(today.year, today.year - days.YEARS, -1)


def _resolve_month(match: re.Match[str], today: date) -> Iterator[Days]:
    lead = match["lead"] or ""
    if not lead and not match["year"]:  # May, April and June are people too.
        return
    years, month = _list_years(match, today), parse_month(match["month"])
    if lead == "since":
        first = next((day for year in years if (day := date(year, month, 1)) <= today), today)
        yield first, today + timedelta(1)
        return
    if lead in {"last", "this"} and not match["year"]:
        latest = today.year
        if lead == "last" and month >= today.month:
            latest -= 1
        years = range(latest, latest + 1)
    yield from (_span_months(year, month) for year in years)


def _resolve_part_of_month(match: re.Match[str], today: date) -> Iterator[Days]:
    if match["month"]:
        months = [date(year, parse_month(match["month"]), 1) for year in _list_years(match, today)]
    else:
        months = [today + relativedelta(day=1, months=-(match["which"] == "last"))]
    first, last = next(ends for name, ends in _PARTS.items() if re.fullmatch(name, match["part"]))
    for month in months:
        yield month + relativedelta(day=first), month + relativedelta(day=last, days=1)


def _resolve_weekdays_ago(match: re.Match[str], today: date) -> Iterator[Days]:
    latest = (today.weekday() - WEEKDAYS.index(match["weekday"])) % 7 or 7
    count = parse_number(match.groupdict().get("count") or "two")
    yield _span_days(today - timedelta(latest + 7 * (count - 1)))


def _resolve_weekends_ago(match: re.Match[str], today: date) -> Iterator[Days]:
    yield _span_days(today - timedelta(today.weekday() + 7 * parse_number(match["count"]) - 5), 2)


def _resolve_season(match: re.Match[str], today: date) -> Iterator[Days]:
    if match["lead"] or match["year"]:
        seasons = [
            _span_months(year, _SEASONS[match["season"]], 3) for year in _list_years(match, today)
        ]
        if match["year"] and match["season"] == "winter":  # It lies at both ends of a year.
            seasons.append(_span_months(int(match["year"]), 0, 3))
        elif not match["year"] and match["lead"] in {"last", "this"}:
            if match["lead"] == "last":
                seasons = [(first, end) for first, end in seasons if end <= today][:1]
            else:
                seasons = [(first, end) for first, end in seasons if first <= today][:1]
        yield from seasons


def _resolve_year(match: re.Match[str], today: date) -> Iterator[Days]:
    yield _span_months(int(match["year"]), 1, 12)


def _resolve_quarter(match: re.Match[str], today: date) -> Iterator[Days]:
    month = 3 * parse_number(match["subject"]) - 2
    yield from (_span_months(year, month, 3) for year in _list_years(match, today))


def _resolve_part_of_day(match: re.Match[str], today: date) -> Iterator[Days]:
    yield _span_days(today - timedelta(match[0].count("last") + match[0].count("before")))


def _resolve_latest_weekend(match: re.Match[str], today: date) -> Iterator[Days]:
    yield _span_days(today - timedelta((today.weekday() - 5) % 7), 2)


def _resolve_period(match: re.Match[str], today: date) -> Iterator[Days]:
    back = 2 if "before" in match[0] else 0 if "this" in match[0] else 1
    unit = match["unit"]
    monday = today - timedelta(today.weekday() + 7 * back)
    if unit == "week":
        yield _span_days(monday, 7)
    elif unit == "weekend":
        yield _span_days(monday + timedelta(5), 2)
    elif unit == "quarter":
        yield _span_months(today.year, today.month - (today.month - 1) % 3 - 3 * back, 3)
    elif unit == "month":
        yield _span_months(today.year, today.month - back)
    else:
        yield _span_months(today.year - back, 1, 12)


def _count_days(match: re.Match[str]) -> int:
    return parse_number(match["count"] or "") * _UNIT_DAYS[match["unit"]]


def _resolve_ago(match: re.Match[str], today: date) -> Iterator[Days]:
    slack = _UNIT_DAYS[match["unit"]] // 2
    yield _span_days(today - timedelta(_count_days(match) + slack), 2 * slack + 1)


def _resolve_until_now(match: re.Match[str], today: date) -> Iterator[Days]:
    yield today - timedelta(_count_days(match)), today + timedelta(1)


_COUNT = rf"(?P<count>(?:a )?few|{COUNT}) "
_UNIT = rf"(?P<unit>{'|'.join(_UNIT_DAYS)})s?"
_WEEKDAY = rf"(?P<weekday>{'|'.join(WEEKDAYS)})"
_PERIOD = "(?P<unit>weekend|week|month|quarter|year)"
_LEAD = r"(?:(?P<lead>in|of|during|last|this|early|late|mid|around|since|from|over)[ -](?:the )?)?"
_QUARTER = r"(?:in|during|over) (?:the )?(?P<subject>q[1-4]|(?:first|second|third|fourth) quarter)"
# Each form comes with a cue that it can't be without, which is much quicker to look for.
_RESOLVERS: list[tuple[str, str, Callable[[re.Match[str], date], Iterator[Days]]]] = [
    (
        "early|mid|late| of |week in",
        rf"(?P<part>{'|'.join(_PARTS)})[ -](?:{_MONTH}(?:,? (?:of )?{_YEAR})?(?!')"
        r"|(?P<which>last|this) month\b)",
        _resolve_part_of_month,
    ),
    ("days ago", rf"{_COUNT}{_WEEKDAY}s ago\b", _resolve_weekdays_ago),
    ("weekends ago", rf"{_COUNT}weekends ago\b", _resolve_weekends_ago),
    ("before last", rf"{_WEEKDAY} before last\b", _resolve_weekdays_ago),
    ("q", rf"{_QUARTER}\b(?:,? (?:of )?{_YEAR})?", _resolve_quarter),
    ("q", rf"(?P<subject>q[1-4]) {_YEAR}", _resolve_quarter),
    (
        "|".join(name[:3] for name in MONTHS),
        rf"{_LEAD}{_MONTH}(?:,? (?:of )?{_YEAR})?(?!')",
        _resolve_month,
    ),
    (
        "|".join(_SEASONS),
        rf"{_LEAD}(?P<season>{'|'.join(_SEASONS)})\b(?:,? (?:of )?{_YEAR})?",
        _resolve_season,
    ),
    ("19|20", rf"(?:in|of|during|from|around) {_YEAR}", _resolve_year),
    (
        "night|this",
        r"(?:last night|night before last|this (?:morning|afternoon|evening))\b",
        _resolve_part_of_day,
    ),
    (
        "weekend",
        r"(?:(?:over|at|during|on) the|(?:this|the) past) (?P<subject>weekend)\b(?! of| bef| aft)",
        _resolve_latest_weekend,
    ),
    ("before last", rf"{_PERIOD} before last\b", _resolve_period),
    ("ast", rf"(?:(?:in|over) the last|past) (?:{_COUNT})?{_UNIT}\b(?! of)", _resolve_until_now),
    ("last", rf"last {_COUNT}{_UNIT}\b(?! of)", _resolve_until_now),
    ("last|this", rf"(?:last|this) {_PERIOD}\b(?! of| before)", _resolve_period),
    ("ago|back", rf"{_COUNT}{_UNIT} (?:ago|back)\b", _resolve_ago),
]
_START = rf"(?<![^\W{UNSPACED}])"  # Not inside a word, in scripts that put spaces between them.
_FORMS = [(re.compile(cue), re.compile(_START + form), read) for cue, form, read in _RESOLVERS]
