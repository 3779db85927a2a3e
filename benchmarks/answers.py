"""Score whole answers on LoCoMo, with the model in ROSEMARY_MODEL: python -m benchmarks.answers

Each conversation is stored in a space of its own, and each question is answered from the prompt
that the product builds. An answer is right if it has at least half of the reference's keywords.
"""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path

from benchmarks import conversations, stores
from memory.context import builder, markers
from memory.context.echo import remove_echo
from memory.context.turn import DEFAULT_BUDGET, INSTRUCTIONS, Turn
from memory.learning import reflection
from memory.learning.speakers import SpeakerInfo
from memory.model import Model, ModelError, ModelSettings
from memory.search.query import extract_keywords
from memory.upkeep import embedding

MOST_TOKENS = 100


def is_right(answer, reference):
    wanted = set(extract_keywords(reference))
    return 2 * len(wanted.intersection(extract_keywords(answer))) >= len(wanted)


def answer(catalog, model, space, question, budget):
    """Return what a person would read."""
    instructions = f"{INSTRUCTIONS} Be concise."
    turn = Turn(question, [space], [space], instructions=instructions, budget=budget)
    prompt, written = builder.build(catalog, turn), ""
    try:
        for piece in model.stream(prompt.messages, max_tokens=MOST_TOKENS):
            written += piece
    except ModelError as error:
        if error.is_outage:
            sys.exit(str(error))
    return markers.strip(remove_echo(written, prompt, finished=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=conversations.LOCOMO)
    parser.add_argument("--category", default="single-hop", help="or all")
    parser.add_argument("--every", type=int, default=1, help="ask only every nth question")
    parser.add_argument("--budget", type=int, default=DEFAULT_BUDGET)
    parser.add_argument("--learn", action="store_true", help="learn facts first")
    parser.add_argument("--keywords", action="store_true", help="search without embeddings")
    given = parser.parse_args()
    settings = ModelSettings.read(lambda name: os.environ.get(name, ""))
    if settings is None:
        sys.exit("Set ROSEMARY_MODEL and its service, as docs/models.md describes.")
    model, talks = Model(settings), conversations.load_locomo(given.data)
    sample = [
        (stores.get_space(talk), asked)
        for talk, entry in zip(talks, json.loads(given.data.read_bytes()), strict=True)
        for asked in entry["questions"]
        if given.category in {"all", asked["category"]}
    ][:: given.every]
    right = 0
    with tempfile.TemporaryDirectory() as home:
        catalog = stores.load(Path(home), talks, None if given.keywords else stores.Remembering())
        for space in map(stores.get_space, talks if given.learn else ()):
            reflection.reflect(catalog, space, model, SpeakerInfo(), early=True)
            embedding.embed_pending(catalog, space)
        for space, asked in sample:
            said = answer(catalog, model, space, asked["question"], given.budget)
            verdict = is_right(said, str(asked["answer"]))
            right += verdict
            print(json.dumps([verdict, asked["question"], asked["answer"], said]), flush=True)
    print(f"{model.name} answered {right} of {len(sample)} rightly.")


if __name__ == "__main__":
    main()
