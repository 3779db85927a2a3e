"""Evidence recall@10 through the product's search: python -m benchmarks.recall"""

import argparse
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from statistics import fmean

import numpy as np

from benchmarks import datasets, fit, irc, peers, stores, training
from benchmarks.conversations import Conversation, Question
from memory.index.catalog import Catalog
from memory.search import ranking
from memory.search.query import Hit
from memory.search.scoring.network import Networks

FOLDS = 5
MEMBERS = 4  # A third of the shipped ranker, as it is fitted five times.
ABLATION_MEMBERS = 2  # Quicker, so "nothing" is there to compare with.
GROUPS = ("nothing", "keywords", "meaning", "word_meaning", "wording")
GROUPS += ("neighbours", "conversation", "people", "dates", "style")

Results = list[tuple[Conversation, Question, list[Hit]]]


def fit_held_out(
    lessons: Sequence[training.Example], talks: Sequence[Conversation], without: str = ""
) -> dict[str, Networks]:
    """Fit networks for each conversation or log without it. A fold holds one of LoCoMo's."""
    networks: dict[str, Networks] = {}
    for fold in range(FOLDS):
        names = {name for parts in _list_parts(talks) for name in parts[fold::FOLDS]}
        others = [each for each in lessons if each.conversation not in names]
        fitted = training.train(others, without, ABLATION_MEMBERS if without else MEMBERS)
        fitted = fit.calibrate(fitted, others)
        networks |= dict.fromkeys(names, dict.fromkeys(("keywords", "meaning", "wording"), fitted))
    return networks


def _list_parts(talks: Sequence[Conversation]) -> tuple[list[str], list[str]]:
    logs = {asked.category for talk in talks if talk.group == irc.GROUP for asked in talk.questions}
    return [talk.name for talk in talks if talk.group != irc.GROUP], sorted(logs)


def ask(catalog: Catalog, talks: Sequence[Conversation], networks: dict[str, Networks]) -> Results:
    """Search for every question, with its conversation's own networks or else the shipped ones."""

    def search(talk: Conversation, question: Question) -> list[Hit]:
        query = stores.make_query(talk, question)
        own = networks.get(fit.get_part(talk, question))
        return ranking.search(catalog, [stores.get_space(talk)], query, own)

    return [(talk, asked, search(talk, asked)) for talk in talks for asked in talk.questions]


def measure_recall(
    results: Results, by: Callable[[Conversation, Question], str]
) -> dict[str, float]:
    return _compute_percentages(
        (by(talk, question), question.measure_share([hit.item.source_id for hit in hits]))
        for talk, question, hits in results
        if question.evidence
    )


def get_set(talk: Conversation, question: Question) -> str:
    return talk.group


def get_category(talk: Conversation, question: Question) -> str:
    """Return the kind of question, or for a log its channel."""
    return question.category.partition(".")[0]


def measure_gate(results: Results) -> dict[str, float]:
    """Return how often the relevance gate does the right thing."""
    outcomes = []
    for _, question, hits in results:
        passed = [hit.item.source_id for hit in hits if hit.relevant]
        if question.evidence:
            outcomes.append(("answerable: something passes", bool(passed)))
            if question.measure_share([hit.item.source_id for hit in hits]):
                outcomes.append(("evidence found: some passes", question.measure_share(passed) > 0))
        else:
            outcomes.append((f"{question.category}: nothing passes", not passed))
    return _compute_percentages(outcomes)


def measure_peer(
    python: Path, system: str, talks: Sequence[Conversation], embedder: stores.Remembering
) -> dict[str, float]:
    shares = []
    for talk in talks:
        ids = [said.id for said in talk.messages]
        texts = [f"{said.author}: {said.text}" for said in talk.messages]
        vectors = np.array([embedding.vector for embedding in embedder.embed(texts)])
        with peers.start(python, system, ids, texts, vectors) as search:
            answerable = (question for question in talk.questions if question.evidence)
            shares += [
                (talk.group, asked.measure_share(search(asked.text)[0])) for asked in answerable
            ]
    return _compute_percentages(shares)


def _compute_percentages(outcomes: Iterable[tuple[str, float]]) -> dict[str, float]:
    grouped = defaultdict(list)
    for name, outcome in outcomes:
        grouped[name].append(outcome)
    return {name: 100 * fmean(values) for name, values in grouped.items()}


def _show(title: str, figures: dict[str, float]) -> None:
    print(f"{title:24}", " | ".join(f"{k} {value:.1f}" for k, value in figures.items()), flush=True)


def _report(title: str, results: Results) -> None:
    _show(title, measure_recall(results, get_set))
    for group in dict.fromkeys(talk.group for talk, _, _ in results):
        _show(
            f"  {group}", measure_recall([r for r in results if r[0].group == group], get_category)
        )
    real = [result for result in results if result[0].group == irc.GROUP]
    found = (
        (irc.GROUP, q.measure_share([h.item.source_id for h in hits]) > 0) for _, q, hits in real
    )
    _show("  any answer found", _compute_percentages(found))
    _show("  gate, real channels", measure_gate(real))
    _show(
        "  gate, the rest",
        measure_gate([result for result in results if result[0].group != irc.GROUP]),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    datasets.add_options(parser)
    parser.add_argument("--ablate", action="store_true", help="refit without each group of signals")
    parser.add_argument("--no-locomo-fit", action="store_true", help="only measure on LoCoMo")
    parser.add_argument("--peers", type=Path, help="a Python that has Chroma, mem0 or both")
    options = parser.parse_args()
    (talks, taught), embedder = datasets.load_talks(options), stores.Remembering()
    if options.no_locomo_fit:
        taught = [talk for talk in taught if talk.group != "locomo"]
    with tempfile.TemporaryDirectory() as home:
        catalog, plain = stores.load(Path(home), talks, embedder), Catalog(Path(home), None)
        lessons = fit.make_examples(catalog, taught)
        _report("Rosemary, held out", ask(catalog, talks, fit_held_out(lessons, talks)))
        networks = fit_held_out(fit.make_examples(plain, taught), talks)
        _report("Embeddings off, held out", ask(plain, talks, networks))
        for group in GROUPS if options.ablate else ():
            results = ask(catalog, talks, fit_held_out(lessons, talks, group))
            _show(f"Without {group}", measure_recall(results, get_set))
        # mem0 is slow on a large store, so the peers get only part of the real channels.
        small = [irc.keep_held_out(talk) for talk in talks if talk.group == irc.GROUP]
        stores.load(Path(home), small, embedder)
        for title, each in (("Shipped, held-out logs", catalog), ("  embeddings off", plain)):
            _show(title, measure_recall(ask(each, small, {}), get_set))
    talks = [talk for talk in talks if talk.group != irc.GROUP] + small
    for system in peers.list_installed(options.peers):
        _show(system, measure_peer(options.peers, system, talks, embedder))


if __name__ == "__main__":
    main()
