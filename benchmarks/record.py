"""How many right entries of the team's record the checks keep, and how many wrong ones they drop.

    uv run python -m benchmarks.record [--misses]

A label is `= kind | quotes | text` for a right proposal, and begins with `x` for a wrong one. A
quote is a message's number, and then its words unless it is the whole message. A block holds an
invented chat, or begins with `# ` and the name of an IRC log, whose line numbers it then uses.
"""

import random
import re
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from benchmarks import irc
from benchmarks.conversations import DATA
from memory.formats.items import Item
from memory.formats.layout import Space
from memory.kinds import ItemKind
from memory.learning.record import checks, marks, windows

SPACE = Space.channel("team", "channel")
SETS = ("development", "held-out")


@dataclass(frozen=True)
class Case:
    source: str
    right: bool
    proposal: dict[str, Any]
    conversation: list[Item]


def read_cases(name: str) -> Iterator[Case]:
    for block in (DATA / "record" / f"{name}.txt").read_text("utf-8").strip().split("\n\n"):
        lines = block.splitlines()
        labels = [line for line in lines if line[:2] in {"= ", "x "}]
        if not lines[0].startswith("# "):
            said = (line.split(": ", 1) for line in lines if line not in labels)
            chat = [_make_message(str(n), *each) for n, each in enumerate(said, 1)]
            yield from (_read_label("Invented chats", label, chat) for label in labels)
        elif not irc.explain_absence():
            log = read_meeting(lines[0][2:])
            yield from (_read_label("Real meetings", label, log) for label in labels)


def read_meeting(name: str) -> list[Item]:
    """Return what people said. The meeting's bot repeats them, and no bot is learned from."""
    said = (each for each in irc.read_log(name) if each.author != "MootBot")
    return [_make_message(each.id.partition(":")[2], each.author, each.text) for each in said]


def invent_quotes(case: Case, chance: random.Random) -> Iterator[dict[str, Any]]:
    """Yield the proposal with one quote changed to words that nobody said, in several ways."""
    quotes = case.proposal["quotes"]
    said = [" ".join(re.findall(r"\w+", each.text.lower())) for each in case.conversation]
    for position, quote in enumerate(quotes):
        words, other = quote["quote"].split(), chance.choice(case.conversation).text.split()
        at = len(words) // 2
        for changed in (
            [*words[:at], "not", *words[at:]],
            [*words[:at], "Tuesday", *words[at + 1 :]],
            [*words[:at], *words[at + 1 :]],
            [*words, "and", "we", "all", "agreed"],
            [*words[: at + 1], *other[len(other) // 2 :]],
            words[::-1],
            case.proposal["text"].split(),
        ):
            bare = " ".join(re.findall(r"\w+", " ".join(changed).lower()))
            if bare and not any(f" {bare} " in f" {text} " for text in said):
                invented = quote | {"quote": " ".join(changed)}
                others = [*quotes[:position], invented, *quotes[position + 1 :]]
                yield case.proposal | {"quotes": others}


def measure(name: str, show_misses: bool) -> dict[str, Counter[str]]:
    counts: dict[str, Counter[str]] = {}
    chance = random.Random(0)
    for case in read_cases(name):
        count = counts.setdefault(case.source, Counter())
        found = checks.check(case.proposal, case.conversation)
        if show_misses and bool(found) != case.right:
            print("dropped" if case.right else "kept", case.proposal)
        if not case.right:
            count.update(wrong=1, wrong_dropped=not found)
            continue
        count.update(right=1, kept=bool(found), worded=bool(found and found.text == found.proposed))
        for proposal in invent_quotes(case, chance):
            count.update(invented=1, invented_dropped=not checks.check(proposal, case.conversation))
    return counts


def count_marks() -> tuple[int, int, int]:
    """Return how many lines use the meeting bot's tags, how many of those are kept, and others."""
    tagged = kept = others = 0
    for name in (each for each in irc.list_logs() if each.startswith("ubuntu-meeting")):
        for message in read_meeting(name):
            has_tag = bool(re.match(r"(?i)\[(?:action|agreed)\]", message.text))
            found = bool(marks.find(message, [message]))
            tagged, kept = tagged + has_tag, kept + (has_tag and found)
            others += found and not has_tag
    return tagged, kept, others


def _make_message(id: str, author: str, text: str) -> Item:
    return Item(id, ItemKind.MESSAGE, SPACE, text, author, datetime(2026, 1, 1, tzinfo=UTC))


def _read_label(source: str, label: str, said: list[Item]) -> Case:
    kind, quoted, text = label[2:].split(" | ")
    cited = [each.partition(" ")[::2] for each in re.split(r"; (?=\d)", quoted)]
    places = [[message.id for message in said].index(id) for id, _ in cited]
    start = max(min(places) - windows.CONTEXT, 0)
    quotes = [
        {"message": at - start + 1, "quote": words or said[at].text}
        for at, (_, words) in zip(places, cited, strict=True)
    ]
    proposal = {"kind": kind, "text": text, "quotes": quotes}
    return Case(source, label[0] == "=", proposal, said[start : max(places) + windows.CONTEXT + 1])


def main() -> None:
    print(
        "| Set | Right, kept | In the proposed words | Invented quotes, dropped | Wrong, dropped |"
    )
    print("|---|---|---|---|---|")
    for name in SETS:
        for source, n in measure(name, "--misses" in sys.argv).items():
            print(
                f"| {source}, {name} | {n['kept']} of {n['right']} ({n['kept'] / n['right']:.0%}) "
                f"| {n['worded']} | {n['invented_dropped']} of {n['invented']} "
                f"| {n['wrong_dropped']} of {n['wrong']} |"
            )
    if absence := irc.explain_absence():
        print(absence)
    else:
        print(
            "Tagged lines: {}. Kept with no model: {}. Other lines kept: {}.".format(*count_marks())
        )


if __name__ == "__main__":
    main()
