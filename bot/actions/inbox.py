"""Whose inbox folder is whose, and noticing that one has changed."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from django.conf import settings

from bot.access import people
from bot.actions import documents
from bot.core import options, polling, queue, services
from bot.events import LOCAL
from bot.models import Identity, JobKind
from memory import Item, Space
from memory.documents import extraction, inbox, library
from memory.documents.library import Document

POLL_SECONDS = 2
MODELS = ("ROSEMARY_MODEL", "ROSEMARY_VISION_MODEL", "ROSEMARY_TRANSCRIPTION_MODEL")


def get_root() -> Path:
    return Path(options.get().inbox or settings.HOME / "inbox").expanduser().absolute()


def get_folder(identity: Identity) -> Path:
    """Return the folder named as the person is, if that is there, or else by their id."""
    if (
        identity.platform == LOCAL
        and identity.account in _list_folders()
        and not _is_id(identity.account)
    ):
        return get_root() / identity.account
    return get_root() / identity.id


def list_statuses(identity: Identity) -> list[Document]:
    return [
        document
        for each in people.list_linked(identity)
        for document in inbox.list_statuses(services.get_catalog(), each.space, get_folder(each))
    ]


def describe_originals(items: Iterable[Item]) -> list[str]:
    """Return a sentence on each inbox file that the items were read from."""
    wanted = {(item.space, item.details.get("document")) for item in items}
    owners = Identity.objects.filter(id__in=[space.owner for space, id in wanted if id])
    return [
        f"The original, {get_folder(owner) / document.name}, is yours and is still there. "
        "What you forgot will not be read from it again."
        for owner in owners
        for document in inbox.list_statuses(services.get_catalog(), owner.space, get_folder(owner))
        if (owner.space, document.id) in wanted
    ]


def read(space: Space, seconds: float, wait: bool) -> inbox.Report:
    """Read new files. With `wait`, those that have only just arrived get the time to settle."""
    catalog = services.get_catalog()
    library.tidy(catalog, space)
    owner = Identity.objects.filter(id=space.owner, person__paused=False).first()
    if owner is None:
        return inbox.Report()
    folder = get_folder(owner)
    models = " ".join([*map(options.get_text, MODELS), f"readers-{extraction.EDITION}"])
    if wait and (files := inbox.list_files(folder)):
        age = time.time() - max(file.touched for file in files)
        time.sleep(min(max(inbox.SETTLE_SECONDS - age, 0), inbox.SETTLE_SECONDS))
    return inbox.read_new(
        catalog,
        space,
        folder,
        owner.id,
        lambda: documents.get_media_models(owner, space),
        models,
        seconds,
    )


def list_owners() -> Iterator[Identity]:
    """Yield the people who have a folder. One that is named for nobody is left alone."""
    if not (names := _list_folders()):
        return
    yield from Identity.objects.filter(id__in=names, person__paused=False)
    yield from Identity.objects.filter(platform=LOCAL, account__in=names, person__paused=False)


def watch() -> None:
    """Start a thread that queues the inbox job whenever a folder's files change."""
    with suppress(OSError):
        get_root().mkdir(mode=0o700, parents=True, exist_ok=True)
    # A large inbox is looked at less often, so that watching takes at most 2% of a core.
    polling.call_every(POLL_SECONDS, partial(_request_changed, {}), "inbox", at_once=True, rest=50)


def _request_changed(seen: dict[str, list[inbox.InboxFile]]) -> None:
    for owner in list_owners():
        settled = [file for file in inbox.list_files(get_folder(owner)) if file.is_settled]
        if settled != seen.get(owner.id, []):
            queue.request([owner.space], [JobKind.INBOX])
            queue.wake_workers()
            seen[owner.id] = settled


def _list_folders() -> set[str]:
    try:
        with os.scandir(get_root()) as entries:
            found = (entry.name for entry in entries if entry.is_dir(follow_symlinks=False))
            return set(filter(str.isprintable, found))
    except OSError:
        return set()


def _is_id(name: str) -> bool:
    """Tell whether a name is someone's id. Taking it as a name must not give their folder."""
    return Identity.objects.filter(id=name).exists()
