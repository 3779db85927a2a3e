"""The terminal's adapter: `rosemary chat`, and how results look in a terminal."""

import re
import sys
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from bot.access import people
from bot.assistant.scheduled import outbox
from bot.chat import pipeline, scheduler
from bot.core import markup
from bot.events import LOCAL, Draft, Incoming, Place, Reply, Source, Speaker, Update

PLACE = Place(LOCAL, thread="terminal")
# With these, stored text could redraw the screen, set the clipboard or reverse what follows.
CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def strip_controls(text: str) -> str:
    return CONTROLS.sub("", text)


def chat(speaker: Speaker) -> None:
    """Answer each line of input until it ends."""
    if not sys.stdin.isatty():
        for line in filter(None, map(str.strip, sys.stdin)):
            _answer(speaker, line)
        return
    print(f"You are {speaker.name}. /memory help lists the commands, and Ctrl-D leaves.")
    _show_arrivals(speaker)
    for line in filter(None, _read_lines()):
        try:
            _answer(speaker, line)
        except KeyboardInterrupt:
            print()


def _read_lines() -> Iterator[str]:
    with suppress(ImportError):
        import readline  # noqa: F401 (importing it gives input() line editing)
    with suppress(EOFError, KeyboardInterrupt):
        while True:
            print()
            yield input("> ").strip()
    print()


def _answer(speaker: Speaker, text: str) -> None:
    _show_arrivals(speaker)
    _show(pipeline.respond(Incoming(speaker, PLACE, text)))


def _show_arrivals(speaker: Speaker) -> None:
    if identity := people.find(speaker):
        scheduler.run_due_for(identity)
        for arrival in outbox.list_waiting(identity):
            _show([arrival.reply])
            outbox.dismiss(identity, arrival.id)


def _show(updates: Iterable[Update]) -> None:
    shown = ""
    for update in updates:
        text = strip_controls(update.text).strip()
        # What has been printed can't be taken back, so a streamed answer stays as Markdown.
        if isinstance(update, Draft):
            if text.startswith(shown):
                print(text.removeprefix(shown), end="", flush=True)
                shown = text
            elif text:  # Progress, or an answer that follows it.
                print(f"\n{text}", end="", flush=True)
                shown = text
            continue
        if shown and text.startswith(shown):
            print(text.removeprefix(shown))
        else:
            print(("\n" if shown else "") + strip_controls(markup.strip_markup(update.text)))
        shown = ""
        for line in _format_small_print(update):
            print(f"  {strip_controls(line)}")


def _format_small_print(reply: Reply) -> Iterator[str]:
    for number, source in enumerate(reply.sources, 1):
        yield f"[{number}] {_format_credit(source)}"
    yield from (f"({note})" for note in reply.notes)


def _format_credit(source: Source) -> str:
    day = f"{source.at:%Y-%m-%d}" if source.at else ""
    words = " ".join(source.text.split())
    excerpt = words if len(words) <= 60 else f"{words[:57]}..."
    return f'{_join(source.author, day, source.where)}: "{excerpt}" {source.link}'.strip()


def format_result(found: Mapping[str, Any]) -> str:
    """Format a search result, with its text indented so that it can't pass for another."""
    heading = _join(found["author"], str(found["at"] or "")[:10], found["kind"], found["link"])
    return strip_controls(f"{heading}\n{textwrap.indent(strip_controls(found['text']), '    ')}")


def _join(*parts: str | None) -> str:
    return " ".join(", ".join(filter(None, parts)).split())
