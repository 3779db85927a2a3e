"""Loads in the supervisor what several parts need, so that they share one copy in memory.

Nothing here may start a thread or open an index: a fork would inherit their locks.
"""

import gc
import os
import signal
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING

from config.serving import forking, heap

if TYPE_CHECKING:
    from memory.index.embeddings.embedder import Embedder

DOWNLOAD_SECONDS = 10
SHARED_MODULES = (
    "bot.chat.dispatch",
    "bot.chat.scheduler",
    "config.serving.jobs",
    "config.serving.refresh",
    "markdown_it",
)

# Waits for a process to end, or ends it if the supervisor is to stop, and gives its exit status.
Wait = Callable[[forking.Process], int]


def load(wait: Wait) -> None:
    """Import the product and its shared libraries, and load the embedding model."""
    if not forking.SHARES_MEMORY:
        return
    from bot.core import services
    from bot.operations import readiness

    for name in SHARED_MODULES:
        import_module(name)
    readiness.load_model_state()
    if (embedder := services.get_catalog().embedder) and not embedder.is_ready():
        _download(embedder, wait)
    gc.collect()
    gc.freeze()  # A collection writes to every object, which would copy its page.
    heap.trim()


def _download(embedder: "Embedder", wait: Wait) -> None:
    """Fetch the model and load it. If that is slow, each part loads a copy of its own later."""
    from memory.index.embeddings import local_model

    if local_model.is_folder(embedder.name):
        return
    if (fetching := forking.fork()) is None:  # The hub's library starts threads.
        try:
            signal.alarm(DOWNLOAD_SECONDS)
            if local_model.is_on_hub(embedder.name):
                print(f"Fetching the embedding model {embedder.name}.", flush=True)
                embedder.prepare()
                os._exit(0)
        finally:
            os._exit(1)
    if wait(fetching) == 0:
        with suppress(local_model.EmbeddingsUnavailable):
            embedder.prepare(download=False)
