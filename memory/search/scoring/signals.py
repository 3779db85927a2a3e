"""The numbers that describe each candidate to the network. A name's first part is its group."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memory.formats.contents import KINDS
from memory.index import traits
from memory.kinds import ItemKind
from memory.search.parsing.question import Question
from memory.search.scope import Flags, Floats
from memory.search.scoring import thread_signals
from memory.search.scoring.candidates import BESIDE, DAY, REACH, Candidates, measure_time_gap
from memory.search.scoring.measures import Keywords, Meaning

OWN = REACH  # The candidate's place among its neighbours.
BURST_SECONDS = 1800
USUAL_AGREEMENT = 0.15  # Between unrelated tokens, for when there are too few to measure it.
MESSAGE = KINDS.index(ItemKind.MESSAGE)

Signals = dict[str, NDArray[Any] | float]
_SHIFTS = np.arange(len(traits.NAMES), dtype=np.int32)[:, None, None] * traits.BITS
_AMOUNTS = [f"style.{name}_count" for name in traits.NAMES[2:]]
_MOST = 2**traits.BITS - 1
_LEVELS = np.log2(np.arange(_MOST + 1, dtype=np.float32) + 1) / 2


def compute(
    question: Question, found: Candidates, keywords: Keywords, meaning: Meaning | None
) -> tuple[list[str], Floats]:
    """Return the signals' names, and their values by candidate."""
    counts = (found.traits[OWN - 1 : OWN + 2] >> _SHIFTS) & _MOST  # Before, own and after.
    has = dict(zip(traits.NAMES, np.minimum(counts, 1, dtype=np.float32), strict=True))
    same = (found.author[BESIDE] == found.author[OWN]) & found.present[BESIDE]
    other = found.present[BESIDE] & ~same
    burst = same & (np.abs(found.at[BESIDE] - found.at[OWN]) < BURST_SECONDS)
    burst[OWN:] = np.logical_and.accumulate(burst[OWN:])
    burst[OWN::-1] = np.logical_and.accumulate(burst[OWN::-1])
    # The last thing that someone else said, which this burst may be an answer to.
    prompt = other[OWN - 1 :: -1] & burst[OWN:0:-1]
    asked = (prompt & (found.traits[OWN - 1 :: -1] & _MOST > 0)).astype(np.float32)
    groups = {"keywords": (found.keywords, keywords.weights)}
    if meaning:
        whole = found.meaning[1:2] * np.float32(0.25 / meaning.spread)
        by_word = np.maximum(found.meaning[2:] if len(found.meaning) > 2 else whole, 0)
        close = _compute_wording_matches(found)
        groups["meaning"] = whole, np.ones(1, np.float32)
        groups["word_meaning"] = by_word, keywords.shares
        groups["wording"] = close, keywords.shares
    signals = _compute_context_signals(found, groups, burst, prompt, asked)
    signals |= _compute_keyword_signals(found, keywords)
    signals |= _compute_reweighed_signals("keywords", *groups["keywords"], keywords.rarity)
    if meaning:
        signals |= _compute_reweighed_signals("wording", *groups["wording"], keywords.rarity)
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
            **{f"style.echo_{at}": 2 * echo for at, echo in enumerate(found.echoes)},
        }
    signals |= _compute_people_signals(question, found, keywords, has)
    signals |= _compute_date_signals(question, found, has["time"][1])
    signals |= _compute_style_signals(question, found, keywords, has, other)
    signals |= zip(_AMOUNTS, _LEVELS[counts[2:, 1]], strict=True)
    signals["style.answers"] = asked.sum(axis=0)
    signals["style.burst"] = burst.sum(axis=0) / 4
    values = np.empty((len(signals), len(found.row)), np.float32)
    for line, signal in zip(values, signals.values(), strict=True):
        line[:] = signal
    return list(signals), values


def _compute_context_signals(
    found: Candidates,
    groups: dict[str, tuple[Floats, Floats]],
    burst: Flags,
    prompt: Flags,
    asked: Floats,
) -> Signals:
    """Score each candidate together with its neighbours.

    A window scores each term's best match in it, so it gains only from terms that it adds.

    Each group has its terms' matches and their weights. All go through at once, which is quicker.
    """
    matches = np.concatenate([matches for matches, _ in groups.values()])
    weights, start = np.zeros((len(groups), len(matches)), np.float32), 0
    for row, (_, own) in zip(weights, groups.values(), strict=True):
        row[start : start + len(own)] = own
        start += len(own)
    by_offset = matches.swapaxes(0, 1)
    weights /= np.maximum((weights @ by_offset[OWN]).max(axis=1, keepdims=True), 0.05)
    signals: Signals = {**thread_signals.compute(found, list(groups), weights, by_offset)}
    matches, by_offset = matches[:, BESIDE], by_offset[BESIDE]
    lines = weights @ by_offset
    near = {
        "before_2": lines[OWN - 2],
        "before": lines[OWN - 1],
        "after": lines[OWN + 1],
        "after_2": lines[OWN + 2],
        "mean": lines.sum(axis=0) / len(lines),
        "within_1": weights @ by_offset[OWN - 1 : OWN + 2].max(axis=0),
        "within_2": weights @ by_offset[OWN - 2 : OWN + 3].max(axis=0),
        "within_4": weights @ by_offset.max(axis=0),
        "so_far": weights @ by_offset[OWN - 2 : OWN + 1].max(axis=0),
        "new": weights @ np.maximum(by_offset[OWN] - by_offset[:OWN].max(axis=0), 0),
        "burst": weights @ (matches * burst).max(axis=1),
        "prompt": (lines[OWN - 1 :: -1] * prompt[:, None]).sum(axis=0),
        "question": (lines[OWN - 1 :: -1] * asked[:, None]).sum(axis=0),
    }
    for at, group in enumerate(groups):
        signals[f"{group}.own"] = lines[OWN, at]
        signals |= {f"neighbours.{group}.{name}": values[at] for name, values in near.items()}
    return signals


