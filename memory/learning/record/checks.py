"""Checking an entry that the model proposes against what was really said."""

import re
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from itertools import islice
from typing import Any

from memory.formats.items import Item
from memory.formats.secrets import REDACTED
from memory.index.terms import extract_terms
from memory.learning import batches, claims, speech
from memory.learning.claims import Statement
from memory.learning.record import cues
from memory.learning.speech import SCANNED_CHARS
from memory.search.everyday import find_uncommon_terms
from memory.search.query import extract_keywords
from memory.spaces.entries import CLOSABLE, EntryKind

MAX_QUOTES = 6
MAX_ADDED = 3  # Everyday words that an entry may have and its quotes lack.
MAX_PLACES = 3  # In one message, at which a quote is tried.
NEAR = 4  # Messages on either side, in which "that" is looked up and a refusal is looked for.


@dataclass(frozen=True)
class Finding:
    """An entry that has passed the checks."""

    kind: EntryKind
    text: str
    evidence: Sequence[Statement]  # In the order in which it was said.
    anchor: Statement  # What made it so. Its speaker is the entry's author.
    why: str = ""
    proposed: str = ""  # The model's own wording, which is compared and never stored.
    importance: int = 3


def check(
    proposal: Mapping[str, Any], conversation: Sequence[Item], *, marked: bool = False
) -> Finding | None:
    """Return the entry if every quote is real, and together they bear it out.

    What its writer has `marked` as an entry is taken at their word, though it sounds like less.
    """
    text, kind = proposal.get("text"), str(proposal.get("kind")).strip().lower()
    if not isinstance(text, str) or kind not in set(EntryKind):
        return None
    text = " ".join(text[: 2 * claims.MAX_CHARS].split())
    quoted = batches.coerce_list(proposal.get("quotes"))
    located = [_locate(each, conversation) for each in quoted]
    if not located or None in located:
        return None
    evidence = [each for each in dict.fromkeys(located) if each and _may_be_kept(each.sentence)]
    evidence = _add_referent(text, evidence[:MAX_QUOTES], conversation)
    evidence.sort(key=lambda each: conversation.index(each.message))
    is_plain = marked and evidence and (kind in CLOSABLE or not text.endswith(("?", "？")))
    anchor = evidence[0] if is_plain else _find_anchor(EntryKind(kind), text, evidence)
    if not anchor or _is_taken_back(anchor, evidence, conversation):
        return None
    if not (wording := _choose_wording(text, evidence, anchor)):
        return None
    why = _check_reason(proposal.get("why"), evidence)
    importance = 4 if kind == EntryKind.DECISION else 3
    if "importance" in proposal:
        importance = claims.read_importance(proposal)
    return Finding(EntryKind(kind), wording, evidence, anchor, why, text, importance)


def extract_subject(text: str) -> frozenset[bytes]:
    """Return the terms that a text is about."""
    return frozenset(find_uncommon_terms(text) - cues.FRAMING)


def swaps_choice(text: str, other: str) -> bool:
    """Tell whether each gives up what the other chooses."""
    first, second = (extract_subject(cues.find_given_up(each)) for each in (text, other))
    swapped = first <= extract_subject(other) and second <= extract_subject(text)
    return bool(first and second) and swapped and not (first <= second or second <= first)


def _get_speaker(item: Item) -> str:
    """Return who said it. An import may have names alone."""
    return item.speaker or item.author


def _locate(quoted: object, conversation: Sequence[Item]) -> Statement | None:
    """Find the words in a message. Case and spacing may differ, and a long quote may be in any."""
    if not isinstance(quoted, dict):
        return None
    words = quoted.get("quote", quoted.get("text"))  # Small models copy the keys of their input.
    if not isinstance(words, str) or not 0 < len(words := words.strip()) <= 2 * claims.MAX_CHARS:
        return None
    named = claims.get_by_number(conversation, quoted.get("message", quoted.get("number")))
    candidates = [named] if named else []
    pieces = [re.escape(words)]
    if len(parts := re.findall(r"\w+", words)) > 1:
        pieces.append(r"\W{1,4}".join(map(re.escape, parts)))
    if len(extract_terms(words)) > 2:
        candidates += conversation
    pattern = "|".join(pieces)
    if words.isascii():
        pattern = rf"(?<!\w)(?:{pattern})(?!\w)"
    for message in candidates:
        text = message.own_text[:SCANNED_CHARS]
        for match in islice(re.finditer(pattern, text, re.IGNORECASE), MAX_PLACES):
            found = speech.find_own_sentences(cues.hide_own_headings(text), *match.span())
            if sentence := text[found].strip():
                return Statement(message, sentence, match[0])
    return None


def _may_be_kept(sentence: str) -> bool:
    return not (REDACTED in sentence or speech.is_gossip(sentence) or cues.is_order(sentence))


def _add_referent(
    text: str, evidence: list[Statement], conversation: Sequence[Item]
) -> list[Statement]:
    """Add the sentence that a quoted "yes, let's do that" agrees to, if the model left it out."""
    agreeing = next((each for each in evidence if cues.is_assent(each.sentence)), None)
    missing = extract_subject(text) - _collect_terms(evidence)
    if not (agreeing and missing):
        return evidence
    at = conversation.index(agreeing.message)
    earlier = [
        Statement(message, sentence, sentence)
        for message in reversed(conversation[max(at - NEAR, 0) : at])
        for sentence in speech.extract_own_sentences(message.own_text[:SCANNED_CHARS])
        if len(sentence) <= claims.MAX_CHARS and _may_be_kept(sentence)
    ]
    best = max(earlier, key=lambda each: _count_shared(missing, each), default=None)
    return [*evidence, best] if best and _count_shared(missing, best) else evidence


