"""Writing the Markdown of a reply, in which people's words stay words."""

import re
from datetime import datetime

from bot.events import Reply, Source
from memory.kinds import ItemKind
from memory.text import make_well_formed

SHOWN_SOURCES = 3
EXCERPT_CHARS = 300

_SPECIAL = re.compile(r"[\\`*_~|\[\]<>]|&(?=#?\w+;)|^[#+=-]", re.MULTILINE)
_LINK = re.compile(r"https?://[\w.~:/?#@!$&+,;=%-]+", re.ASCII)
_MARKED = re.compile(r"\\([^\w\s]|_)|\*\*|`|(?<!\\)\[((?:\\.|[^\\\[\]])*)\]\((https?://[^)\s]+)\)")


def escape(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", make_well_formed(text))


def format_excerpt(text: str, length: int = EXCERPT_CHARS) -> str:
    """Return the text escaped and on one line, so that it can't pass for a line of ours."""
    words = " ".join(text.split())
    return escape(words if len(words) <= length else words[: length - 1].rstrip() + "…")


def check_link(link: str) -> str:
    """Return the link if it is a plain web address. Imports and hand edits supply links too."""
    return link if _LINK.fullmatch(link) else ""


def format_day(at: datetime | None) -> str:
    return f"{at.day} {at:%b %Y}" if at else ""


def format_credit(source: Source) -> str:
    """Return who said it, when and where, as a link to the original if there is one."""
    day = format_day(source.at)
    who = source.author or source.kind
    room = 150 if source.kind == ItemKind.DOCUMENT else 40  # Its name, and the page or heading.
    label = ", ".join(format_excerpt(part, room) for part in (who, day, source.where) if part)
    return f"[{label}]({source.link})" if check_link(source.link) else label


def format_quotation(source: Source) -> str:
    ended = f", true until {format_day(source.until)}" if source.until else ""
    doubt = f", **{source.doubt}**" if source.doubt else ""
    return f"“{format_excerpt(source.text)}” ({format_credit(source)}{ended}{doubt})"


def format_footer(reply: Reply) -> str:
    """Return the small print under a reply, a line each."""
    credits = list(dict.fromkeys(map(format_credit, reply.sources)))
    more = [f"{len(credits) - SHOWN_SOURCES} more"] if len(credits) > SHOWN_SOURCES else []
    sources = ["Sources: " + " · ".join(credits[:SHOWN_SOURCES] + more)] if credits else []
    return "\n".join([*sources, *(format_excerpt(note, 1000) for note in reply.notes)])


def strip_markup(markdown: str) -> str:
    """Undo the markup that this package writes, for a terminal."""
    return _MARKED.sub(lambda m: m[1] or (f"{strip_markup(m[2])} {m[3]}" if m[3] else ""), markdown)


def format_count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
