"""Whether a result is worth a place in a prompt, and why it was found."""

import math
import re

import numpy as np

from memory.index import traits
from memory.search.everyday import EVERYDAY
from memory.search.parsing.question import Question
from memory.search.scope import Flags, Floats, Rows
from memory.search.scoring.candidates import ANCESTRY, Candidates, measure_time_gap
from memory.search.scoring.measures import Keywords
from memory.search.scoring.signals import MESSAGE, OWN

CLOSE = 0.3  # A cosine, less the usual one.
NEARBY, LOOSE = "the messages around it match", "loosely related"  # The weakest reasons.
REPEATED_SHARE, REPEATED_CLOSENESS, SPARE_WORDS = 0.75, 0.65, 6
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
    each = _compute_relevance(question, found, keywords, best)
    relevance = np.maximum(each[OWN], (each * _flag_questions(found, best)).max(axis=0))
    if question.vague and (question.spans or question.named):
        relevance = np.maximum(relevance, _matches_time_and_author(question, found, best))
    leading, following = THRESHOLDS[bool(len(found.meaning))]
    bar = np.inf if question.chatty or relevance.max() < leading else following
    relevant: Flags = relevance >= bar
    return relevant


def flag_repeats(question: Question, found: Candidates, keywords: Keywords) -> Flags:
    """Flag the candidates that only ask what the question does."""
    if not question.forms["question"]:
        return np.zeros(len(found.row), np.bool_)
    alike = keywords.shares @ (found.keywords[:, OWN] > 0) >= REPEATED_SHARE
    if len(found.meaning):
        alike |= found.meaning[1, OWN] >= REPEATED_CLOSENESS
    brief = found.length[OWN] <= len(question.text.split()) + SPARE_WORDS
    repeats: Flags = alike & brief & (traits.count(found.traits[OWN], "ends_asking") > 0)
    repeats &= found.kind == MESSAGE
    return repeats


def _flag_questions(found: Candidates, best: Rows) -> Flags:
    """Flag, as offsets by results, what someone else asked that each result follows from."""
    earlier = np.zeros(len(found.present), np.bool_)
    earlier[ANCESTRY] = earlier[OWN - 1] = True
    asks = traits.count(found.traits[:, best], "asks") > 0
    asks[ANCESTRY.stop - 1] = True  # A problem is often only stated, as in a forum post.
    other = found.present[:, best] & (found.author[:, best] != found.author[OWN, best])
    flags: Flags = earlier[:, None] & asks & other
    flags[OWN - 1] &= ~found.in_group[best]
    return flags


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
    """Return it as offsets by results."""
    # As if the memory were a little larger: in a tiny one, every word that it has is common.
    worth = 1 - np.log(np.maximum(keywords.counts, 1)) / math.log(keywords.total + 200)
    worth *= list(map(_weigh_term, question.terms)) or 1
    matched = found.keywords[:, :, best].swapaxes(0, 1) > 0
    # A long message needn't match in full, and one everyday word is not enough for a short one.
    covered = np.minimum(worth @ matched / min(max(worth.sum(), 1), 4), 1)
    covered[matched.all(axis=1)] = 1
    if question.spans:
        inside = measure_time_gap(question.spans, found.at[OWN, best]) == 0
        covered += inside * (0.25 if question.forms["question"] else 0)
    if not len(found.meaning):
        return np.asarray(covered, np.float32)
    close = np.maximum(found.meaning[1][:, best], 0)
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
        "it follows a question that matches": (matched & _flag_questions(found, best)).any(
            axis=(0, 1)
        ),
        NEARBY: nearby,
    }
    explanations = []
    applying = np.array(list(others.values())).T.tolist()
    for own, flags in zip(matched[:, OWN].T.tolist(), applying, strict=True):
        words = dict.fromkeys(
            w for w, has in zip(question.terms.values(), own, strict=False) if has
        )
        first = ["has " + ", ".join(f"“{word}”" for word in list(words)[:4])] if words else []
        rest = [reason for reason, applies in zip(others, flags, strict=True) if applies]
        explanations.append((*first, *rest) or (LOOSE,))
    return explanations
