"""Loads in the supervisor what several parts need, so that they share one copy in memory.

Nothing here may start a thread or open an index: a fork would inherit their locks.
"""

import gc
from importlib import import_module

from config.serving import heap

SHARED_MODULES = (
    "bot.chat.dispatch",
    "bot.chat.scheduler",
    "config.serving.jobs",
    "config.serving.refresh",
    "markdown_it",
)


def load() -> None:
    """Import the product and the model's SDK, and load the embedding model if it is on disk."""
    from bot.core import services
    from bot.operations import readiness

    for name in SHARED_MODULES:
        import_module(name)
    readiness.load_model_state()
    if embedder := services.get_catalog().embedder:
        embedder.is_ready()
    gc.collect()
    gc.freeze()  # A collection writes to every object, which would copy its page.
    heap.trim()
