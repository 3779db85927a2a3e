"""Large stores, made by repeating real messages with their vectors jittered."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np

from benchmarks.conversations import Said
from memory.formats.layout import Space
from memory.index.catalog import Catalog
from memory.index.embeddings.embedder import Embedder
from memory.index.embeddings.vectors import Embedding
from memory.index.rows import hash_text
from memory.search.scope import Floats
from memory.spaces import transcripts
from memory.spaces.transcripts import Message

SESSION = 100
CHUNK = 10_000
JITTER = 0.02
FIRST_DAY, PERIOD = datetime(2022, 1, 1, tzinfo=UTC), timedelta(days=800)


@dataclass(frozen=True)
class Pool:
    messages: Sequence[Said]
    embeddings: Sequence[Embedding]

    def make_text(self, number: int) -> str:
        turn, at = divmod(number, len(self.messages))
        return f"{self.messages[at].text} ({turn})"

    def make_vectors(self, numbers: range) -> Floats:
        vectors = np.array([self.embeddings[n % len(self.messages)].vector for n in numbers])
        vectors += JITTER * np.random.default_rng(numbers.start).standard_normal(
            vectors.shape, "f4"
        )
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


@dataclass(frozen=True)
class Shape:
    size: int
    channels: int = 0  # With none, it is one person's space.
    one_session: bool = False

    def __str__(self) -> str:
        where = f" in {self.channels} channels" if self.channels else ""
        return f"{self.size:,}{where}{' in one session' * self.one_session}"

    @property
    def spaces(self) -> list[Space]:
        return [Space.channel("t", f"c{n}") for n in range(self.channels)] or [Space.person("p")]

    def get_session(self, number: int) -> str:
        return "s0" if self.one_session else f"s{number // SESSION}"


def split_into_chunks(size: int) -> Iterator[range]:
    return (range(start, min(start + CHUNK, size)) for start in range(0, size, CHUNK))


def build(folder: Path, shape: Shape, get_pool: Callable[[], Pool]) -> Path:
    """Build a store, unless an earlier run left it, and return its home."""
    home = folder / str(shape).replace(" ", "-").replace(",", "")
    if (home / "built").exists():
        return home
    catalog, spaces, source = Catalog(home, Embedder()), shape.spaces, get_pool()
    for chunk in split_into_chunks(shape.size):
        for start in chunk[::SESSION]:
            messages = [_make_message(source, n, shape.size) for n in range(start, start + SESSION)]
            space = spaces[start // SESSION % len(spaces)]
            transcripts.add(catalog, space, shape.get_session(start), messages)
        tokens = (source.embeddings[n % len(source.messages)].tokens for n in chunk)
        embeddings = list(map(Embedding, source.make_vectors(chunk), tokens))
        with catalog.open_index(spaces[0]) as index, index.lock_for_writing():
            index.vectors.add([hash_text(source.make_text(n)) for n in chunk], embeddings)
    with catalog.open_index(spaces[0]) as index:
        index.save()
    (home / "built").touch()
    return home


def _make_message(pool: Pool, number: int, size: int) -> Message:
    author = pool.messages[number % len(pool.messages)].author
    at = (FIRST_DAY + PERIOD * number / size).replace(microsecond=0)
    return Message(pool.make_text(number), author=author, at=at, source_id=f"m{number}")
