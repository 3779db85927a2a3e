"""Entries that are plainly marked, such as "Decision: …" and "[action] …". They need no model."""

import re
import time
from collections.abc import Iterator

import numpy as np

from memory.formats.items import Item
from memory.formats.layout import Space
from memory.index.catalog import Catalog
from memory.index.terms import extract_terms
from memory.learning import claims, messages, speech
from memory.learning.batches import Progress
from memory.learning.record import checks, cues, storing, windows
from memory.learning.record.checks import Finding
from memory.learning.speakers import SpeakerInfo
from memory.spaces.bookkeeping.progress import ProgressLog, Stage
from memory.spaces.entries import EntryKind

MOST_IN_A_MESSAGE = 20
_LABEL = "|".join(f"(?P<{kind}>{words})" for kind, words in cues.LABELS.items())
_BULLET = r"(?:[-*•]|\d+[.)])[ \t]+"
_MARK = re.compile(
    rf"[ \t]*(?:{_BULLET})?(?P<heading>#+[ ])?[*_]*(?P<tag>[\[#])?(?:{_LABEL})\b(?![-'’])"
    r"(?P<end>[*_]*[ ]?[\]:][*_:]*)?(?P<text>.*)",
    re.IGNORECASE,
)
_ITEM = re.compile(rf"[ \t]*{_BULLET}(?:\[[ x]\] )?(.+)")
_NONE = re.compile(r"(?:none|nothing|n/a|tb[acd]|pending|not)(?: yet)?\W*$", re.IGNORECASE)
_SAID_OUTRIGHT = re.compile(
    r"(?:(?:ok|okay|so|right|alright|fyi|update|then)\W+){0,2}"
    r"we(?:['’]ve| have)? (?:decided|agreed) (?:to|on|that|not to|against) "
    r"|(?:\w+,? ){0,2}we(?:['’]re| are) going with ",
    re.IGNORECASE,
)
# Each mark has all the words of one of these, so the index finds the few messages to read.
_WORDS = ("decision", "decided", "agreed", "action", "todo", "open question", "going with")


def record(catalog: Catalog, space: Space, speakers: SpeakerInfo, seconds: float) -> Progress:
    """Store what is marked in the messages that have not been looked at, the oldest first."""
    log, deadline = ProgressLog(catalog, space, Stage.MARKED), time.monotonic() + seconds
    progress, seen = Progress(), list[Item]()
    for message in messages.iterate(catalog, space, _list_candidates(log)):
        if seen and time.monotonic() > deadline:
            progress.finished = False
            break
        if not message.drew_on and any(_extract_marked(message)):
            around = windows.read_around(catalog, message)
            for finding in find(message, around):
                progress.done[storing.store(catalog, finding, speakers)] += 1
        seen.append(message)
    log.mark_done(seen)
    del progress.done[""]
    return progress


def find(message: Item, around: list[Item]) -> list[Finding]:
    """Return the message's marked entries that pass the checks."""
    if message not in around:
        return []
    found = []
    for kind, text, line, labelled in list(_extract_marked(message))[:MOST_IN_A_MESSAGE]:
        quote = {"message": around.index(message) + 1, "quote": line[: claims.MAX_CHARS * 2]}
        proposal = {"kind": kind, "text": text, "quotes": [quote]}
        if finding := checks.check(proposal, around, marked=labelled):
            found.append(finding)
    return found


def _list_candidates(log: ProgressLog) -> list[int]:
    with log.catalog.open_index(log.space) as index:
        spoken = messages.find_spoken_rows(index, log.space)
        found = []
        for words in _WORDS:
            rows = spoken
            for term in extract_terms(words):
                rows = rows[np.isin(rows, index.table.postings.find(term)[0])]
            found.append(rows)
        rows = log.filter_pending(index, np.unique(np.concatenate(found)))
        return messages.list_keys(index, messages.sort_by_time(index, rows))


def _extract_marked(message: Item) -> Iterator[tuple[EntryKind, str, str, bool]]:
    """Yield each entry's kind, its words, the line that they are in, and if it has a label."""
    heading = None  # A mark with nothing after it applies to the list below.
    for line in filter(str.strip, message.own_text[: speech.SCANNED_CHARS].splitlines()):
        mark = _MARK.fullmatch(line)
        if mark and (mark["end"] or mark["tag"] == "#" or not mark["text"].strip(" *_")):
            kind = next(kind for kind in cues.LABELS if mark[kind])
            text = mark["text"].strip()
            heading = None if text.strip("*_") else kind
            if (len(text.split()) > 1 or checks.extract_subject(text)) and not _NONE.match(text):
                yield kind, text, line.strip(), True
        elif heading and (item := _ITEM.fullmatch(line)):
            yield heading, item[1].strip(), item[1].strip(), True
        else:
            heading = None
            said = speech.extract_assertions(line) if "we" in line.lower() else []
            yield from ((EntryKind.DECISION, s, s, False) for s in said if _SAID_OUTRIGHT.match(s))
