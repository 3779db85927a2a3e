"""Putting conversations into Rosemary, and asking their questions."""

import os
import shelve
from collections.abc import Sequence
from datetime import UTC
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarks.conversations import Conversation, Question
from memory.formats.layout import Space
from memory.index.catalog import Catalog
from memory.index.embeddings.embedder import Embedder
from memory.index.embeddings.vectors import Embedding
from memory.search.query import Query
from memory.spaces import transcripts
from memory.spaces.transcripts import Message
from memory.upkeep import embedding


class Remembering(Embedder):
    """The default model, with each text embedded once, for runs that aren't timed."""

    def __init__(self) -> None:
        super().__init__()
        self.prepare()
        kept = os.environ.get("BENCHMARK_VECTORS")  # A file, to keep them between runs.
        self._known = shelve.open(kept) if kept else {}  # noqa: SIM115

    def embed(self, texts: Sequence[str]) -> list[Embedding]:
        new = [text for text in texts if f"text {text}" not in self._known]
        self._known.update(zip((f"text {text}" for text in new), super().embed(new), strict=True))
        return [self._known[f"text {text}"] for text in texts]

    def _encode_query(self, text: str, words: Sequence[str]) -> NDArray[np.float32]:
        if (key := "\n".join([text, *words])) not in self._known:
            self._known[key] = super()._encode_query(text, words)
        return np.array(self._known[key])


def get_space(conversation: Conversation) -> Space:
    return Space.person(conversation.name)


def load(home: Path, conversations: Sequence[Conversation], embedder: Embedder | None) -> Catalog:
    catalog = Catalog(home, embedder)
    for conversation in conversations:
        for number, session in enumerate(conversation.sessions):
            messages = [
                Message(said.text, said.role, said.author, said.at, said.id, speaker=said.author)
                for said in session
            ]
            transcripts.add(catalog, get_space(conversation), f"s{number:04}", messages)
        embedding.embed_pending(catalog, get_space(conversation))
    return catalog


def make_query(conversation: Conversation, question: Question) -> Query:
    now = conversation.asked
    asker = [question.asker] if question.asker else []
    return Query(question.text, asker=asker, now=now, timezone=(now and now.tzinfo) or UTC)
