"""Whether a result is worth a place in a prompt, and why it was found."""

import math
import re
from itertools import compress
from typing import NamedTuple

import numpy as np

from memory.index import traits
from memory.search.everyday import EVERYDAY
from memory.search.parsing.question import Question
from memory.search.scope import Flags, Floats, Rows
from memory.search.scoring.candidates import ANCESTRY, OWN, Candidates
from memory.search.scoring.measures import Keywords
from memory.search.scoring.signals import MESSAGE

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


class _Results(NamedTuple):
    """What is known of the best candidates, which are the last axis."""

    matched: Flags  # By offset and term
    closeness: Floats | None  # By offset
    questions: Flags  # By offset: what someone else asked, that the result follows from.
    dated: Flags
    named: Flags
    asker: Flags


def assess(
    question: Question, found: Candidates, keywords: Keywords, best: Rows
) -> tuple[list[bool], list[tuple[str, ...]]]:
    """Return whether each result is relevant, and the reasons for it."""
    results = _Results(
        found.keywords.take(best, axis=2).swapaxes(0, 1) > 0,
        found.meaning[1].take(best, axis=1) if len(found.meaning) else None,
        _flag_questions(found, best),
        found.gap[best] == 0,
        found.named[best] > 0,
        found.asker[best],
    )
    return _judge(question, keywords, results).tolist(), _explain(question, results)


def flag_repeats(question: Question, found: Candidates, keywords: Keywords) -> Flags:
    """Flag the candidates that only ask what the question does."""
    if not question.forms["question"]:
        return np.zeros(len(found.row), np.bool_)
    alike = keywords.shares @ (found.keywords[:, OWN] > 0) >= REPEATED_SHARE
    if len(found.meaning):
        alike |= found.meaning[1, OWN] >= REPEATED_CLOSENESS
    brief = found.length[OWN] <= len(question.text.split()) + SPARE_WORDS
    repeats: Flags = alike & brief & traits.has(found.traits[OWN], traits.ENDS_ASKING)
    repeats &= found.kind == MESSAGE
    return repeats


def _judge(question: Question, keywords: Keywords, results: _Results) -> Flags:
    """Flag the results that are relevant. Scores only order them, and something comes first."""
    each = _compute_relevance(question, keywords, results)
    relevance = np.maximum(each[OWN], (each * results.questions).max(axis=0))
    if question.vague and (question.spans or question.named):
        fitting = (results.named | (not question.named)) & (results.dated | (not question.spans))
        relevance = np.maximum(relevance, fitting)
    leading, following = THRESHOLDS[results.closeness is not None]
    bar = np.inf if question.chatty or relevance.max() < leading else following
    relevant: Flags = relevance >= bar
    return relevant


def _flag_questions(found: Candidates, best: Rows) -> Flags:
    """Flag, as offsets by results, what someone else asked that each result follows from."""
    asks = traits.has(found.traits.take(best, axis=1), traits.ASKS)
    flags = np.zeros(asks.shape, np.bool_)
    flags[OWN - 1] = asks[OWN - 1] & ~found.in_group[best]
    if found.has_threads:
        flags[ANCESTRY] = asks[ANCESTRY]
        flags[ANCESTRY.stop - 1] = True  # A problem is often only stated, as in a forum post.
    author = found.author.take(best, axis=1)
    flags &= author != author[OWN]
    return flags


def _weigh_term(term: bytes) -> float:
    if term in EVERYDAY:
        return EVERYDAY_WORTH
    return PARTICLE_WORTH if _PARTICLES.fullmatch(term.decode(errors="ignore")) else 1


def _compute_relevance(question: Question, keywords: Keywords, results: _Results) -> Floats:
    """Return it as offsets by results."""
    # As if the memory were a little larger: in a tiny one, every word that it has is common.
    worth = [
        (1 - math.log(max(count, 1)) / math.log(keywords.total + 200)) * _weigh_term(term)
        for count, term in zip(keywords.counts, keywords.terms, strict=True)
    ]
    # A long message needn't match in full, and one everyday word is not enough for a short one.
    shares = np.array(worth, np.float32) / min(max(sum(worth), 1), 4)
    covered: Floats = np.minimum(shares @ results.matched.astype(np.float32), 1)
    covered[results.matched.all(axis=1)] = 1
    if question.spans and question.forms["question"]:
        covered += results.dated * np.float32(0.25)
    if results.closeness is None:
        return covered
    return np.asarray(0.4 * covered + np.maximum(results.closeness, 0), np.float32)


def _explain(question: Question, results: _Results) -> list[tuple[str, ...]]:
    matched, none = results.matched, np.zeros(len(results.named), np.bool_)
    others = {
        "close in meaning": none if results.closeness is None else results.closeness[OWN] >= CLOSE,
        "from the date asked about": results.dated,
        "by the person asked about": results.named,
        "said by you": results.asker if question.first_person else none,
        "it follows a question that matches": (matched.any(axis=1) & results.questions).any(axis=0),
        NEARBY: (matched[OWN - 2 : OWN + 3].any(axis=0) & ~matched[OWN]).any(axis=0),
    }

    def put_in_words(flags: tuple[bool, ...]) -> tuple[str, ...]:
        words = list(dict.fromkeys(compress(question.terms.values(), flags[len(others) :])))
        first = ["has " + ", ".join(f"“{word}”" for word in words[:4])] if words else []
        return (*first, *compress(others, flags)) or (LOOSE,)

    cases = list(map(tuple, np.array([*others.values(), *matched[OWN]]).T.tolist()))
    worded = {flags: put_in_words(flags) for flags in set(cases)}
    return [worded[flags] for flags in cases]
