"""Measure how much of the evidence reaches the prompt: python -m benchmarks.prompts

A message counts if the prompt that the product builds has it as a record.
"""

import argparse
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from benchmarks import datasets, irc, stores
from benchmarks.conversations import Conversation, Question
from memory.context import builder
from memory.context.turn import Context, Turn
from memory.index.catalog import Catalog

BUDGETS = (3000, 12000)


def build(catalog: Catalog, talk: Conversation, question: Question, budget: int) -> Context:
    space, query = stores.get_space(talk), stores.make_query(talk, question)
    turn = Turn(
        question.text, [space], [space], asker=query.asker, timezone=query.timezone, budget=budget
    )
    return builder.build(catalog, turn)


def measure(catalog: Catalog, talks: Sequence[Conversation], budget: int) -> dict[str, list[float]]:
    """Return each question's share of its evidence that is in the prompt, by set."""
    shares = defaultdict(list)
    for talk in talks:
        for question in (each for each in talk.questions if each.evidence):
            shown = {item.source_id for item in build(catalog, talk, question, budget).records}
            share = question.measure_share(shown)
            shares[talk.group].append(share)
            if talk.group == irc.GROUP and question.category in irc.HELD_OUT:
                shares["irc, held-out logs"].append(share)
    return shares


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    datasets.add_options(parser)
    parser.add_argument("--budgets", type=int, nargs="+", default=BUDGETS)
    options = parser.parse_args()
    talks = datasets.load_talks(options)[0]
    print("| Tokens | Set | Questions | Evidence in the prompt |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as home:
        catalog = stores.load(Path(home), talks, stores.Remembering())
        for budget in options.budgets:
            for name, shares in measure(catalog, talks, budget).items():
                print(f"| {budget:,} | {name} | {len(shares)} | {100 * fmean(shares):.1f} |")


if __name__ == "__main__":
    main()
