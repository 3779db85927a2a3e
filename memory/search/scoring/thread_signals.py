"""The signals of group `conversation`: an answer ranks for the words of what it answers."""

import numpy as np

from memory.index import traits
from memory.search.scope import Floats
from memory.search.scoring.candidates import ANCESTRY, OWN, RESPONSE, Candidates
from memory.search.scoring.naming import Signals, combine

_FADING = np.array([1, 0.95, 0.9, 0.85, 0.8, 0.75], np.float32)[:, None]  # By steps up
_CUES = {
    "asks": traits.ASKS,
    "thanks": traits.THANKS,
    "points": traits.POINTS,
    "advises": traits.ADVISES,
    "troubled": traits.TROUBLED,
    "first_person": traits.make_mask("first_person"),
}
_MASKS = np.array(list(_CUES.values()), np.int32)[:, None]


def compute(
    found: Candidates, groups: tuple[str, ...], weights: Floats, matches: Floats
) -> Signals:
    """Return signals that are all 0 outside talk among a group.

    `weights` are groups by terms, and `matches` are offsets by terms by candidates.
    """
    author, parent = found.author[ANCESTRY], found.present[ANCESTRY.start]
    other = author != found.author[OWN]
    own, lines = weights @ matches[OWN], weights @ matches[ANCESTRY]
    # The earlier message by someone else that matches best is taken for the question.
    fit = lines.sum(axis=1) * (other * (_FADING / len(groups)))
    step, each = fit.argmax(axis=0), np.arange(len(found.row))
    asked, has_question, asker = fit[step, each], other.any(axis=0), author[step, each]
    conversation = np.sort(found.conversation).searchsorted(found.conversation)
    best = np.zeros_like(own)
    for best_line, line in zip(best, own, strict=True):
        np.maximum.at(best_line, conversation, line)
    by_group = {
        "conversation.{}.own": own,
        "conversation.{}.parent": lines[0] * other[0],
        "conversation.{}.question": lines[step, :, each].T * has_question,
        "conversation.{}.root": lines[-1],
        "conversation.{}.so_far": weights @ np.maximum(matches[ANCESTRY].max(axis=0), matches[OWN]),
        "conversation.{}.best": best.take(conversation, axis=1),
        "conversation.{}.response": weights @ matches[RESPONSE],
    }
    cues = dict(zip(_CUES, found.traits[OWN] & _MASKS > 0, strict=True))
    responded, opener = found.present[RESPONSE], ~other[-1]
    length = np.log1p(found.length[OWN], dtype=np.float32) / 2
    on_subject = own.sum(axis=0) / len(groups)
    single = cues | {
        "in_group": found.in_group,
        "opens": ~parent,
        "by_opener": opener,
        "follows_own": parent & ~other[0],
        "to_opener": other[0] & (author[0] == author[-1]),
        "steps": step * has_question / 4,
        "answers": asked * traits.has(found.traits[ANCESTRY][step, each], traits.ASKS),
        "answers_directly": asked * (step == 0),
        "answers_opener": asked * (asker == author[-1]),
        "answers_asker": asked * (asker == author[0]),
        "answers_best": np.square(asked / max(float(asked.max()), 0.05)),
        "answers_on_subject": asked * on_subject,
        "answers_at_length": asked * length,
        "answers_by_name": asked * found.addresses,
        "by_name": found.addresses,
        "asks_in_vain": cues["asks"] & ~responded,
        "opener_matches": on_subject * opener,
        "responded": responded,
        "thanked": traits.has(found.traits[RESPONSE], traits.THANKS),
        "length": length,
    }
    names = combine(tuple(by_group), groups) + combine("conversation.{}", tuple(single))
    values = np.concatenate([*by_group.values(), np.array(list(single.values()), np.float32)])
    return {names: values * found.in_group.astype(np.float32)}
