"""How well replies are attributed: python -m benchmarks.attribution [development]

The replies are model-labelled. Each is stored through the Python API, with and without its cited
numbers. Then each record is forgotten in turn, as a preview, to see whether the reply would go.
"""

import re
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from memory import Space
from memory.context import attribution
from memory.index.catalog import Catalog
from memory.index.embeddings.embedder import Embedder
from memory.spaces import replies, revisions, transcripts
from memory.spaces.transcripts import Message
from memory.upkeep import embedding, forgetting

DATA = Path(__file__).with_name("data") / "attribution"
# Each a label, whether replies keep their numbers, and whether they cite all that was shown.
CASES = (("Cited", True, False), ("Uncited", False, False), ("Old", False, True))
_REPLY = re.compile(r"(quote|paraphrase|ignore|deny) (\S+) > (.*)")


@dataclass(frozen=True)
class Scenario:
    question: str
    records: list[tuple[str, str]]  # Each an author and a text.
    replies: list[tuple[str, set[int], str]]  # Each a kind, the numbers that it used, and a text.


def read(name: str) -> Iterator[Scenario]:
    for block in (DATA / f"{name}.txt").read_text().strip().split("\n\n"):
        question, *lines = block.splitlines()
        records = [
            tuple(line.split(" ", 1)[1].split(": ", 1)) for line in lines if line[0].isdigit()
        ]
        found = filter(None, map(_REPLY.fullmatch, lines))
        written = [
            (m[1], set(map(int, re.findall(r"\d+", m[2]))), m[3].replace("\\n", "\n"))
            for m in found
        ]
        yield Scenario(question.removeprefix("Q: "), records, written)


def measure(name: str, embedder: Embedder | None, numbers: bool, old: bool = False) -> Counter[str]:
    """Count the records that were used or not, and how many are listed or remove the reply.

    With `old`, each reply is stored citing all that it was shown.
    """
    counts = Counter[str]()
    with tempfile.TemporaryDirectory() as home:
        catalog = Catalog(Path(home), embedder)
        for position, scenario in enumerate(read(name)):
            space = Space.person(f"p{position}")
            said = [Message(text, author=author) for author, text in scenario.records]
            records = transcripts.add(catalog, space, "past", said).items
            (asked,) = transcripts.add(catalog, space, "now", [Message(scenario.question)]).items
            embedding.embed_pending(catalog, space)
            for _, used, text in scenario.replies:
                text = text if numbers else re.sub(r" ?\[\d+(?:, ?\d+)*\]", "", text)
                found = attribution.attribute(catalog, text, scenario.question, records, records)
                reply = Message(text, "assistant", details={"answers": asked.id})
                if old:
                    reply = replace(reply, sources=tuple(item.citation for item in records))
                else:
                    details = replies.make_details(space, records, found.sources, found.used)
                    cited = tuple(item.citation for item in found.sources)
                    reply = replace(reply, sources=cited, details={**reply.details, **details})
                (stored,) = transcripts.add(catalog, space, "now", [reply]).items
                for number, record in enumerate(records, 1):
                    truth = "used" if number in used else "unused"
                    counts[truth] += 1
                    counts[f"{truth} listed"] += record in found.sources
                    counts[f"{truth} removed"] += stored in forgetting.preview(catalog, [record])
                revisions.remove(catalog, [stored.citation])
    return counts


def main(name: str = "held-out") -> None:
    print("| Replies | Embeddings | Listed, were used | Used, were listed | Removed | Wrongly |")
    embedder = Embedder()
    embedder.prepare()
    for label, numbers, old in CASES:
        for model in (embedder, None):
            n = measure(name, model, numbers, old)
            shares = (
                n["used listed"] / (n["used listed"] + n["unused listed"]),
                n["used listed"] / n["used"],
                n["used removed"] / n["used"],
                n["unused removed"] / n["unused"],
            )
            cells = " | ".join(f"{share:.1%}" for share in shares)
            print(f"| {label} | {'on' if model else 'off'} | {cells} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
