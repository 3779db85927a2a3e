"""A memory to fill with sessions and to search."""

from datetime import UTC, datetime

from memory.index.catalog import Catalog
from memory.search import ranking
from memory.search.query import Query
from memory.spaces import transcripts
from memory.spaces.transcripts import Message
from memory.upkeep import embedding
from tests.support.places import ANN


class Memory:
    def __init__(self, home, embedder=None):
        self.home, self.catalog, self._sessions = home, Catalog(home, embedder), 0

    def talk(self, *lines, space=ANN, at="2025-03-03T12:00", **fields):
        """One session. A line is "author: text", or a message."""
        self._sessions += 1
        when = datetime.fromisoformat(at).replace(tzinfo=UTC)

        def message(line):
            author, _, text = line.partition(": ") if ": " in line else ("Ann", "", line)
            return Message(text, author=author, at=when, speaker=author.lower(), **fields)

        messages = [line if isinstance(line, Message) else message(line) for line in lines]
        return transcripts.add(self.catalog, space, f"s{self._sessions}", messages).items

    def embed(self, space=ANN):
        embedding.embed_pending(self.catalog, space)

    def hits(self, text, readable=(ANN,), **fields):
        return ranking.search(self.catalog, readable, Query(text, **fields))

    def texts(self, text, **fields):
        return [hit.item.text for hit in self.hits(text, **fields)]

    def relevant(self, text, **fields):
        return [hit.item.text for hit in self.hits(text, **fields) if hit.relevant]
