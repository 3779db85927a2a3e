"""The numbers that describe each candidate to the network. A name's first part is its group."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memory.formats.contents import KINDS
from memory.index import traits
from memory.kinds import ItemKind
from memory.search.parsing.question import FORMS, Question
from memory.search.scope import Flags, Floats
from memory.search.scoring import thread_signals
from memory.search.scoring.candidates import BESIDE, DAY, ECHOED, OWN, Candidates
from memory.search.scoring.measures import Keywords, Meaning
from memory.search.scoring.naming import Signals, combine, flatten

BURST_SECONDS = 1800
USUAL_AGREEMENT = 0.15  # Between unrelated tokens, for when there are too few to measure it.
MESSAGE = KINDS.index(ItemKind.MESSAGE)

_SHIFTS = np.arange(len(traits.NAMES), dtype=np.int32)[:, None, None] * traits.BITS
_LEVELS = np.log2(np.arange(traits.MOST + 1, dtype=np.float32) + 1) / 2
_TRAITS = combine("style.{}", traits.NAMES)
_AMOUNTS = combine("style.{}_count", traits.NAMES[2:])
_WANTS = combine("style.wants_{}", tuple(FORMS))
_ECHOES = tuple(f"style.echo_{at}" for at in range(len(ECHOED)))
_LENGTHS = ("style.length_before", "style.length", "style.length_after")
_DATES = combine(
    "dates.{}",
    ("inside", "on_the_day", "after", "just_after", "before", "outside", "told_later", "told"),
)
# Each term's match in a candidate's surroundings, in the ways that `_pool_neighbours` takes it.
_POOLS = """before_2 before own after after_2 within_1 so_far within_2 within_4 new burst mean
prompt question""".split()
_NEAR = tuple("{}.own" if name == "own" else f"neighbours.{{}}.{name}" for name in _POOLS)
_REWEIGHED = ("neighbours.{}_before", "{}", "neighbours.{}_within_2")
_REWEIGHED_POOLS = np.array([_POOLS.index(name) for name in ("before", "own", "within_2")])


def compute(
    question: Question, found: Candidates, keywords: Keywords, meaning: Meaning | None
) -> tuple[list[str], Floats]:
    """Return the signals' names, and their values by candidate.

    Those of `conversation` come last, and are left out where they would all be 0.
    """
    counts = (found.traits[OWN - 1 : OWN + 2] >> _SHIFTS) & traits.MOST  # Before, own and after.
    present = np.minimum(counts, 1).astype(np.float32)
    has = dict(zip(traits.NAMES, present, strict=True))
    other = found.author[BESIDE] != found.author[OWN]
    burst = (np.abs(found.at[BESIDE] - found.at[OWN]) < BURST_SECONDS) & found.present[BESIDE]
    burst &= ~other
    burst[OWN:] = np.logical_and.accumulate(burst[OWN:])
    burst[OWN::-1] = np.logical_and.accumulate(burst[OWN::-1])
    # The last thing that someone else said, which this burst may be an answer to.
    prompt = other[:OWN] & burst[1 : OWN + 1]
    asked = prompt & traits.has(found.traits[:OWN], traits.ASKS)
    signals = _compute_keyword_signals(found, keywords)
    signals |= _compute_people_signals(question, found, keywords, has)
    signals |= _compute_date_signals(question, found, has["time"][1])
    signals |= _compute_style_signals(question, found, keywords, has, other)
    signals[_TRAITS] = present[:, 1]
    signals[_AMOUNTS] = _LEVELS.take(counts[2:, 1])
    signals["style.answers"] = asked.any(axis=0)
    signals["style.burst"] = burst.sum(axis=0) / 4
    groups = {"keywords": (found.keywords, keywords.weights)}
    if meaning:
        whole = found.meaning[1:2] * np.float32(0.25 / meaning.spread)
        by_word = np.maximum(found.meaning[2:] if len(found.meaning) > 2 else whole, 0)
        close = _compute_wording_matches(found)
        groups["meaning"] = whole, np.ones(1, np.float32)
        groups["word_meaning"] = by_word, keywords.shares
        groups["wording"] = close, keywords.shares
        signals |= {
            "wording.absolute": 3 * keywords.shares @ close[:, OWN],
            "wording.peaks": 3 * np.sqrt(keywords.shares @ np.square(close[:, OWN])),
            "wording.weakest": 3 * close[:, OWN].min(axis=0),
            "meaning.absolute": found.meaning[1, OWN],
            "meaning.best": float(found.meaning[1, OWN].max()),
            "meaning.standing_out": whole[0, OWN],
            "word_meaning.peaks": np.sqrt(keywords.shares @ np.square(by_word[:, OWN])),
            "word_meaning.weakest": by_word[:, OWN].min(axis=0),
            "style.typical": found.meaning[0, OWN] * 3,
            _ECHOES: 2 * found.echoes,
        }
    # All groups go through at once, as offsets by terms by candidates.
    matches = np.concatenate([each.swapaxes(0, 1) for each, _ in groups.values()], axis=1)
    names, (reweighed, weights) = tuple(groups), _weigh_terms(groups, keywords.rarity)
    weights /= np.maximum((weights @ matches[OWN]).max(axis=1, keepdims=True), 0.05)
    lines = weights @ _pool_neighbours(matches[BESIDE], burst, prompt, asked)
    signals[combine(_NEAR, names)] = lines[:, : len(names)]
    signals[combine(_REWEIGHED, reweighed)] = lines.take(_REWEIGHED_POOLS, 0)[:, len(names) :]
    if found.has_threads:
        signals |= thread_signals.compute(found, names, weights[: len(names)], matches)
    return flatten(signals, len(found.row))


def _weigh_terms(
    groups: dict[str, tuple[Floats, Floats]], rarity: Floats
) -> tuple[tuple[str, ...], Floats]:
    """Return a line of weights for each group, over all groups' terms, then more and their names.

    Those weigh the terms evenly, and the rarest most: rarity is only a rough guide to what matters.
    """
    twice = [name for name in ("keywords", "wording") if name in groups]
    width = sum(len(own) for _, own in groups.values())
    weights = np.zeros((len(groups) + 2 * len(twice), width), np.float32)
    factors, start = np.array([1 / rarity, np.square(rarity)]), 0
    for line, (name, (_, own)) in enumerate(groups.items()):
        terms = slice(start, start + len(own))
        weights[line, terms], start = own, terms.stop
        if name in twice:
            at = len(groups) + 2 * twice.index(name)
            weights[at : at + 2, terms] = own * factors
    more = weights[len(groups) :]
    more /= np.maximum(more.sum(axis=1, keepdims=True), 1e-6)
    return tuple(f"{name}.{way}" for name in twice for way in ("even", "rare")), weights


def _pool_neighbours(matches: Floats, burst: Flags, prompt: Flags, asked: Flags) -> Floats:
    """Return each term's match in each of `_POOLS`.

    A window has each term's best match in it, so it gains only from terms that it adds.
    """
    before_2, before, own, after, after_2 = near = matches[OWN - 2 : OWN + 3]
    with_before, earlier = np.maximum(before, own), matches[:OWN].max(axis=0)
    within_1 = np.maximum(with_before, after)
    pooled = [
        within_1,
        np.maximum(with_before, before_2),
        np.maximum(within_1, np.maximum(before_2, after_2)),
        matches.max(axis=0),
        np.maximum(own - earlier, 0),
        (matches * burst[:, None].astype(np.float32)).max(axis=0),
        matches.sum(axis=0) / len(matches),
        *np.einsum("otc,koc->ktc", matches[:OWN], np.array([prompt, asked], np.float32)),
    ]
    return np.concatenate([near, pooled])


def _compute_wording_matches(found: Candidates) -> Floats:
    """Return how far each word's best token rises above the usual.

    For a row whose tokens were not read, it is estimated from keywords and meaning.
    """
    by_word = found.meaning[-len(found.keywords) :]
    guess: Floats = np.minimum(found.keywords, 1) * np.float32(0.26)  # By least squares.
    guess += np.maximum(0.43 * by_word + 0.03, 0)
    known = np.sort(found.wording[:, OWN], axis=1)  # NaN goes last.
    if not (count := np.count_nonzero(~np.isnan(known[0]))):
        return guess
    usual = np.minimum(known[:, count // 4, None, None], USUAL_AGREEMENT if count < 20 else 1)
    return np.where(np.isnan(found.wording), guess, np.maximum(found.wording - usual, 0))


def _compute_keyword_signals(found: Candidates, keywords: Keywords) -> Signals:
    matched = (found.keywords[:, OWN] > 0).astype(np.float32)
    rarity = keywords.rarity / np.float32(math.log(keywords.total + 2))
    covered = keywords.shares @ matched
    return {
        "keywords.covered": covered,
        "keywords.best": float(covered.max()),
        "keywords.rarest": (rarity[:, None] * matched).max(axis=0),
        "keywords.amount": np.log1p(rarity @ found.keywords[:, OWN]),
        "keywords.asked": math.log(len(rarity)) / 2,
    }


def _compute_people_signals(
    question: Question, found: Candidates, keywords: Keywords, has: dict[str, Floats]
) -> Signals:
    """Return the signals. Those that the question gives no cause for are a plain 0."""
    message = found.kind == MESSAGE
    named = np.maximum(found.named, found.mentions & ~message)
    one, several, unnamed = len(question.named) == 1, len(question.named) > 1, named == 0
    bot = found.bot * np.float32(keywords.wordiness)
    subject: NDArray[Any] | int = named if one else 0
    stranger: NDArray[Any] | int = 0
    if question.first_person and not question.named:
        # If the asker never spoke here under their id, "I" is anyone but the assistant.
        subject = (found.asker | ~message & ~found.bot) if found.asker.any() else 1 - bot
        stranger = 1 - subject
    told = one or question.first_person
    return {
        "people.other": one and 1 - named,
        "people.first": several and named == 1,
        "people.neither": several and unnamed,
        "people.several": several,
        "people.not_asker": stranger,
        "people.of_themselves": subject * has["first_person"][1],
        "people.told": told and (1 - subject) * has["second_person"][1],
        "people.mentioned": found.mentions & unnamed,
        "people.bot": bot * unnamed,
        "people.bot_asked": question.second_person and bot,
    }


def _compute_date_signals(question: Question, found: Candidates, tells_time: Floats) -> Signals:
    at = found.at[OWN]
    dated = at if at.all() or not at.any() else at[at != 0]
    first = int(dated.min())
    recent = np.maximum(at - first, 0) / max(int(dated.max()) - first, DAY)
    if not question.spans:
        return {"dates.recent": recent, _DATES: 0}
    days = found.gap / DAY
    inside = (days == 0).astype(np.float32)
    after = np.exp(-np.abs(days) / 6) * (days > 0)
    before = np.exp(-np.abs(days) / 3) * (days < 0)
    nearness = inside + after + before
    narrow = any(end - start < 3 * DAY for start, end in question.spans)
    return {
        "dates.recent": recent,
        "dates.inside": inside,
        "dates.on_the_day": narrow and inside,
        "dates.after": after,
        "dates.just_after": narrow and after**4,
        "dates.before": before,
        "dates.outside": nearness.max() - nearness,
        "dates.told_later": after * tells_time,
        "dates.told": (inside + before) * tells_time,
    }


def _compute_style_signals(
    question: Question, found: Candidates, keywords: Keywords, has: dict[str, Floats], other: Flags
) -> Signals:
    lengths = np.log1p(found.length[OWN - 1 : OWN + 2], dtype=np.float32) / 2
    usual = math.log1p(keywords.peoples_length) / 2
    pause = np.where(found.present[OWN - 1], np.abs(found.at[OWN] - found.at[OWN - 1]), DAY)
    return {
        _WANTS: np.array([[question.forms[name]] for name in FORMS]),
        "style.gives_time": question.forms["when"] and has["time"][1],
        "style.gives_amount": question.forms["amount"] and has["number"][1],
        "style.gives_name": question.forms["name"] and has["name"][1],
        _LENGTHS: np.minimum(lengths - usual, 1),
        "style.long": np.minimum(found.length[OWN] / keywords.peoples_length, 3) / 2,
        "style.early": 1 - found.present[:OWN].sum(axis=0) / OWN,
        "style.short": found.length[OWN] < 4,
        "style.usual_length": min(max(usual, 0.9), 1.8),
        "style.pause": np.log1p(np.minimum(pause, DAY) / 600) / 4,
        "style.opening": ~found.present[OWN - 2],
        "style.closing": ~found.present[OWN + 2],
        "style.replies": other[OWN - 1],
        "style.replied_to": other[OWN + 1],
        "style.asked_about": has["asks"][2] * other[OWN + 1],
        "style.matched_by_reply": has["first_person"][2] * other[OWN + 1],
        "style.remarked_on": has["second_person"][2] * other[OWN + 1],
    }
