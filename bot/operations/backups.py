"""A backup is one zip file: the memory, the database, and the secret key if it was generated."""

import json
import os
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from django.conf import settings
from django.db import transaction
from django.db.models import Q
from filelock import FileLock

from bot.access import people
from bot.actions import erasure
from bot.assistant.scheduled import store
from bot.core import cluster, options, queue, services
from bot.errors import ErrorCode, Refused
from bot.models import (
    Channel,
    Identity,
    ImportedChannel,
    Job,
    JobKind,
    KeptPause,
    Person,
    Presence,
    Receipt,
    ScheduledItem,
    Setting,
    Token,
)
from bot.operations import snapshots
from memory import Space
from memory.index.catalog import Catalog
from memory.storage import mirror
from memory.storage.local import LocalBackend
from memory.upkeep import restoring

MANIFEST, DATABASE, KEY = "backup.json", "db.sqlite3", "secret_key"
VERSION = 1
UNPACKED = "unpacked"
KEPT = "The database is in use, and was kept. --database replaces it with the backup's."
OTHER_KEY = (
    "The backup was made with another ROSEMARY_SECRET_KEY: set that one, "
    "or give the tokens and keys that were saved on the site again."
)


def create(path: Path) -> mirror.MirrorResult:
    """Write a backup to the path, which appears only once it is complete."""
    with _open_scratch_folder() as folder:
        copy = LocalBackend(folder / "memory")
        done = mirror.mirror(services.get_catalog().files.backend, copy, durable=False)
        done = replace(done, files=len(restoring.list_memory_files(copy)))
        snapshots.take(folder / DATABASE)  # Second, so that it knows every space in the files.
        unfinished = path.with_name(f"{path.name}.part")
        try:
            with unfinished.open("wb") as file:
                with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
                    manifest = {"version": VERSION, "key_mark": cluster.make_key_mark()}
                    archive.writestr(MANIFEST, json.dumps(manifest))
                    if not options.get().secret_key:
                        archive.writestr(KEY, settings.SECRET_KEY)
                    files = [f"memory/{key}" for key in sorted(mirror.list_files(copy))]
                    for name in [DATABASE, *files]:
                        archive.write(folder / name, name)
                file.flush()
                os.fsync(file.fileno())
            unfinished.replace(path)
        finally:
            unfinished.unlink(missing_ok=True)
    return done


def restore(path: Path, database: bool = False) -> list[str]:
    """Restore a backup, and return lines that say what was done.

    If it is cut short, running it again completes it.
    """
    with _open_scratch_folder() as folder:
        key_mark = _unpack(path, folder)
        with snapshots.attach(folder / DATABASE):
            backup = Catalog(folder, None)
            for job in Job.objects.filter(kind=JobKind.ERASE):
                queue.run_now(JobKind.ERASE, erasure.erase_space, [Space(job.space)])
            replacing = database or not _is_database_in_use()
            if not replacing:
                _drop_finished_items(backup)
            done, erased = restoring.restore(backup, services.get_catalog())
            lines = [f"{what}: {count:,}" for what, count in done.items()]
            if replacing:
                _replace_database(erased)
                lines += ["The database is restored.", *_restore_key(folder / KEY, key_mark)]
            else:
                _add_channels(erased)
                lines.append(KEPT)
        queue.request_after_forgetting(set(backup.list_spaces()) - erased)
    return lines


def find_leftovers() -> Path | None:
    """Return the copy of the memory that a killed backup or restore has left, if any."""
    folder = settings.HOME / UNPACKED
    try:
        with FileLock(f"{folder}.lock", blocking=False):
            return folder if folder.exists() else None
    except TimeoutError:
        return None


@contextmanager
def _open_scratch_folder() -> Iterator[Path]:
    """Yield an empty folder in the home, whose disk the operator has chosen to hold memory."""
    folder = settings.HOME / UNPACKED
    settings.HOME.mkdir(exist_ok=True)
    with FileLock(f"{folder}.lock"):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def _unpack(path: Path, folder: Path) -> str:
    """Extract the backup into the folder, and return the mark of its secret key."""
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = json.loads(archive.read(MANIFEST))
            if manifest["version"] != VERSION:
                raise Refused(ErrorCode.INVALID, snapshots.NEWER)
            archive.getinfo(DATABASE)
            expected = (MANIFEST, DATABASE, KEY, "memory/")
            archive.extractall(folder, [n for n in archive.namelist() if n.startswith(expected)])
            return str(manifest["key_mark"])
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError):
        raise Refused(
            ErrorCode.INVALID,
            f"{path} is damaged, or was not made by `rosemary backup`. Nothing changed.",
        ) from None


def _is_database_in_use() -> bool:
    """Return whether the database holds more than the operator that starting the site makes."""
    others = Identity.objects.filter(Q(operator=False) | Q(person__username__isnull=False))
    return any(
        rows.exists() for rows in (others, Token.objects, Setting.objects, KeptPause.objects)
    )


def _drop_finished_items(backup: Catalog) -> None:
    """Delete the backup's files of scheduled items that no longer wait.

    Without its row, nothing would ever show or remove the words of a cancelled reminder.
    """
    waiting = set(ScheduledItem.objects.values_list("pk", flat=True))
    for scheduled in ScheduledItem.objects.using(snapshots.ALIAS).all():
        if scheduled.pk not in waiting:
            backup.files.delete(store.get_key(scheduled))


def _replace_database(erased: set[Space]) -> None:
    with transaction.atomic():
        paused = list(Identity.objects.filter(person__paused=True))
        paused_ids = people.list_paused_ids()
        snapshots.restore()
        Receipt.objects.exclude(due=None).update(due=None)  # They were answered long ago.
        Presence.objects.all().delete()  # So was what came after the backup.
        for space in erased:
            if space.is_personal:
                Person.objects.filter(identities=space.owner).delete()
            erasure.drop_rows(space)
        for identity in paused:
            people.identify(identity.speaker)
        people.keep_pauses(paused_ids)
    erasure.empty_database_log()


def _add_channels(erased: set[Space]) -> None:
    """Add the backup's missing channels, as only those in SQL can be recalled from elsewhere."""
    known = {*Channel.objects.values_list("path", flat=True), *(space.path for space in erased)}
    for channel in Channel.objects.using(snapshots.ALIAS).all():
        if channel.path not in known:
            channel.listening = channel.answering = False
            channel.save(using="default")
            for imported in ImportedChannel.objects.using(snapshots.ALIAS).filter(pk=channel.pk):
                if not Identity.objects.filter(pk=imported.importer_id or "").exists():
                    imported.importer = None
                imported.save(using="default")


def _restore_key(saved: Path, key_mark: str) -> list[str]:
    """Adopt the backup's secret key if it differs, and return lines that say what happened."""
    if key_mark == cluster.make_key_mark():
        return []
    if options.get().secret_key or not saved.exists():
        return [OTHER_KEY]
    saved.replace(settings.HOME / KEY)
    cluster.forget_key()
    return ["So is the secret key: restart Rosemary if it is running."]
