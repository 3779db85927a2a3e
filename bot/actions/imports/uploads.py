"""Exports that are uploaded, and imported in the background."""

import hashlib
import secrets
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.db.models import QuerySet

from bot import errors
from bot.access import rights
from bot.actions.imports import run
from bot.core import queue, shared_files
from bot.errors import ErrorCode, Refused
from bot.models import Identity, Import, ImportState, JobKind
from memory import Space
from memory.importers.stats import ImportStats

MAX_BYTES = 4 * 2**30
MAX_WAITING = 3
LONGEST_SLICE_SECONDS = 120  # Well within a job's time-out.
ABANDONED_SECONDS = 3600
LOST = "The uploaded file is no longer here: upload it again, and the import will go on."


def stage(identity: Identity, upload: str, offset: int, chunks: Iterable[bytes], most: int) -> Path:
    """Add a piece to our copy of a file. The caller removes the copy when it has been read."""
    _get_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    key = hashlib.sha256((upload or secrets.token_hex()).encode(errors="replace")).hexdigest()[:16]
    path = _get_folder() / f"{identity.id}.{key}"
    others = set(_get_folder().glob(f"{identity.id}.*")) - {path}
    with suppress(FileNotFoundError):  # Uploads that were given up must not fill the disk.
        for old in sorted(others, key=lambda other: other.stat().st_mtime)[:-MAX_WAITING]:
            old.unlink()
    try:
        with path.open("ab") as copy:
            if copy.tell() < offset:
                raise Refused(
                    ErrorCode.CONFLICT, "Part of the file was lost on the way: send it again."
                )
            size = copy.truncate(offset)  # A piece may be sent twice.
            for chunk in chunks:
                if (size := size + len(chunk)) > most:
                    raise Refused(
                        ErrorCode.TOO_LARGE, f"It is over {most // 2**20:,} MB, the most for one."
                    )
                copy.write(chunk)
    except BaseException:
        path.unlink(missing_ok=True)
        raise
    return path


def dry_run(identity: Identity, name: str, staged: Path) -> str:
    found = run.advance(run.build(identity, ""), staged, lambda _: None, dry=True, name=name)
    return (
        f"Nothing was stored. Format: {found['format']}. "
        f"Conversations: {found['conversations']:,}. "
        f"Messages: {found['messages']:,}. Notes: {found['notes']:,}. New: {found['new']:,}. "
        f"Skipped: {found['skipped']:,}."
    )


def submit(identity: Identity, name: str, staged: Path) -> Import:
    rights.require_unpaused(identity)
    if _query_waiting().filter(identity=identity).count() >= MAX_WAITING:
        raise Refused(
            ErrorCode.INVALID, "Your earlier uploads are still being imported: wait for those."
        )
    record = run.build(identity, "", name.rpartition("/")[2])
    # A single Markdown or CSV file is told by its name, which is kept out of the path.
    _get_name_path(record).write_text(name.rpartition("/")[2], errors="replace")
    staged.replace(_get_path(record))
    shared_files.send(_get_name_path(record))
    shared_files.send(_get_path(record))
    record.save()
    queue.request([identity.space], [JobKind.IMPORT])
    return record


def import_waiting(space: Space, seconds: float) -> bool:
    """Go on with the space's uploads. Return True when none is left."""
    tidy()
    for record in _query_waiting().filter(identity=space.owner).order_by("started"):
        try:
            rights.require_unpaused(record.identity)
            if not (
                shared_files.fetch(_get_path(record)) and shared_files.fetch(_get_name_path(record))
            ):
                raise Refused(ErrorCode.INVALID, LOST)
            name = _get_name_path(record).read_text()
            run.advance(record, _get_path(record), _make_timer(seconds), name=name)
        except Exception as error:
            failed = {"state": ImportState.FAILED, "error": str(errors.explain(error))}
            _query_waiting().filter(pk=record.pk).update(**failed)
            discard(record)
            if not isinstance(error, errors.EXPECTED):
                raise
        else:
            if record.state == ImportState.RUNNING:
                return False
            discard(record)
    return True


def discard(record: Import) -> None:
    shared_files.discard(_get_path(record))
    shared_files.discard(_get_name_path(record))


def discard_staged(identity: Identity) -> None:
    for path in _get_folder().glob(f"{identity.id}.*"):
        path.unlink(missing_ok=True)


def tidy() -> None:
    """Remove the copies that a crash, or the erasing of their owner, left behind."""
    sent = shared_files.list_names()
    wanted = set(_query_waiting().values_list("id", flat=True))
    for path in (_get_folder() / name for name in sent if Path(name).stem not in wanted):
        shared_files.discard(path)
    tidy_here()


def tidy_here() -> None:
    """Remove this machine's copies that are abandoned, or that another has finished with."""
    for path in _get_folder().glob("*"):
        record = Import.objects.filter(id=path.name.partition(".")[0]).first()
        with suppress(FileNotFoundError):
            old = time.time() - path.stat().st_mtime > ABANDONED_SECONDS
            if record.state != ImportState.RUNNING if record else old:
                path.unlink()


def _make_timer(seconds: float) -> run.Watcher:
    """Return a watcher that ends the slice.

    Each slice reads past what is stored, so it works for longer the further in it starts.
    """
    started, deadline = time.monotonic(), float("inf")

    def is_out_of_time(stats: ImportStats) -> bool:
        nonlocal deadline
        now = time.monotonic()
        if stats.new and deadline == float("inf"):
            deadline = now + max(seconds, min(3 * (now - started), LONGEST_SLICE_SECONDS))
        return now > deadline

    return is_out_of_time


def _query_waiting() -> QuerySet[Import]:
    return Import.objects.filter(state=ImportState.RUNNING, source="")


def _get_folder() -> Path:
    return Path(settings.HOME) / "uploads"


def _get_path(record: Import) -> Path:
    return _get_folder() / record.id


def _get_name_path(record: Import) -> Path:
    return _get_folder() / f"{record.id}.name"
