"""Calendars and address cards, whose lines are folded and escaped."""

import quopri
import re
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from typing import Any

from memory.dates.words import WEEKDAYS
from memory.documents import decoding
from memory.documents.readers import html
from memory.documents.readers.content import (
    CUT_SHORT,
    Content,
    Cut,
    Text,
    count_unread,
    list_places,
)
from memory.documents.splitting import MAX_PLACE_CHARS

KINDS = {"VEVENT": "Event", "VTODO": "Task", "VJOURNAL": "Journal entry"}
FIELDS = {
    **{"DTSTART": "Starts", "DTEND": "Ends", "DURATION": "Lasts", "DUE": "Due"},
    **{"RRULE": "Repeats", "RDATE": "Also on", "EXDATE": "Except on"},
    **{"RECURRENCE-ID": "In place of the one on", "LOCATION": "Where", "STATUS": "Status"},
    **{"COMPLETED": "Done", "ORGANIZER": "Organiser", "ATTENDEE": "Invited", "CONTACT": "Contact"},
    **{"CATEGORIES": "Categories", "URL": "Link", "DESCRIPTION": "Notes", "COMMENT": "Comment"},
}
_CARD_NAMES = {"FN": "Name", "N": "Names", "TEL": "Phone", "ADR": "Address", "BDAY": "Birthday"}
_CARD_UNSEEN = {"BEGIN", "END", "VERSION", "PRODID", "UID", "REV", "PHOTO", "LOGO", "SOUND", "KEY"}
_RULE_WORDS = {"FREQ": "", "INTERVAL": "at intervals of ", "COUNT": "times: ", "BYDAY": "on "}
_RULE_WORDS |= {"BYMONTHDAY": "on day ", "BYMONTH": "in month "}


def read_calendar(data: bytes) -> Content:
    import icalendar

    text, note = _unfold(data)
    complete = text.rstrip().upper().endswith("END:VCALENDAR")
    if not complete:  # Keep the entries that are whole.
        ends = [match.end() for match in re.finditer(r"(?im)^END:V(?:EVENT|TODO|JOURNAL)", text)]
        text = f"{text[: ends[-1]]}\nEND:VCALENDAR"
    sections, damaged, files = [], [], 0
    for calendar in icalendar.Calendar.from_ical(text.encode(), multiple=True):
        for entry in (each for each in calendar.walk() if each.name in KINDS):
            title = " ".join(str(entry.get("SUMMARY", "")).split())
            lines = [f"{KINDS[str(entry.name)]}: {title}", *_read_fields(entry)]
            if str(calendar.get("METHOD", "")).upper() == "CANCEL":
                lines.insert(1, "This was cancelled.")
            sections.append(Text(title[:MAX_PLACE_CHARS], "\n".join(lines), Cut.PARAGRAPHS))
            files += len(_list_values(entry.get("ATTACH")))
            if entry.errors:
                damaged.append(len(sections))
    notes = [
        note,
        "" if complete else CUT_SHORT,
        list_places("Entries with a line that was not understood", damaged),
        count_unread("attachment", files),
    ]
    return Content(sections, notes)


def read_cards(data: bytes) -> Content:
    text, note = _unfold(data)
    text = re.sub(r"(?im)^.*QUOTED-PRINTABLE.*:(?:.*=\n)+", lambda m: m[0].replace("=\n", ""), text)
    sections = []
    for card in re.split(r"(?im)^BEGIN:VCARD", text):
        fields = [field for line in card.split("\n") if (field := _read_card_line(line))]
        lines = "\n".join(f"{name}: {value}" for name, value in fields)
        sections.append(Text(dict(fields).get("Name", "")[:MAX_PLACE_CHARS], lines, Cut.PARAGRAPHS))
    return Content(sections, [note])


def _unfold(data: bytes) -> tuple[str, str]:
    """Join folded lines. That comes before decoding, as a fold may fall within a letter."""
    text, note = decoding.decode(data if b"\0" in data else re.sub(rb"\r?\n[ \t]", b"", data))
    text = re.sub(r"\n[ \t]", "", text)  # In UTF-16 they are still folded.
    return "\n".join(line.rstrip() for line in text.strip().split("\n")), note


def _read_fields(entry: Any) -> Iterator[str]:
    for name, label in FIELDS.items():
        values = _list_values(entry.get(name))
        if name == "DTEND" and values and type(day := _get_moment(values[0])) is date:
            # The end is exclusive, though some programs end a day's event on that day.
            is_start = day == _get_moment(entry.get("DTSTART"))
            yield f"Last day: {_format_moment(day if is_start else day - timedelta(days=1))}"
        elif text := "; ".join(filter(None, map(_format_value, values))):
            is_page = re.search("</|<br", text)  # As Google Calendar writes notes.
            yield f"{label}: {html.convert_to_markdown(text) if is_page else text}"
    if "DESCRIPTION" not in entry and "X-ALT-DESC" in entry:
        yield f"Notes: {html.convert_to_markdown(str(entry['X-ALT-DESC']))}"


def _format_value(value: Any) -> str:
    if isinstance(value, str):
        address, about = re.sub("(?i)^mailto:", "", value).strip(), getattr(value, "params", {})
        name, answer = about.get("CN"), str(about.get("PARTSTAT", "")).lower()
        text = f"{name} <{address}>" if name and name != address else address
        return f"{text} ({answer})" if answer in {"accepted", "declined", "tentative"} else text
    if isinstance(value, dict):
        return ", ".join(
            _RULE_WORDS.get(key, f"{key.lower()} ")
            + " and ".join(map(_format_rule, _list_values(parts)))
            for key, parts in value.items()
            if key != "WKST"
        )
    if several := vars(value).get("dts") or vars(value).get("cats"):
        return "; ".join(map(_format_value, several))
    written = _format_moment(moment := _get_moment(value))
    zone = value.params.get("TZID") or (isinstance(moment, datetime) and moment.tzname())
    return f"{written} {zone}" if zone else written


def _format_rule(part: object) -> str:
    if isinstance(part, date):
        return _format_moment(part)
    if day := next((day.title() for day in WEEKDAYS if str(part).endswith(day[:2].upper())), None):
        nth = str(part)[:-2].lstrip("+")
        return {"": day, "-1": f"the last {day}"}.get(nth, f"{day} number {nth}")
    return str(part).lower()


def _get_moment(value: Any) -> object:
    return value if isinstance(value, str) else getattr(value, "dt", value)


def _format_moment(moment: object) -> str:
    if not isinstance(moment, date):
        return str(moment)
    day = f"{moment:%A} {moment.day} {moment:%B %Y} ({moment:%Y-%m-%d})"
    return f"{day} {moment:%H:%M}" if isinstance(moment, datetime) else day


def _read_card_line(line: str) -> tuple[str, str] | None:
    head, _, value = line.partition(":")
    name = head.partition(";")[0].rpartition(".")[2].upper()
    if name in _CARD_UNSEEN or not value.strip("; "):
        return None
    if "QUOTED-PRINTABLE" in head.upper():
        value, _ = decoding.decode(quopri.decodestring(value.encode()))
    value = ", ".join(filter(None, re.split(r"(?<!\\);", value)))
    value = re.sub(r"\\(.)", lambda match: "\n" if match[1] in "nN" else match[1], value)
    uses = re.findall(r"\b(?:home|work|cell|fax)\b", head.lower())
    return " ".join([_CARD_NAMES.get(name, name.capitalize()), *uses]), value


def _list_values(value: Any) -> list[Any]:
    return [] if value is None else value if isinstance(value, list) else [value]
