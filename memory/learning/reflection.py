"""Turning new messages into facts."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import Any

import numpy as np

from memory.formats.items import Item, make_id
from memory.formats.layout import Space
from memory.index.catalog import Catalog
from memory.index.rows import hash_text
from memory.kinds import ItemKind
from memory.learning import batches, claims, dating, messages, speech
from memory.learning.batches import Progress
from memory.learning.claims import Claim
from memory.learning.record import statements
from memory.learning.speakers import SpeakerInfo
from memory.model import Model, estimate_tokens
from memory.model.tokens import clip
from memory.search.query import extract_keywords
from memory.spaces import facts, listings
from memory.spaces.bookkeeping.progress import ProgressLog, Stage
from memory.upkeep import corrections, derivation

ENOUGH = 8  # New messages that are worth a model call without waiting for a lull.
LULL = timedelta(minutes=3)
BATCH_MESSAGES = 16
BATCH_TOKENS = 1200
MESSAGE_TOKENS = 400
KNOWN_SHOWN = 15

INSTRUCTIONS = (
    "Find lasting facts in the messages: what each speaker states about themselves, their own life "
    "or what their group has decided. Most messages have none. Skip small talk, requests and "
    "gossip about other people, and infer nothing. For each fact give: message, its number; quote, "
    "the exact words that state it; fact, one short sentence that names the speaker and keeps "
    "their words, their language and their way of giving dates; category; importance, from 1 "
    "(trivial) to 5 (vital); action, which is add, or confirm if it repeats a known fact, or "
    "supersede if it makes one no longer true; and target, that known fact's number, or 0."
)


def reflect(
    catalog: Catalog,
    space: Space,
    model: Model,
    speakers: SpeakerInfo,
    *,
    early: bool = False,
    seconds: float = float("inf"),
) -> Progress:
    """Learn from what is waiting. Unless `early`, a few messages wait for a lull."""
    log = ProgressLog(catalog, space, Stage.REFLECTED)
    waiting = list(islice(_iterate_pending(log, set()), ENOUGH))
    now = datetime.now(UTC)
    latest = max((message.at for message in waiting if message.at), default=now - LULL)
    if not early and len(waiting) < ENOUGH and now - LULL < latest <= now:
        return Progress(next_due=latest + LULL)
    return batches.work_through(
        log,
        lambda failed: take_batch(_iterate_pending(log, failed)),
        lambda batch: learn(catalog, model, batch, speakers),
        seconds,
    )


def take_batch(waiting: Iterator[Item]) -> list[Item]:
    batch = list(islice(waiting, BATCH_MESSAGES))
    tokens = np.cumsum([estimate_tokens(extract_statements(message)) for message in batch])
    return batch[: max(1, int(tokens.searchsorted(BATCH_TOKENS)))]


def learn(
    catalog: Catalog, model: Model, batch: Sequence[Item], speakers: SpeakerInfo
) -> Counter[str]:
    """Ask about messages of one space, and apply the proposals that pass."""
    space = batch[0].space
    known = _select_related(listings.list_by_kind(catalog, space, ItemKind.FACT), batch)
    data = {
        "known_facts": [{"number": n, "fact": clip(f.text, 60)} for n, f in enumerate(known, 1)],
        "messages": [
            {"number": n, "speaker": clip(message.author, 25), "text": extract_statements(message)}
            for n, message in enumerate(batch, 1)
        ],
    }
    proposal = batches.build_schema(
        message=int,
        quote=str,
        fact=str,
        category=claims.get_categories(space.is_personal),
        importance=int,
        action=("add", "confirm", "supersede"),
        target=int,
    )
    answer = batches.ask(model, INSTRUCTIONS, data, batches.build_schema(facts=[proposal]))
    located = [(claims.locate(p, batch), p) for p in batches.coerce_objects(answer["facts"])]
    found = sorted(((s, p) for s, p in located if s), key=lambda p: batch.index(p[0].message))
    done = Counter[str]()
    for said, each in found:
        if kind := statements.choose_kind(catalog, said, each, known):
            done[statements.store(catalog, said, kind, each, known, speakers)] += 1
        elif claim := claims.check(each, said):
            done[_apply(catalog, claim, each, known, speakers)] += 1
    del done[""]
    return done


def _iterate_pending(log: ProgressLog, skip: set[str]) -> Iterator[Item]:
    """Yield what people have said and the model has not seen, oldest first."""
    catalog, passed = log.catalog, replace(log, stage=Stage.PASSED)
    skipped = np.array([*map(hash_text, skip)], np.uint64)
    while True:
        with catalog.open_index(log.space) as index:
            rows = messages.find_spoken_rows(index, log.space)
            rows = passed.filter_pending(index, log.filter_pending(index, rows))
            rows = rows[~np.isin(index.table.rows["key"][rows], skipped)]
            found = index.read_items(messages.sort_by_time(index, rows)[: messages.AT_ONCE])
        # Learning from an import is a step of its own, as it can cost a great deal.
        idle = {
            m for m in found if m.details.get("imported") or m.drew_on or not extract_statements(m)
        }
        passed.mark_done(idle)
        yield from (message for message in found if message not in idle)
        if len(rows) <= messages.AT_ONCE:
            return
        skipped = np.append(skipped, np.array([hash_text(m.id) for m in found], np.uint64))


def extract_statements(message: Item) -> str:
    own = " ".join(speech.extract_assertions(message.own_text[: speech.SCANNED_CHARS]))
    return (
        clip(own, MESSAGE_TOKENS) if len(extract_keywords(own)) > 1 or len(own.split()) > 2 else ""
    )


def _select_related(known: Sequence[Item], batch: Sequence[Item]) -> list[Item]:
    """Return the current facts that the batch is most likely to repeat or replace."""
    said = set(extract_keywords(" ".join(map(extract_statements, batch))))
    speaking = {message.speaker for message in batch}

    def measure_closeness(fact: Item) -> tuple[int, bool, float]:
        shared = said & claims.extract_subject_terms(fact.text, fact.author)
        return len(shared), fact.speaker in speaking, fact.timestamp

    return sorted(facts.select_current(known, batch), key=measure_closeness)[::-1][:KNOWN_SHOWN]


def _apply(
    catalog: Catalog,
    claim: Claim,
    proposal: Mapping[str, Any],
    shown: Sequence[Item],
    speakers: SpeakerInfo,
) -> str:
    message, action = claim.message, proposal.get("action")
    if not derivation.are_unchanged(catalog, [message]):
        return ""
    assert message.at is not None
    text = dating.anchor_dates(
        claim.text, message.at.astimezone(speakers.timezone(message.speaker))
    )
    everything = listings.list_by_kind(catalog, message.space, ItemKind.FACT)
    if any(message.citation in f.sources and f.text == text for f in everything):
        return ""  # A run that was cut short got this far.
    current = facts.select_current(everything, [message])
    named = claims.get_by_number(shown, proposal.get("target"))
    # If it was edited while the model wrote, it is no longer the fact that was meant.
    target = next((f for f in current if named and (f.id, f.text) == (named.id, named.text)), None)

    own_facts = [fact for fact in current if _has_same_speaker(fact, message)]
    for old in own_facts:
        agrees = action == "confirm" and old is target
        if claims.repeats(text, old, message.author, model_agrees=agrees):
            return "Facts confirmed" if corrections.confirm(catalog, old, message) else ""
    rival = next((old for old in own_facts if claims.denies(text, old, message.author)), None)
    if not rival and target and action == "supersede":
        entitled = target in own_facts or speakers.moderates(message.speaker)
        category = facts.get_categories(catalog, [target]).get(target.citation, "")
        if entitled and claims.has_same_subject(claim, target, category):
            rival = target
    return _add(catalog, claim, text, rival)


def _has_same_speaker(fact: Item, message: Item) -> bool:
    """Return whether one person said both.

    Names count only where there are no ids, and a bare fact belongs to its space's owner.
    """
    if fact.speaker or not fact.space.is_personal:
        return bool(fact.speaker) and fact.speaker == message.speaker
    return fact.author in {"", message.author}


def _add(catalog: Catalog, claim: Claim, text: str, rival: Item | None) -> str:
    message = claim.message
    details = {"quote": claim.quote, "importance": claim.importance}
    fact = replace(
        message,
        id=make_id(),
        kind=ItemKind.FACT,
        text=text,
        session="",
        source_id="",
        sources=(message.citation,),
        details=details,
    )
    stored = corrections.add_replacing(catalog, fact, claim.category, rival)
    if not derivation.are_unchanged(catalog, [message]):
        corrections.withdraw(catalog, [stored])
        return ""
    return "Facts superseded" if stored.get_list("replaces") else "Facts learned"
