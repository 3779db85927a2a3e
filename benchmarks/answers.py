"""Scores whole answers on LoCoMo, with the model in ROSEMARY_MODEL: python -m benchmarks.answers

Each conversation is stored in a space of its own, and each question is answered from the prompt
that the product builds. The score is the F1 of the answer's terms against the reference, and the
share of answers that the same model judges to be right.
"""

import argparse
import json
import os
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from benchmarks import conversations, stores
from memory.context import builder
from memory.context.turn import Turn
from memory.index.terms import extract_terms
from memory.learning import reflection
from memory.model import Model, ModelError, ModelSettings
from memory.upkeep import embedding

INSTRUCTIONS = "Answer from memory, in as few words as you can. Give dates as calendar dates."
JUDGE = "Does the answer say the same as the reference? Reply with yes or no."


def f1(answer, reference):
    given, wanted = Counter(extract_terms(answer)), Counter(extract_terms(reference))
    return 2 * (given & wanted).total() / max(given.total() + wanted.total(), 1)


def score(catalog, model, space, asked):
    turn = Turn(asked["question"], [space], [space], instructions=INSTRUCTIONS)
    answer = model.complete(builder.build(catalog, turn).messages)
    case = {"question": asked["question"], "reference": asked["answer"], "answer": answer}
    request = [{"role": "system", "content": JUDGE}, {"role": "user", "content": json.dumps(case)}]
    verdict = model.complete(request).lower().lstrip('*" ')
    return f1(answer, str(asked["answer"])), verdict.startswith("yes")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=conversations.LOCOMO)
    parser.add_argument("--limit", type=int, help="questions for each conversation")
    parser.add_argument("--learn", action="store_true", help="learn facts first")
    parser.add_argument("--keywords", action="store_true", help="search without embeddings")
    given = parser.parse_args()
    settings = ModelSettings.read(lambda name: os.environ.get(name, ""))
    if settings is None:
        sys.exit("Set ROSEMARY_MODEL and its service, as docs/models.md describes.")
    model, talks = Model(settings), conversations.locomo(given.data)
    scores, failed = defaultdict(list), 0
    with tempfile.TemporaryDirectory() as home:
        catalog = stores.load(Path(home), talks, None if given.keywords else stores.Remembering())
        for talk, entry in zip(talks, json.loads(given.data.read_bytes()), strict=True):
            space = stores.space_of(talk)
            if given.learn:
                reflection.reflect(catalog, space, model, reflection.SpeakerInfo(), early=True)
                embedding.embed_pending(catalog, space)
            for asked in entry["questions"][: given.limit]:
                try:
                    result = score(catalog, model, space, asked)
                except ModelError as error:
                    if error.is_outage:
                        sys.exit(str(error))
                    result, failed = (0, False), failed + 1
                for category in (asked["category"], "all"):
                    scores[category].append(result)
    print("| Category | Questions | F1 | Judged right |\n|---|---|---|---|")
    for category, results in sorted(scores.items()):
        overlap, right = (100 * sum(column) / len(results) for column in zip(*results, strict=True))
        print(f"| {category} | {len(results)} | {overlap:.1f} | {right:.1f} |")
    print(f"\nThe model {model.name} failed on {failed} questions, which count as wrong.")


if __name__ == "__main__":
    main()
