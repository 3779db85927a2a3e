"""An item's summary, entities and topics: the model's if it has given them, or else extracted."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from memory.formats.items import Item
from memory.index.terms import fold, split_words
from memory.learning import batches
from memory.model.tokens import clip
from memory.search.everyday import find_uncommon_terms

MOST = 5
SUMMARY_TOKENS = 60
TOPIC_CHARS = 40
SCANNED_CHARS = 20_000

_NAME = re.compile(r"(?<![.!?]\s)(?<=\s)[A-Z][\w+#-]+(?: [A-Z][\w+#-]+){0,3}")
_ADDRESS = re.compile(r"https?://\S+")


@dataclass(frozen=True)
class Annotation:
    summary: str
    entities: list[str]
    topics: list[str]


def annotate(item: Item) -> Annotation:
    text, summary = " ".join(item.text[:SCANNED_CHARS].split()), item.details.get("summary")
    names = Counter(name for name in _NAME.findall(text) if find_uncommon_terms(name))
    named = set(split_words(" ".join([*names, item.author])))
    prose = (
        w for w in split_words(_ADDRESS.sub("", text)) if w.isalpha() and len(w) <= TOPIC_CHARS
    )
    subjects = Counter(w for w in prose if w not in named and find_uncommon_terms(w))
    return Annotation(
        summary if summary and isinstance(summary, str) else clip(text, SUMMARY_TOKENS),
        item.get_list("entities") or [name for name, _ in names.most_common(MOST)],
        item.get_list("topics") or [word for word, _ in subjects.most_common(3)],
    )


def check_proposal(proposal: Mapping[str, Any], item: Item) -> dict[str, Any]:
    """Return the details to store: only entities and a summary that the text bears out."""
    summary, text = _coerce_line(proposal.get("summary")), fold(item.text)
    entities = (_coerce_line(each) for each in batches.coerce_list(proposal.get("entities")))
    topics = (_coerce_line(each).lower() for each in batches.coerce_list(proposal.get("topics")))
    worth_it = summary and len(summary) < len(item.text) and is_supported(summary, item.text)
    details = {
        "summary": clip(summary, SUMMARY_TOKENS) if worth_it else "",
        "entities": list(dict.fromkeys(e for e in entities if e and fold(e) in text))[:MOST],
        "topics": list(dict.fromkeys(t for t in topics if 0 < len(t) <= TOPIC_CHARS))[:MOST],
    }
    return {key: value for key, value in details.items() if value}


def is_supported(written: str, source: str) -> bool:
    """Return whether the source has most of the text's uncommon words, and every number."""
    claimed, known = find_uncommon_terms(written), find_uncommon_terms(source)
    invented = claimed - known
    numbers = any(term.isdigit() for term in invented)
    return bool(claimed & known) and not numbers and 3 * len(invented) <= len(claimed)


def _coerce_line(value: object) -> str:
    return " ".join(value.split()) if isinstance(value, str) else ""