def _compute_reweighed_signals(
    group: str, matches: Floats, weights: Floats, rarity: Floats
) -> Signals:
    """Score with the terms weighted evenly, and with the rarest weighted most.

    Rarity is only a rough guide to what matters.
    """
    both = np.array([weights / rarity, weights * np.square(rarity)])
    both /= np.maximum(both.sum(axis=1, keepdims=True), 1e-6)
    both /= np.maximum((both @ matches[:, OWN]).max(axis=1, keepdims=True), 0.05)
    within = matches[:, OWN - 2 : OWN + 3].max(axis=1)
    signals: Signals = {}
    for name, each in zip(("even", "rare"), both, strict=True):
        signals[f"{group}.{name}"] = each @ matches[:, OWN]
        signals[f"neighbours.{group}.{name}_before"] = each @ matches[:, OWN - 1]
        signals[f"neighbours.{group}.{name}_within_2"] = each @ within
    return signals


def _compute_wording_matches(found: Candidates) -> Floats:
    """Return how far each word's best token rises above the usual.

    Without tokens, keywords stand in.
    """
    own = found.wording[:, OWN]
    known = np.sort(own[:, ~np.isnan(own[0])], axis=1)
    guess: Floats = np.minimum(found.keywords, 1) * np.float32(0.35)
    if not (count := known.shape[1]):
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
    message = found.kind == MESSAGE
    named = np.where(message, found.named, np.maximum(found.named, found.mentions))
    one, several = len(question.named) == 1, len(question.named) > 1
    bot = found.bot * np.float32(keywords.wordiness)
    # If the asker never spoke here under their id, "I" is anyone but the assistant.
    asker = (found.asker | ~message & ~found.bot) if found.asker.any() else 1 - bot
    stranger = (1 - asker) * question.first_person
    subject = named * one if question.named else asker * question.first_person
    return {
        "people.other": (1 - named) * one,
        "people.first": (named == 1) * several,
        "people.neither": (named == 0) * several,
        "people.several": float(several),
        "people.not_asker": stranger * (not question.named),
        "people.of_themselves": subject * has["first_person"][1],
        "people.told": (1 - subject) * has["second_person"][1] * (one or question.first_person),
        "people.mentioned": found.mentions * (named == 0),
        "people.bot": bot * (named == 0),
        "people.bot_asked": bot * question.second_person,
    }


def _compute_date_signals(question: Question, found: Candidates, tells_time: Floats) -> Signals:
    at = found.at[OWN]
    inside = after = before = outside = np.zeros(len(at), np.float32)
    if question.spans:
        days = measure_time_gap(question.spans, at) / DAY
        inside = (days == 0).astype(np.float32)
        after = np.exp(-np.abs(days) / 6) * (days > 0)
        before = np.exp(-np.abs(days) / 3) * (days < 0)
        nearness = inside + after + before
        outside = nearness.max() - nearness
    narrow = any(end - start < 3 * DAY for start, end in question.spans)
    dated = at[at != 0] if at.any() else at
    first = dated.min()
    return {
        "dates.inside": inside,
        "dates.on_the_day": inside * narrow,
        "dates.after": after,
        "dates.just_after": after**4 * narrow,
        "dates.before": before,
        "dates.outside": outside,
        "dates.told_later": after * tells_time,
        "dates.told": (inside + before) * tells_time,
        "dates.recent": np.maximum(at - first, 0) / max(int(dated.max() - first), DAY),
    }


def _compute_style_signals(
    question: Question, found: Candidates, keywords: Keywords, has: dict[str, Floats], other: Flags
) -> Signals:
    lengths = np.log1p(found.length[OWN - 1 : OWN + 2], dtype=np.float32) / 2
    usual = math.log1p(keywords.peoples_length) / 2
    pause = np.where(found.present[OWN - 1], np.abs(found.at[OWN] - found.at[OWN - 1]), DAY)
    return {
        **{f"style.{name}": values[1] for name, values in has.items()},
        **{f"style.wants_{name}": float(wanted) for name, wanted in question.forms.items()},
        "style.gives_time": has["time"][1] * question.forms["when"],
        "style.gives_amount": has["number"][1] * question.forms["amount"],
        "style.gives_name": has["name"][1] * question.forms["name"],
        "style.length": np.minimum(lengths[1] - usual, 1),
        "style.length_before": np.minimum(lengths[0] - usual, 1),
        "style.length_after": np.minimum(lengths[2] - usual, 1),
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
