"""A time zone in its usual spellings: Europe/London, london, PST, Eastern time, India or UTC+2."""

import re
import unicodedata
from collections import defaultdict
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache
from importlib.resources import files
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

# People say EST all year, so these are places and not fixed offsets.
_ABBREVIATIONS = {
    "UTC": "utc gmt zulu",
    "America/Los_Angeles": "pt pst pdt pacific",
    "America/Denver": "mt mst mdt mountain",
    "America/Chicago": "ct cst cdt central",
    "America/New_York": "et est edt eastern",
    "America/Halifax": "ast adt atlantic",
    "America/Anchorage": "akst akdt",
    "America/Sao_Paulo": "brt",
    "Pacific/Honolulu": "hst",
    "Europe/London": "bst",
    "Europe/Berlin": "cet cest",
    "Europe/Athens": "eet eest",
    "Europe/Moscow": "msk",
    "Africa/Johannesburg": "sast",
    "Asia/Kolkata": "ist",
    "Asia/Karachi": "pkt",
    "Asia/Singapore": "sgt",
    "Asia/Hong_Kong": "hkt",
    "Asia/Tokyo": "jst",
    "Asia/Seoul": "kst",
    "Australia/Perth": "awst",
    "Australia/Adelaide": "acst acdt",
    "Australia/Sydney": "aest aedt aet",
    "Pacific/Auckland": "nzst nzdt nzt",
}
# Well-known places that the database doesn't name.
_PLACES = {
    "America/Los_Angeles": "california,san francisco,seattle,san diego,las vegas,la,sf,west coast",
    "America/Phoenix": "arizona",
    "America/Chicago": "dallas,houston,austin,minneapolis",
    "America/New_York": "nyc,ny,new york city,boston,washington dc,atlanta,miami,east coast",
    "America/Toronto": "ottawa",
    "America/Sao_Paulo": "rio de janeiro,brasilia",
    "Europe/London": "uk,united kingdom,britain,british,england,scotland,wales,edinburgh",
    "Europe/Berlin": "central european,central europe,german,munich,hamburg,frankfurt,cologne",
    "Europe/Athens": "eastern european",
    "Europe/Madrid": "spain,barcelona",
    "Europe/Lisbon": "portugal",
    "Europe/Rome": "milan",
    "Europe/Zurich": "geneva",
    "Europe/Kyiv": "ukraine",
    "Africa/Johannesburg": "cape town",
    "Africa/Lagos": "wat,west africa",
    "Africa/Nairobi": "eat,east africa",
    "Asia/Jakarta": "wib",
    "Asia/Manila": "pht,philippine",
    "Asia/Dubai": "uae,abu dhabi",
    "Asia/Kolkata": "indian,delhi,new delhi,mumbai,bangalore,bengaluru,chennai,hyderabad",
    "Asia/Shanghai": "china,beijing,shenzhen",
    "Asia/Seoul": "korea,south korea",
    "Australia/Sydney": "australian eastern",
    "Pacific/Auckland": "new zealand,wellington",
    "UTC": "greenwich mean,coordinated universal",
}
_TOO_VAGUE = {"north", "south", "east", "west", "center", "general", "factory", "georgia"}

ABBREVIATION = "|".join(" ".join(_ABBREVIATIONS.values()).split())
OFFSET = r"(?:utc|gmt) ?([+−-]) ?(\d\d?)(?::?([0-5]\d))?"
_OFFSET = re.compile(OFFSET.replace("(?:utc|gmt)", "(?:utc|gmt)?"), re.IGNORECASE)
_LABEL_PARTS = re.compile(r"\(us (?:&|and) canada\)|[(),]", re.IGNORECASE)
_PADDING = re.compile(r"^(?:the|us) |(?: (?:standard|daylight|summer))?(?: time)?(?: ?zone)?$")


def load(name: str) -> tzinfo | None:
    """Return the zone of a stored name, or of one that was typed into a file."""
    with suppress(ZoneInfoNotFoundError, ValueError, OSError):
        return ZoneInfo(name)
    return parse(name)


def parse(words: str) -> tzinfo | None:
    """Return the one zone that the words name. Its `str` is a name for `load`."""
    words = " ".join(words.split()).strip("\"'`“”.!")
    named = [_parse_name(part.strip()) for part in _LABEL_PARTS.split(words) if part.strip()]
    # A label such as "(UTC+01:00) Berlin" or "Paris, France" counts only if its parts agree.
    found = [zone for zone in named if zone]
    if not found or len(found) < len(named):
        return None
    best = next((zone for zone in found if isinstance(zone, ZoneInfo)), found[0])
    return best if all(_list_offsets(zone) <= _list_offsets(best) for zone in found) else None


def _parse_name(words: str) -> tzinfo | None:
    if offset := _OFFSET.fullmatch(words):
        size = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        if not size:
            return ZoneInfo("UTC")
        return timezone(size if offset[1] == "+" else -size) if int(offset[2]) <= 14 else None
    names, key = _index_names(), _make_key(words)
    name = names.get(key) or names.get(_PADDING.sub("", key))
    return ZoneInfo(name) if name else None


@cache
def list_names() -> list[str]:
    """Return the database's zones, without its older names for them."""
    return sorted(["UTC", *(name for _, _, name, *_ in _read_table("zone.tab"))])


def format_clock(at: datetime) -> str:
    """Return the time of day and its zone. A bare "11:00 -03" would read as a range."""
    name = at.tzname() or ""
    return f"{at:%H:%M} {name if name[:1].isalpha() else f'UTC{name}'}"


def _make_key(name: str) -> str:
    plain = re.sub("[.\\u0300-\\u036f]", "", unicodedata.normalize("NFD", name.lower()))
    return re.sub("_|(?<=[a-z])-(?=[a-z])", " ", re.sub(" ?/ ?| - ", "/", plain))


@cache
def _index_names() -> dict[str, str]:
    known = files("tzdata").joinpath("zones").read_text("utf-8").split()
    countries = {code: name for code, name, *_ in _read_table("iso3166.tab")}
    places, in_country = {}, defaultdict(list)
    for code, _, name, *_ in _read_table("zone.tab"):
        places[name.rpartition("/")[2]] = name
        in_country[countries[code]].append(name)
    older = {name.rpartition("/")[2]: name for name in known if not name.startswith("Etc/")}
    whole = {name: each[0] for name, each in in_country.items() if _have_same_offsets(each)}
    found = older | whole | places | {name: name for name in known}
    found |= {word: name for name, words in _ABBREVIATIONS.items() for word in words.split()}
    found |= {word: name for name, words in _PLACES.items() for word in words.split(",")}
    return {key: name for each, name in found.items() if (key := _make_key(each)) not in _TOO_VAGUE}


def _read_table(name: str) -> list[list[str]]:
    lines = files("tzdata").joinpath("zoneinfo", name).read_text("utf-8").splitlines()
    return [line.split("\t") for line in lines if not line.startswith("#")]


def _list_offsets(zone: tzinfo) -> set[timedelta | None]:
    return {day.astimezone(zone).utcoffset() for day in _list_seasons()}


def _list_seasons() -> list[datetime]:
    return [datetime(datetime.now(UTC).year, month, 15, tzinfo=UTC) for month in (1, 7)]


def _have_same_offsets(names: list[str]) -> bool:
    seasons = _list_seasons()
    return len(names) == 1 or all(
        len({day.astimezone(ZoneInfo(name)).utcoffset() for name in names}) == 1 for day in seasons
    )
