"""The stretches of time that a question names, such as "last Tuesday" or "29.12.2023".

Date libraries that search free text take longer than the rest of a search, and they read words
like "we" and "may" as dates.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from memory.index.terms import UNSPACED
from memory.index.traits import MONTHS, WEEKDAYS

YEARS_BACK = 12  # "In March" is any March.

_COUNTS = {"a": 1, "an": 1, "a couple of": 2, "couple of": 2, "a few": 3, "few": 3} | {
    word: number
    for number, word in enumerate("one two three four five six seven eight nine ten".split(), 1)
}
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
_UNIT_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}

_MONTH = rf"(?P<month>{'|'.join(MONTHS)}|sept|{'|'.join(name[:3] for name in MONTHS)})\b\.?"
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th|\.)?(?!\w)"
_YEAR = r"(?P<year>(?:19|20)\d\d)\b"
_HINT = re.compile(
    rf"\d|day|week|month|year|night|morning|noon|evening|{'|'.join(_SEASONS)}"
    rf"|\b(?:{'|'.join(name[:3] for name in MONTHS)})"
)

Days = tuple[date, date]  # The second is the day after the last.


class Dates(NamedTuple):
    spans: list[tuple[float, float]]  # Timestamps. Any one of them may be meant.
    named: str  # The words that name them.


def find(folded: str, now: datetime) -> Dates:
    """Find the dates that the text names. Days begin and end in the time zone of `now`."""
    spans: list[tuple[float, float]] = []
    named = []
    if _HINT.search(folded):
        for pattern, resolve in _FORMS:
            for match in list(pattern.finditer(folded)):
                with suppress(ValueError, OverflowError):  # Such as 31.31.2023.
                    if days := list(resolve(match, now.date())):
                        spans += [
                            (_get_midnight(first, now), _get_midnight(end, now))
                            for first, end in days
                        ]
                        named.append(match[0])
                        folded = folded.replace(match[0], " ", 1)
    return Dates(spans, " ".join(named))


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
    return range(today.year, today.year - YEARS_BACK, -1)


def _parse_month(match: re.Match[str]) -> int:
    return [name[:3] for name in MONTHS].index(match["month"][:3]) + 1


def _resolve_iso(match: re.Match[str], today: date) -> Iterator[Days]:
    yield _span_days(date(int(match[1]), int(match[2]), int(match[3])))


def _resolve_numeric(match: re.Match[str], today: date) -> Iterator[Days]:
    """Yield the days that a numeric date may mean.

    With dots the day comes first. With slashes it depends on the country, so both are tried.
    """
    first, second, year = int(match[1]), int(match[3]), int(match[4])
    either = match[2] != "." or second > 12
    for day, month in {(first, second), (second, first) if either else (first, second)}:
        with suppress(ValueError):
            yield _span_days(date(year if year > 99 else 2000 + year, month, day))


def _resolve_day_of_month(match: re.Match[str], today: date) -> Iterator[Days]:
    for year in _list_years(match, today):
        with suppress(ValueError):
            yield _span_days(date(year, _parse_month(match), int(match["day"])))


def _resolve_month(match: re.Match[str], today: date) -> Iterator[Days]:
    lead = match["lead"] or ""
    if not lead and not match["year"]:  # May, April and June are people too.
        return
    years, month = _list_years(match, today), _parse_month(match)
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


def _resolve_near_day(match: re.Match[str], today: date) -> Iterator[Days]:
    if "before" in match[0]:
        back = 2
    elif match[0] in {"yesterday", "last night"}:
        back = 1
    else:
        back = 0
    yield _span_days(today - timedelta(back))


def _resolve_weekday(match: re.Match[str], today: date) -> Iterator[Days]:
    back = (today.weekday() - WEEKDAYS.index(match[2])) % 7
    if back == 0 and match[1] == "last":
        back = 7
    yield _span_days(today - timedelta(back))


def _resolve_period(match: re.Match[str], today: date) -> Iterator[Days]:
    back = 1 if match[1] == "last" else 0
    unit = match[2]
    monday = today - timedelta(today.weekday() + 7 * back)
    if unit == "week":
        yield _span_days(monday, 7)
    elif unit == "weekend":
        yield _span_days(monday + timedelta(5), 2)
    elif unit == "month":
        yield _span_months(today.year, today.month - back)
    else:
        yield _span_months(today.year - back, 1, 12)


def _count_days(match: re.Match[str]) -> int:
    count = match["count"] or "a"
    return (_COUNTS.get(count) or int(count)) * _UNIT_DAYS[match["unit"]]


def _resolve_ago(match: re.Match[str], today: date) -> Iterator[Days]:
    slack = _UNIT_DAYS[match["unit"]] // 2
    yield _span_days(today - timedelta(_count_days(match) + slack), 2 * slack + 1)


def _resolve_until_now(match: re.Match[str], today: date) -> Iterator[Days]:
    yield today - timedelta(_count_days(match)), today + timedelta(1)


_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)}) "
_UNIT = rf"(?P<unit>{'|'.join(_UNIT_DAYS)})s?"
_LEAD = r"(?:(?P<lead>in|of|during|last|this|early|late|mid|around|since|from|over)[ -](?:the )?)?"
_RESOLVERS: dict[str, Callable[[re.Match[str], date], Iterator[Days]]] = {
    r"(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)(?!\d)日?": _resolve_iso,
    r"(\d\d?)([./-])(\d\d?)\2((?:19|20)?\d\d)\b": _resolve_numeric,
    rf"{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?": _resolve_day_of_month,
    rf"{_MONTH} (?:the )?{_DAY}(?:,? ?{_YEAR})?": _resolve_day_of_month,
    rf"{_LEAD}{_MONTH}(?:,? (?:of )?{_YEAR})?(?!')": _resolve_month,
    rf"{_LEAD}(?P<season>{'|'.join(_SEASONS)})\b(?:,? (?:of )?{_YEAR})?": _resolve_season,
    rf"(?:in|of|during|from|around) {_YEAR}": _resolve_year,
    r"((day before )?yesterday|last night|today|this (morning|afternoon|evening))\b": (
        _resolve_near_day
    ),
    rf"(last|on|this) ({'|'.join(WEEKDAYS)})\b": _resolve_weekday,
    rf"(?:(?:in|over) the last|past) (?:{_COUNT})?{_UNIT}\b(?! of)": _resolve_until_now,
    rf"last {_COUNT}{_UNIT}\b(?! of)": _resolve_until_now,
    r"(last|this) (weekend|week|month|year)\b(?! of| before)": _resolve_period,
    rf"{_COUNT}{_UNIT} ago\b": _resolve_ago,
}
_START = rf"(?<![^\W{UNSPACED}])"  # Not inside a word, in scripts that put spaces between them.
_FORMS = [(re.compile(_START + pattern), resolve) for pattern, resolve in _RESOLVERS.items()]
