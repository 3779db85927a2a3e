"""Finding, by meaning, the record that a sentence puts in other words."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from memory.formats.items import Item
from memory.index.catalog import Catalog
from memory.index.embeddings.embedder import Embedder
from memory.index.rows import hash_text

MOST_SENTENCES = 4  # A longer reply is seldom a paraphrase that keeps none of the words.
MOST_RECORDS = 12
MOST_CLAUSES = 6
USUAL = 0.1  # The likeness of unrelated texts, under the default model.
TOPIC = 0.2  # How much it adds that a record is close to the question.

_CLAUSE_END = re.compile(r"[;,:] (?:and |but |so )?")

Vector = NDArray[np.float32]


def measure(
    catalog: Catalog, sentences: Sequence[str], question: str, records: Sequence[Item]
) -> dict[Item, float]:
    """Return how like some part of the reply each record is, in what neither has from the question.

    It returns nothing without embeddings.
    """
    embedder, records = catalog.embedder, records[:MOST_RECORDS]
    if not (embedder and records and 0 < len(sentences) <= MOST_SENTENCES):
        return {}
    clauses = (part for s in sentences for part in _CLAUSE_END.split(s) if len(part.split()) >= 4)
    parts = list(dict.fromkeys([*sentences, *clauses]))[:MOST_CLAUSES]
    asked = _embed(embedder, question)
    said = [vector for part in parts if (vector := _embed(embedder, part)) is not None]
    if asked is None or not said or not (vectors := _read_vectors(catalog, embedder, records)):
        return {}
    matrix = np.array(list(vectors.values()))
    likeness = (_remove(asked, matrix) @ _remove(asked, np.array(said)).T).max(axis=1)
    # Some models find all texts alike.
    usual = max(float(np.quantile(likeness, 0.25)) - USUAL, 0) if len(vectors) > 3 else 0
    return dict(zip(vectors, (likeness - usual + TOPIC * (matrix @ asked)).tolist(), strict=True))


def _remove(direction: Vector, vectors: Vector) -> Vector:
    """Return the vectors without their part in that direction, at unit length."""
    rest = vectors - np.outer(vectors @ direction, direction)
    return np.asarray(rest / np.maximum(np.linalg.norm(rest, axis=1, keepdims=True), 0.3))


def _embed(embedder: Embedder, text: str) -> Vector | None:
    found = embedder.embed_query(text) if text.strip() else None
    return None if found is None else found[0]


def _read_vectors(
    catalog: Catalog, embedder: Embedder, records: Sequence[Item]
) -> dict[Item, Vector]:
    """Take the vectors from the index, and make those that it has yet to get."""
    vectors: dict[Item, Vector] = {}
    with catalog.open_indexes({item.space for item in records}) as indexes:
        for index in indexes:
            index.vectors.refresh()
            for item in (item for item in records if item.space.tenant == index.tenant):
                rows = index.table.rows.find("digest", hash_text(item.text))[:1]
                if len(rows) and index.vectors.has(rows)[0]:
                    vectors[item] = index.vectors.get_vectors(rows)[0]
    for item in records:
        if item not in vectors and (vector := _embed(embedder, item.text)) is not None:
            vectors[item] = vector
    return vectors
