"""Sentence embeddings, from a local model or from an OpenAI-compatible service."""

import logging
import os
import re
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import numpy as np
from numpy.typing import NDArray

from memory.errors import InvalidInput
from memory.index.embeddings import cores, local_model, wording
from memory.index.embeddings.local_model import EmbeddingsUnavailable
from memory.index.embeddings.vectors import Embedding
from memory.text import make_well_formed

if TYPE_CHECKING:
    import httpx2

__all__ = ["BACKLOG", "DEFAULT_MODEL", "Embedder", "EmbeddingsUnavailable", "create_from_setting"]

log = logging.getLogger(__name__)

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
SERVICE_PREFIX = "openai:"
OPENAI_URL = "https://api.openai.com/v1"
KEPT_TOKENS = 48
BACKLOG = 16  # Texts. Fewer are not worth more threads.
RECHECK_SECONDS = 5
REST_SECONDS = 30  # How long searches go by keyword after an embedding has failed.
QUERY_SECONDS, BATCH_SECONDS = 2, 60
_NOT_LATIN = re.compile("[^\0-\u024f]")


class Embedder:
    """A local ONNX model. Vectors are filed under `name`, so those of two models never meet."""

    max_chars = 16 * local_model.MAX_TOKENS

    def __init__(self, name: str = DEFAULT_MODEL) -> None:
        self.name = name
        self._encoder: local_model.Encoder | None = None
        self._lock = threading.Lock()
        self._next_look = self._next_query = 0.0

    @property
    def batch_size(self) -> int:
        """Return how many texts to give `embed` at a time."""
        return 128 * cores.count_usable()

    def is_ready(self) -> bool:
        """Return whether a query can be embedded now. A search never waits for a download."""
        with self._lock:
            if self._encoder is None and time.monotonic() >= self._next_look:
                try:
                    self._encoder = local_model.load(self.name, download=False)
                except EmbeddingsUnavailable:
                    self._next_look = time.monotonic() + RECHECK_SECONDS
            return self._encoder is not None

    def prepare(self, download: bool = True) -> None:
        """Load the model, and download it if need be."""
        if not self.is_ready():
            self._encoder = local_model.load(self.name, download=download)

    def embed(self, texts: Sequence[str]) -> list[Embedding]:
        self.prepare()
        # One text a call. In a batch, a quantised model's rounding depends on all the texts, so a
        # vector would bear traces of others, which may be private or be forgotten later.
        if len(texts) < BACKLOG:
            return list(map(self._embed_one, texts))
        return cores.map_on_idle(self._embed_one, texts)

    def embed_query(self, text: str, words: Sequence[str] = ()) -> NDArray[np.float32] | None:
        """Return unit vectors for the text and then its `words`, or None to go by keyword."""
        if time.monotonic() < self._next_query or not (self._can_read(text) and self.is_ready()):
            return None
        try:
            return _normalise(
                self._encode_query(self._truncate(text), list(map(self._truncate, words)))
            )
        except EmbeddingsUnavailable as error:
            log.warning("Searching by keyword for %d s. %s", REST_SECONDS, error)
            self._next_query = time.monotonic() + REST_SECONDS
            return None

    def _embed_one(self, text: str) -> Embedding:
        assert self._encoder is not None
        vectors, tokens = self._encoder(self._truncate(text), ())
        # A model gives long vectors to the tokens that carry the meaning.
        strongest = (-np.vecdot(tokens, tokens)).argsort()[:KEPT_TOKENS]
        return Embedding(_normalise(vectors)[0], wording.pack_signs(tokens[strongest]).tobytes())

    def _can_read(self, text: str) -> bool:
        """Return whether the model knows the script.

        To the default model, all text in other scripts looks alike.
        """
        letters = "".join(filter(str.isalnum, text))
        return self.name != DEFAULT_MODEL or 2 * len(_NOT_LATIN.findall(letters)) < len(letters)

    def _truncate(self, text: str) -> str:
        return make_well_formed(text[: self.max_chars])

    def _encode_query(self, text: str, words: Sequence[str]) -> NDArray[np.float32]:
        assert self._encoder is not None
        return self._encoder(text, words)[0]


