"""Fit the ranker's networks and write them into the package: python -m benchmarks.fit"""

import argparse
import random
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks import datasets, irc, stores, training
from benchmarks.conversations import Conversation, Question
from benchmarks.training import Example
from memory.index.catalog import Catalog
from memory.index.network import Network
from memory.index.rows import hash_text
from memory.index.terms import extract_terms, split_words
from memory.search import ranking
from memory.search.query import extract_keywords
from memory.search.scoring import network

LOOKUPS = 12
LIMIT = 150  # As in a turn. With so many results wanted, nearly every candidate is a finalist.


def make_examples(catalog: Catalog, talks: Sequence[Conversation]) -> list[Example]:
    found = []
    for talk in talks:
        for question in (q for q in [*talk.questions, *make_lookups(talk)] if q.evidence):
            query = replace(stores.make_query(talk, question), limit=LIMIT)
            with ranking.prepare_scoring(catalog, [stores.get_space(talk)], query) as weighed:
                if weighed:
                    origins = weighed.scopes[0].rows["origin"][weighed.found.row]
                    wanted = np.array([hash_text(id) for id in question.evidence], np.uint64)
                    shares = np.isin(origins, wanted) / np.float32(len(wanted))
                    kept = ~np.isin(
                        origins, np.array([*map(hash_text, question.neutral)], np.uint64)
                    )
                    part = get_part(talk, question)
                    found.append(Example(part, weighed.names, weighed.values.T[kept], shares[kept]))
    # Outside groups the last signals are left off, as they are 0.
    names = max((each.signals for each in found), key=len)
    for at, each in enumerate(found):
        padded = np.pad(each.values, [(0, 0), (0, len(names) - len(each.signals))])
        found[at] = each._replace(signals=names, values=padded)
    return found


def get_part(talk: Conversation, question: Question) -> str:
    """Return what the question is held out with: its conversation, or its log of a real channel."""
    return question.category if talk.group == irc.GROUP else talk.name


def make_lookups(talk: Conversation) -> Iterator[Question]:
    """Yield searches for a rare word or two, which should find the messages that have them."""
    chance = random.Random(talk.name)
    held = {said.id: set(extract_terms(said.text)) for said in talk.messages}
    counts = Counter(term for found in held.values() for term in found)
    for said in chance.sample(talk.messages, LOOKUPS):
        rare = [
            word
            for word in split_words(said.text)
            if all(counts[t] < 8 for t in extract_terms(word))
        ]
        if text := " ".join(chance.sample(rare, min(len(rare), chance.randint(1, 2)))):
            having = tuple(
                id for id, found in held.items() if found.issuperset(extract_keywords(text))
            )
            yield Question(text, "lookup", having)


def calibrate(fitted: Network, lessons: Sequence[Example]) -> Network:
    """Shift the scores of talk in groups, so that its best scores as it would outside one.

    A search may span a channel, a chat and facts, and no example says how those compare.
    """
    flag = fitted.signals.index("conversation.in_group")
    others = np.array([[not name.startswith("conversation.")] for name in fitted.signals])
    grouped = (each.values.T for each in lessons if each.values[:, flag].all())
    gaps = [fitted.score(values * others).max() - fitted.score(values).max() for values in grouped]
    fitted.direct[flag] += np.mean(gaps or 0)
    return fitted


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    datasets.add_options(parser)
    _, talks = datasets.load_talks(parser.parse_args())
    with tempfile.TemporaryDirectory() as home:
        catalogs = stores.load(Path(home), talks, stores.Remembering()), Catalog(Path(home), None)
        full, plain = (
            [
                each
                for each in make_examples(catalog, talks)
                if each.conversation not in irc.HELD_OUT
            ]
            for catalog in catalogs
        )
    plans = {"keywords": (plain, ""), "meaning": (full, "wording"), "wording": (full, "")}
    fitted = {name: calibrate(training.train(*plan), plan[0]) for name, plan in plans.items()}
    training.write(network.WEIGHTS, fitted)


if __name__ == "__main__":
    main()
