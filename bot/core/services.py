"""This process's memory store and model, made from the settings on first use."""

import re
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from django.conf import settings

from bot.core import cluster, options, status
from bot.core.shared_vectors import SharedVectors
from bot.core.states import ProcessState
from bot.models import RunState, ScheduledItem, ScheduledKind
from memory import Item
from memory.errors import InvalidInput
from memory.index.catalog import Catalog
from memory.index.embeddings import embedder
from memory.model import Model, ModelError, ModelSettings
from memory.storage.backend import Backend
from memory.storage.local import LocalBackend

_FOR_UPKEEP = {"ROSEMARY_MODEL": "ROSEMARY_UPKEEP_MODEL"}
_opening = threading.Lock()
_model_settings: tuple[object, ModelSettings | None] | None = None


def get_catalog() -> Catalog:
    embeddings = options.get().embeddings
    megabytes = options.get().cache_mb
    with _opening:
        return _open_catalog(settings.HOME, options.get().storage, embeddings, megabytes)


def open_storage(location: str, name: str = "ROSEMARY_STORAGE") -> Backend:
    """Open the files at "local", which is in the home, or at s3://bucket/prefix."""
    if location in {"", "local"}:
        return LocalBackend(settings.HOME / "memory")
    match = re.fullmatch(r"s3://([\w.-]+)((?:/[^/]+)*)/?", location)
    if not match:
        raise options.SetupError(f"{name} must be local, or an address like s3://bucket/prefix.")
    from memory.storage.s3 import S3Backend  # boto3 takes a third of a second to import.

    return S3Backend(match[1], match[2].strip("/"), options.get().s3_encryption)


def get_model(own: ModelSettings | None = None) -> Model | None:
    """Return the model, or None if none is set. Raise `ModelError` if its settings are wrong."""
    found = own or _read_model_settings()
    return _make_model(found) if found else None


def get_upkeep_model() -> Model | None:
    """Return the model for background work: a cheaper one of the same service, if named."""
    found = ModelSettings.read(
        lambda name: options.get_text(_FOR_UPKEEP.get(name, name)) or options.get_text(name)
    )
    return _make_model(found) if found else None


def note_model_result(model: Model, error: ModelError | None) -> None:
    """Let a request's result set the model's state, if it went to the operator's chat model."""
    with suppress(ModelError):
        if model.settings != _read_model_settings():
            return
        if error is None:
            status.observe("model", ProcessState.READY, model.name)
        elif error.is_service_fault:
            status.observe("model", ProcessState.FAILED, str(error))


def _read_model_settings() -> ModelSettings | None:
    """Return the operator's, which are read again only when any setting has changed."""
    global _model_settings
    current, known = options.get(), _model_settings
    if known is None or known[0] is not current:
        known = _model_settings = current, ModelSettings.read(options.get_text)
    return known[1]


@lru_cache(maxsize=1)
def _open_catalog(home: Path, location: str, embeddings: str, megabytes: int) -> Catalog:
    try:
        chosen = embedder.create_from_setting(embeddings, options.get_text)
    except InvalidInput as error:
        raise options.SetupError(str(error)) from None
    shared = SharedVectors(chosen.name if chosen else "") if cluster.is_shared() else None
    catalog = Catalog(home, chosen, max(megabytes, 1) * 2**20, open_storage(location), shared)
    catalog.on_scheduled_lost = _mark_lost
    return catalog


def _mark_lost(items: Sequence[Item]) -> None:
    """Have the scheduler tell the owners of reminders and unfinished runs that are going."""
    waiting = ScheduledItem.objects.filter(kind__in=[ScheduledKind.REMINDER, ScheduledKind.RUN])
    waiting = waiting.exclude(state__in=[RunState.DONE, RunState.CANCELLED])
    waiting.filter(id__in=[item.id for item in items]).update(lost=True, awaiting=None)


_make_model = lru_cache(maxsize=64)(Model)