class ServiceEmbedder(Embedder):
    max_chars = 1500  # Some servers refuse what is longer than their model's window.

    def __init__(self, model: str, read_service: Callable[[], tuple[str, str]]) -> None:
        """`read_service` gives the address and the key that are set at the moment."""
        self._read_service = read_service
        self._base_url, self._key = read_service()
        address = urlsplit(self._base_url)
        path = address.path.rstrip("/").removesuffix("/embeddings") + "/embeddings"
        super().__init__(f"{model} at {address.netloc.rpartition('@')[2]}")
        self._model, self._url = model, address._replace(path=path).geturl()
        self._connection: tuple[int, httpx2.Client] | None = None

    @property
    def batch_size(self) -> int:
        return 64

    def is_ready(self) -> bool:
        return True

    def embed(self, texts: Sequence[str]) -> list[Embedding]:
        vectors = self._encode([self._truncate(text) for text in texts], BATCH_SECONDS)
        return [Embedding(vector) for vector in _normalise(vectors)]

    def _encode_query(self, text: str, words: Sequence[str]) -> NDArray[np.float32]:
        return self._encode([text, *words], QUERY_SECONDS)

    def _encode(self, texts: list[str], seconds: float) -> NDArray[np.float32]:
        import httpx2

        if self._connection is None or self._connection[0] != os.getpid():  # Not across a fork.
            self._connection = os.getpid(), httpx2.Client()
        request = {"model": self._model, "input": texts, "encoding_format": "float"}
        client, headers = self._connection[1], self._make_headers()
        try:
            response = client.post(self._url, json=request, headers=headers, timeout=seconds)
        except (httpx2.HTTPError, httpx2.InvalidURL):
            raise self._make_error("could not be reached") from None
        if response.status_code != 200:
            raise self._make_error(f"answered with status {response.status_code}")
        try:
            data = sorted(response.json()["data"], key=lambda entry: entry.get("index", 0))
            vectors = np.array([entry["embedding"] for entry in data], np.float32)
        except (ValueError, TypeError, KeyError, AttributeError):
            vectors = np.empty(0, np.float32)
        whole = vectors.ndim == 2 and vectors.size and len(vectors) == len(texts)
        if not whole or not np.isfinite(vectors).all():
            raise self._make_error("did not answer with one vector for each text")
        return vectors

    def _make_headers(self) -> dict[str, str]:
        """Return the header with the latest key that was set for this address."""
        with suppress(InvalidInput):
            url, key = self._read_service()
            if url == self._base_url:
                self._key = key
        return {"Authorization": f"Bearer {self._key}"} if self._key else {}

    def _make_error(self, what: str) -> EmbeddingsUnavailable:
        return EmbeddingsUnavailable(f"The embedding model {self.name} {what}.")


def _normalise(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    return vectors


def create_from_setting(value: str, get: Callable[[str], str]) -> Embedder | None:
    """Create the embedder that ROSEMARY_EMBEDDINGS names.

    `get` reads other settings, "" if unset.
    """
    value = value.strip() or DEFAULT_MODEL
    if value.lower() == "off":
        return None
    if value.startswith(SERVICE_PREFIX) and (model := value.removeprefix(SERVICE_PREFIX).strip()):
        return ServiceEmbedder(model, partial(_read_service, lambda name: get(name).strip()))
    if local_model.is_folder(value) or re.fullmatch(r"[\w.-]+/[\w.-]+", value):
        return Embedder(value)
    raise InvalidInput(
        "Set ROSEMARY_EMBEDDINGS to off, a model on huggingface.co (owner/name), "
        f"the full path of a folder, or {SERVICE_PREFIX}MODEL."
    )


def _read_service(get: Callable[[str], str]) -> tuple[str, str]:
    url, key = get("ROSEMARY_EMBEDDINGS_URL"), get("ROSEMARY_EMBEDDINGS_KEY")
    if not url:  # The chat model's key goes only to the chat model's address.
        url, key = get("OPENAI_BASE_URL"), key or get("OPENAI_API_KEY")
        url = url.rstrip("/").removesuffix("/chat/completions") or (OPENAI_URL if key else "")
    if not re.fullmatch(r"https?://[^\s/\[\]]*(\[[\da-fA-F:]+\](:\d+)?)?(?<!/)(/\S*)?", url):
        raise InvalidInput(
            "Set ROSEMARY_EMBEDDINGS_URL to a full address that begins with http:// or https://."
        )
    if not (key.isascii() and key.isprintable()):
        raise InvalidInput("The embedding service's key holds a character that no key has.")
    return url, key
