"""Having the model read each conversation that has settled, for the team's record."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import numpy as np

from memory.formats.items import Item
from memory.formats.layout import Space
from memory.index.catalog import Catalog
from memory.learning import batches, claims, messages
from memory.learning.batches import Progress
from memory.learning.record import checks, cues, storing, windows
from memory.learning.speakers import SpeakerInfo
from memory.model import Model, estimate_tokens
from memory.model.tokens import clip
from memory.spaces import entries
from memory.spaces.bookkeeping.progress import ProgressLog, Stage
from memory.spaces.entries import Entry, EntryKind
from memory.upkeep import derivation

KNOWN_SHOWN = 8
CONTEXT_TOKENS = 80  # For each message from before the stretch.

INSTRUCTIONS = (
    "Keep a team's record from its chat. List only what the messages settle, by kind: decision, "
    "what the team agreed to do; owner, who is responsible for something; action, a task that "
    "someone took on; fact, how one of the team's things is set up; question, something the team "
    "must settle that nobody answered; answer, the answer to a known question; objection, a claim "
    "that a known entry is wrong. Most chat has none. Skip proposals that nobody accepted, jokes "
    "and people's private lives. For each give: quotes, the exact words that show it, each with "
    "its message's number, such as a proposal and the reply that accepts it; kind; text, one short "
    "sentence in the speakers' words and language; why, the reason if one is quoted, or an empty "
    "string; and target, the number of the known entry that it replaces, answers or objects to, "
    "or 0."
)
SCHEMA = batches.build_schema(
    facts=[
        batches.build_schema(
            quotes=[batches.build_schema(message=int, quote=str)],
            kind=tuple(map(str, EntryKind)),
            text=str,
            why=str,
            target=int,
        )
    ]
)
# Small models take the form from an example, and not from the schema.
_SAID = (
    ("Lou", "hi all, how was the weekend?"),
    ("Kim", "Can we meet at the library instead? The cafe is too loud."),
    ("Lou", "it is a longer walk but I like it"),
    ("Max", "ok then, the library from May"),
    ("Lou", "maybe we should get hats"),
    ("Max", "Noa looks after the keys"),
    ("Kim", "Who pays for the room?"),
    ("Lou", "off to lunch"),
)
_FOUND = (
    ((2, 4), "decision", "We meet at the library from May", "The cafe is too loud", 1),
    ((6,), "owner", "Noa looks after the keys", "", 0),
    ((7,), "question", "Who pays for the room?", "", 0),
)
EXAMPLE = (
    {
        "known": [{"number": 1, "kind": "decision", "text": "We meet at the cafe"}],
        "messages": [
            {"number": number, "speaker": speaker, "text": text}
            for number, (speaker, text) in enumerate(_SAID, 1)
        ],
    },
    {
        "facts": [
            {"quotes": [{"message": number, "quote": _SAID[number - 1][1]} for number in quotes]}
            | {"kind": kind, "text": text, "why": why, "target": target}
            for quotes, kind, text, why, target in _FOUND
        ]
    },
)
# For each call, beside its messages: the schema, what is known and came before, and an answer.
CALL_TOKENS = estimate_tokens(INSTRUCTIONS + json.dumps(EXAMPLE)) + 800


def record(
    catalog: Catalog,
    space: Space,
    model: Model,
    speakers: SpeakerInfo,
    *,
    run: str = "",
    early: bool = False,
    seconds: float = float("inf"),
) -> Progress:
    """Learn from what has settled, or with `early` from all. `run` names an import to read."""
    log, now = ProgressLog(catalog, space, Stage.RECORDED), datetime.now(UTC)
    waits: list[datetime] = []

    def select_settled(window: list[Item]) -> list[Item]:
        settled, due = (window, None) if early else windows.split_settled(window, now)
        waits.extend([due] if due else [])
        return settled

    waiting = filter(None, map(select_settled, iterate_windows(catalog, space, run)))
    progress = batches.work_through(
        log,
        lambda _: next(waiting, []),
        lambda window: learn(catalog, model, window, speakers),
        seconds,
    )
    progress.next_due = min(waits, default=None)
    return progress


def iterate_windows(catalog: Catalog, space: Space, run: str) -> Iterator[list[Item]]:
    """Yield the unread stretches of an import, or with no `run` of what the bot heard itself."""
    if space.is_personal:
        return
    passed = ProgressLog(catalog, space, Stage.UNRECORDED)
    with catalog.open_index(space) as index:
        rows = messages.find_spoken_rows(index, space)
        rows = ProgressLog(catalog, space, Stage.RECORDED).filter_pending(index, rows)
        rows = rows if run else passed.filter_pending(index, rows)
        rows = messages.sort_by_time(index, rows)
        sessions = index.table.rows["session"][rows]
        # Sessions go in the order in which they began.
        _, firsts, which = np.unique(sessions, return_index=True, return_inverse=True)
        keys = messages.list_keys(index, rows[np.argsort(firsts[which], kind="stable")])

    def select() -> Iterator[Item]:
        imported: list[Item] = []
        for message in messages.iterate(catalog, space, keys):
            if message.details.get("imported", "") == run and not message.drew_on:
                passed.mark_done(imported)
                imported.clear()
                yield message
            elif not run:
                imported.append(message)
        passed.mark_done(imported)

    yield from windows.cut(select())


def learn(
    catalog: Catalog, model: Model, window: Sequence[Item], speakers: SpeakerInfo
) -> Counter[str]:
    """Ask about one stretch, and store the proposals that pass."""
    said = _leave_out_requests(catalog, window)
    if not any(
        cues.is_assent(t) or checks.extract_subject(t) for t in map(windows.get_words, said)
    ):
        return Counter()
    around = windows.read_around(catalog, window[0])
    before = around[: around.index(window[0])] if window[0] in around else []
    conversation = [*_leave_out_requests(catalog, before), *said]
    known = _select_known(entries.list_entries(catalog, window[0].space), conversation)
    answer = batches.ask(model, INSTRUCTIONS, describe(known, conversation, said), SCHEMA, EXAMPLE)
    proposals = (_replace_copied(each, known) for each in batches.coerce_objects(answer["facts"]))
    checked = [(checks.check(each, conversation), each) for each in proposals]
    # What rests only on the messages before has been read already, and may have been undone.
    passed = [(f, p) for f, p in checked if f and any(e.message in said for e in f.evidence)]
    passed.sort(key=lambda pair: conversation.index(pair[0].anchor.message))
    shown, done = [each.item for each in known], Counter[str]()
    for finding, proposal in passed:
        named = claims.get_by_number(shown, proposal.get("target"))
        done[storing.store(catalog, finding, speakers, named, conversation)] += 1
    del done[""]
    return done


def describe(
    known: Sequence[Entry], conversation: Sequence[Item], new: Sequence[Item]
) -> dict[str, object]:
    """Return what the model is given."""
    return {
        "known": [
            {"number": number, "kind": each.kind, "text": clip(each.item.text, 50)}
            for number, each in enumerate(known, 1)
        ],
        "messages": [
            {
                "number": number,
                "speaker": clip(each.author, 25),
                "text": windows.get_words(
                    each, windows.MESSAGE_TOKENS if each in new else CONTEXT_TOKENS
                ),
            }
            for number, each in enumerate(conversation, 1)
        ],
    }


def _replace_copied(proposal: dict[str, Any], known: Sequence[Entry]) -> dict[str, Any]:
    """Mend a proposal that has a known entry's text, as small models give for its replacement.

    The text becomes the quote that decides. With none, the proposal is left with no text.
    """
    texts = [each.item.text for each in known]
    if proposal.get("text") not in texts or proposal.get("kind") == EntryKind.ANSWER:
        return proposal
    quotes = (str(each.get("quote")) for each in batches.coerce_objects(proposal.get("quotes")))
    deciding = [each for each in quotes if cues.is_decided(each) or each == proposal["text"]]
    target = texts.index(proposal["text"]) + 1
    return proposal | {"text": deciding[-1] if deciding else None, "target": target}


def _leave_out_requests(catalog: Catalog, said: Sequence[Item]) -> list[Item]:
    """Return what people said to each other. Reflection reads what they said to the bot."""
    alone = [replace(message, session="") for message in said]  # So no summary is read.
    answered = {reply.question for reply in derivation.find_derived(catalog, alone, ())}
    return [m for m in said if m.citation not in answered and m.own_text.strip()]


def _select_known(known: Sequence[Entry], conversation: Sequence[Item]) -> list[Entry]:
    """Return the current entries that the conversation is most likely to bear on."""
    said = checks.extract_subject(" ".join(map(windows.get_words, conversation)))
    cited = {message.citation for message in conversation}

    def measure_closeness(entry: Entry) -> int:
        is_here = not cited.isdisjoint(entry.item.sources)
        return len(said & checks.extract_subject(entry.item.text)) + 2 * is_here

    current = entries.select_current(known, conversation)[::-1]
    return sorted(current, key=measure_closeness, reverse=True)[:KNOWN_SHOWN]