def _find_anchor(kind: EntryKind, text: str, evidence: Sequence[Statement]) -> Statement | None:
    """Return the words that ask the question, or that make the rest more than a proposal."""
    if kind == EntryKind.QUESTION:  # People leave the question mark out.
        unmarked = (each for each in evidence if not cues.is_decided(each.sentence))
        asking = (each for each in evidence if cues.is_asking(each.sentence))
        return next(asking, None) or (next(unmarked, None) if text.endswith("?") else None)
    if kind == EntryKind.OBJECTION:
        return evidence[-1] if evidence else None
    if not evidence:
        return None
    subject = extract_subject(text) or set(extract_keywords(text))
    main = max(evidence, key=lambda each: _count_shared(subject, each))
    clauses = cues.split_clauses(main.sentence)
    best = max(clauses, key=lambda clause: len(subject.intersection(extract_terms(clause))))
    if not (cues.is_tentative(best) or cues.is_tentative(clauses[0])):
        return main
    firm = [
        each
        for each in evidence
        if not cues.is_tentative(each.sentence) or cues.opens_with_assent(each.sentence)
    ]
    later = [each for each in firm if evidence.index(each) > evidence.index(main)]
    for each in later:
        if cues.is_refusal(each.sentence):
            if speech.is_negated(text):  # "Shall we?" "No." is a decision not to.
                return each
        elif cues.is_assent(each.sentence) or cues.is_decided(each.sentence):
            return each
    # Agreement has too many wordings to list, so any reply counts that does not hold back.
    for each in later:
        said = each.sentence
        objects = cues.is_refusal(said) or cues.is_objection(said) or speech.is_negated(said)
        holds_back = kind == EntryKind.DECISION and (objects or cues.is_hesitation(said))
        if _get_speaker(each.message) != _get_speaker(main.message) and not holds_back:
            return each
    restating = (each for each in firm if cues.is_decided(each.sentence))
    return next((each for each in restating if _count_shared(subject, each)), None)


def _is_taken_back(
    anchor: Statement, evidence: Sequence[Statement], conversation: Sequence[Item]
) -> bool:
    """Tell whether it was a joke, or a "let's" that was turned down."""
    if cues.is_joke(anchor.sentence) or cues.is_retraction(anchor.message.own_text[:SCANNED_CHARS]):
        return True
    at, speaker = conversation.index(anchor.message), _get_speaker(anchor.message)
    after = conversation[at + 1 : at + 1 + NEAR]
    if any(cues.is_retraction(m.own_text[:200]) for m in after if _get_speaker(m) == speaker):
        return True
    speakers = {_get_speaker(each.message) for each in evidence}
    response = next((m.own_text[:200] for m in after if _get_speaker(m) != speaker), "")
    return len(speakers) == 1 and cues.is_invitation(anchor.sentence) and cues.is_refusal(response)


def _choose_wording(text: str, evidence: Sequence[Statement], anchor: Statement) -> str:
    """Return the model's words if they add nothing, the speakers' if a little, or else ""."""
    said = _collect_terms(evidence)
    names = set(extract_terms(" ".join(each.message.author for each in evidence)))
    claimed = set(extract_keywords(text)) - names
    subject = extract_subject(text) - names
    if not claimed & said or len(subject - said) > max(len(subject & said), 1):
        return ""
    main = max(evidence, key=lambda each: _count_shared(claimed, each))
    negated = speech.is_negated(main.sentence) or cues.is_refusal(anchor.sentence)
    negated |= speech.is_negated(anchor.sentence) and not cues.is_assent(anchor.sentence)
    faithful = subject <= said and len(claimed - said - cues.FRAMING) <= MAX_ADDED
    faithful &= not (swaps_choice(text, main.sentence) or _swaps_owner(text, evidence))
    if faithful and speech.is_negated(text) == negated and len(text) <= claims.MAX_CHARS:
        return text if _may_be_kept(text) else ""
    if main == anchor:
        return _shorten(main, claims.MAX_CHARS)
    pair = sorted([main, anchor], key=evidence.index)
    return " ".join(f"{e.message.author}: “{_shorten(e, claims.MAX_CHARS // 2)}”" for e in pair)


def _swaps_owner(text: str, evidence: Sequence[Statement]) -> bool:
    """Tell whether it gives a thing to one person, and the quotes plainly give it to another."""
    if any(speech.is_about_speaker(e.sentence) or cues.is_change(e.sentence) for e in evidence):
        return False  # "Kate owns it." "I'll take it over."
    said = [pair for each in evidence for pair in cues.list_owners(each.sentence)]
    for name, thing in cues.list_owners(text):
        owners = {who for who, what in said if extract_keywords(what) == extract_keywords(thing)}
        if owners and name not in owners:
            return True
    return False


def _shorten(evidence: Statement, chars: int) -> str:
    sentence = " ".join(evidence.sentence.split())
    return sentence if len(sentence) <= chars else sentence[: chars - 1].rstrip() + "…"


def _check_reason(why: object, evidence: Sequence[Statement]) -> str:
    """Return the reason if it is in the words that are quoted."""
    if not isinstance(why, str) or len(why) > claims.MAX_CHARS or not _may_be_kept(why):
        return ""
    subject = extract_subject(why)
    main = max(evidence, key=lambda each: _count_shared(subject, each))
    denied = speech.is_negated(why) and not speech.is_negated(main.sentence)
    borne_out = subject and subject <= _collect_terms(evidence) and not denied
    return " ".join(why.split()) if borne_out else ""


def _collect_terms(evidence: Sequence[Statement]) -> set[bytes]:
    return set(extract_terms(" ".join(f"{e.message.author} {e.sentence}" for e in evidence)))


def _count_shared(terms: Set[bytes], evidence: Statement) -> int:
    return len(terms & set(extract_terms(evidence.sentence)))
