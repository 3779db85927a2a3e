"""Whether a result is worth a place in a prompt, and why it was found."""

import math
import re

import numpy as np

from memory.search.everyday import EVERYDAY
from memory.search.parsing.question import Question
from memory.search.scope import Flags, Floats, Rows
from memory.search.scoring.candidates import Candidates, measure_time_gap
from memory.search.scoring.measures import Keywords
from memory.search.scoring.signals import OWN

CLOSE = 0.3  # A cosine, less the usual one.
EVERYDAY_WORTH, PARTICLE_WORTH = 0.4, 0.1
# One Thai letter or kana, or Chinese and Korean function words.
_PARTICLES = re.compile(
    "[\u0e00-\u0e7f\u3040-\u30ff은는이가을를의에도요다]|[的是了我你他她它们在有不吗呢么什哪里这那个]{1,2}"
)
# Where the best result's bearing must reach, and then the others', by keyword and with vectors.
THRESHOLDS = {False: (0.2, 0.15), True: (0.3, 0.2)}


def judge(question: Question, found: Candidates, keywords: Keywords, best: Rows) -> Flags:
    """Flag the results that are relevant.

    Scores only order them, and something always comes first.
    """
    relevance = _compute_relevance(question, found, keywords, best)
    if question.vague and (question.spans or question.named):
        relevance = np.maximum(relevance, _matches_time_and_author(question, found, best))
    leading, following = THRESHOLDS[bool(len(found.meaning))]
    return relevance >= (np.inf if question.chatty or relevance.max() < leading else following)


def _matches_time_and_author(question: Question, found: Candidates, best: Rows) -> Flags:
    fitting = found.named[best] > 0 if question.named else np.ones(len(best), np.bool_)
    if question.spans:
        fitting &= measure_time_gap(question.spans, found.at[OWN, best]) == 0
    return fitting


def _weigh_term(term: bytes) -> float:
    if term in EVERYDAY:
        return EVERYDAY_WORTH
    return PARTICLE_WORTH if _PARTICLES.fullmatch(term.decode(errors="ignore")) else 1


def _compute_relevance(
    question: Question, found: Candidates, keywords: Keywords, best: Rows
) -> Floats:
    # As if the memory were a little larger: in a tiny one, every word that it has is common.
    worth = 1 - np.log(np.maximum(keywords.counts, 1)) / math.log(keywords.total + 200)
    worth *= list(map(_weigh_term, question.terms)) or 1
    matched = found.keywords[:, OWN, best] > 0
    # A long message needn't match in full, and one everyday word is not enough for a short one.
    covered = np.minimum(worth @ matched / min(max(worth.sum(), 1), 4), 1)
    covered[matched.all(axis=0)] = 1
    if question.spans:
        inside = measure_time_gap(question.spans, found.at[OWN, best]) == 0
        covered += inside * (0.25 if question.forms["question"] else 0)
    if not len(found.meaning):
        return np.asarray(covered, np.float32)
    close = np.maximum(found.meaning[1, OWN, best], 0)
    return np.asarray(0.4 * covered + close, np.float32)


def explain(question: Question, found: Candidates, best: Rows) -> list[tuple[str, ...]]:
    matched = found.keywords[:, :, best] > 0
    nearby = (matched[:, OWN - 2 : OWN + 3].any(axis=1) & ~matched[:, OWN]).any(axis=0)
    none = np.zeros(len(best), np.bool_)
    closeness = found.meaning[1, OWN, best] if len(found.meaning) else none
    dated = measure_time_gap(question.spans, found.at[OWN, best]) == 0 if question.spans else none
    others = {
        "close in meaning": closeness >= CLOSE,
        "from the date asked about": dated,
        "by the person asked about": found.named[best] > 0,
        "said by you": found.asker[best] & question.first_person,
        "the messages around it match": nearby,
    }
    explanations = []
    applying = np.array(list(others.values())).T.tolist()
    for own, flags in zip(matched[:, OWN].T.tolist(), applying, strict=True):
        words = dict.fromkeys(
            w for w, has in zip(question.terms.values(), own, strict=False) if has
        )
        first = ["has " + ", ".join(f"“{word}”" for word in list(words)[:4])] if words else []
        rest = [reason for reason, applies in zip(others, flags, strict=True) if applies]
        explanations.append((*first, *rest) or ("loosely related",))
    return explanations
