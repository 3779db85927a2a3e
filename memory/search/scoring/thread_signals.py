"""The signals of group `conversation`: an answer ranks for the words of what it answers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from memory.index import traits
from memory.search.scope import Floats
from memory.search.scoring.candidates import ANCESTRY, REACH, RESPONSE, Candidates

OWN = REACH
_FADING = np.array([1, 0.95, 0.9, 0.85, 0.8, 0.75], np.float32)[:, None]  # By steps up


def compute(
    found: Candidates, groups: list[str], weights: Floats, matches: Floats
) -> dict[str, NDArray[Any]]:
    """Return signals that are all 0 outside talk among a group.

    `weights` are groups by terms, and `matches` are offsets by terms by candidates.
    """
    present, author = found.present[ANCESTRY], found.author[ANCESTRY]
    other = present & (author != found.author[OWN])
    asks = traits.count(found.traits[ANCESTRY], "asks") > 0
    own, lines = weights @ matches[OWN], weights @ matches[ANCESTRY]
    # The earlier message by someone else that matches best is taken for the question.
    fit = lines.mean(axis=1) * other * _FADING
    step, each = fit.argmax(axis=0), np.arange(len(found.row))
    asked, has_question = fit[step, each], other.any(axis=0)
    conversation = np.sort(found.conversation).searchsorted(found.conversation)
    best = np.zeros_like(own)
    for best_line, line in zip(best, own, strict=True):
        np.maximum.at(best_line, conversation, line)
    by_group = {
        "own": own,
        "parent": lines[0] * other[0],
        "question": lines[step, :, each].T * has_question,
        "root": lines[-1],
        "so_far": weights @ np.maximum(matches[ANCESTRY].max(axis=0), matches[OWN]),
        "best": best[:, conversation],
        "response": weights @ matches[RESPONSE],
    }
    own_asks = traits.count(found.traits[OWN], "asks") > 0
    responded = found.present[RESPONSE]
    opener = ~other[-1]
    length = np.log1p(found.length[OWN], dtype=np.float32) / 2
    signals = {
        f"{group}.{name}": values[at]
        for name, values in by_group.items()
        for at, group in enumerate(groups)
    }
    signals |= {
        "in_group": found.in_group,
        "opens": ~present[0],
        "by_opener": opener,
        "follows_own": present[0] & ~other[0],
        "to_opener": other[0] & (author[0] == author[-1]),
        "steps": step * has_question / 4,
        "answers": asked * asks[step, each],
        "answers_directly": asked * (step == 0),
        "answers_opener": asked * (author[step, each] == author[-1]),
        "answers_asker": asked * (author[step, each] == author[0]),
        "answers_best": np.square(asked / max(float(asked.max()), 0.05)),
        "answers_on_subject": asked * own.mean(axis=0),
        "answers_at_length": asked * length,
        "answers_by_name": asked * found.addresses,
        "by_name": found.addresses,
        "asks": own_asks,
        "asks_in_vain": own_asks & ~responded,
        "opener_matches": own.mean(axis=0) * opener,
        "responded": responded,
        "thanked": traits.has(found.traits[RESPONSE], traits.THANKS),
        "thanks": traits.has(found.traits[OWN], traits.THANKS),
        "points": traits.has(found.traits[OWN], traits.POINTS),
        "advises": traits.has(found.traits[OWN], traits.ADVISES),
        "troubled": traits.has(found.traits[OWN], traits.TROUBLED),
        "first_person": traits.count(found.traits[OWN], "first_person") > 0,
        "length": length,
    }
    return {f"conversation.{name}": values * found.in_group for name, values in signals.items()}
