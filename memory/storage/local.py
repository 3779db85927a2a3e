"""Files on a local disk."""

# Every message writes four files, and strings are ten times faster than pathlib.
# ruff: noqa: PTH105, PTH108, PTH110, PTH116, PTH120, PTH123

import os
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from memory.errors import Conflict, StoreError
from memory.storage.backend import Blob, is_content

STRIPES = 64  # Writers share this many locks, so that locks don't grow with the store.
ABSENT = (FileNotFoundError, NotADirectoryError)


class LocalBackend:
    """A write goes to a scratch file and is renamed into place, so no reader sees half of it."""

    is_remote = False

    def __init__(self, root: Path) -> None:
        self._root = root
        self._prefix = f"{root}{os.sep}"
        self._scratch = root / ".writing"
        with _translate_errors("open its folder"):
            for folder in (root.parent, root, self._scratch):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    def __str__(self) -> str:
        return str(self._root)

    def get_version(self, key: str) -> str | None:
        try:
            return _format_version(os.stat(self._prefix + key))
        except ABSENT:
            return None
        except OSError as error:
            raise _make_error("be read", error) from error

    def read(self, key: str) -> Blob | None:
        try:
            with open(self._prefix + key, "rb", buffering=0) as file:
                # Version first: if an editor is mid-save, the next read sees a newer one.
                version = _format_version(os.fstat(file.fileno()))
                return Blob(file.readall(), version)
        except ABSENT:
            return None
        except OSError as error:
            raise _make_error("be read", error) from error

    def write(self, key: str, data: bytes, expect: str | None, *, durable: bool = True) -> str:
        with _translate_errors("be written"), self._lock_stripe(_pick_stripe(key)) as scratch:
            with open(scratch, "wb", opener=_open_private) as file:
                file.write(data)
                file.flush()
                # The kernel's own stamps are too coarse to tell two quick writes apart.
                os.utime(scratch, ns=(time.time_ns(),) * 2)
                if durable:
                    os.fsync(file.fileno())
                version = _format_version(os.fstat(file.fileno()))
            if self.get_version(key) != expect:
                raise Conflict("The file changed while it was being edited.")
            self._move(scratch, self._prefix + key, durable)
        return version

    def extend(self, key: str, kept: bytes, added: bytes, expect: str | None) -> str:
        # In place, as making a new file takes several times as long.
        with (
            _translate_errors("be written"),
            _lock(self._get_lock_path(_pick_stripe(key))),
            suppress(*ABSENT, PermissionError),  # A read-only file can still be replaced.
            open(self._prefix + key, "r+b") as file,
        ):
            stat = os.lstat(self._prefix + key)  # A link is replaced too: a backup may share it.
            if (_format_version(stat), stat.st_size, stat.st_nlink) == (expect, len(kept), 1):
                file.seek(stat.st_size)
                file.write(added)
                file.flush()
                return _format_version(os.fstat(file.fileno()))
        return self.write(key, kept + added, expect, durable=False)

    def delete(self, key: str, expect: str) -> None:
        path = self._root / key
        with _translate_errors("be written"), self._lock_stripe(_pick_stripe(key)):
            if self.get_version(key) != expect:
                raise Conflict("The file changed while it was being deleted.")
            path.unlink()
            with suppress(*ABSENT):
                _sync_folder(path.parent)
        with suppress(OSError):  # Stops at the first folder that isn't empty.
            os.removedirs(path.parent)

    def list_versions(self, folder: str) -> dict[str, str]:
        found: dict[str, str] = {}
        waiting = [folder]
        with _translate_errors("be read"):
            while waiting:
                parent = waiting.pop()
                for entry in self._list_entries(parent):
                    key = f"{parent}/{entry.name}" if parent else entry.name
                    if not (parent or is_content(key)):
                        continue
                    if entry.is_dir(follow_symlinks=False):
                        waiting.append(key)
                    elif entry.is_file(follow_symlinks=False):
                        try:
                            found[key] = _format_version(entry.stat())
                        except ABSENT:
                            continue
        return found

    def list_folders(self, folder: str) -> list[str]:
        with _translate_errors("be read"):
            entries = self._list_entries(folder)
            return sorted(entry.name for entry in entries if entry.is_dir(follow_symlinks=False))

    def measure_size(self) -> int:
        return sum(int(version.split("-")[-2], 16) for version in self.list_versions("").values())

    def keeps_history(self) -> bool:
        return (self._root / ".git").exists()

    def discard_unfinished(self) -> None:
        with _translate_errors("be written"):
            for leftover in self._scratch.glob("*.part"):
                with self._lock_stripe(leftover.stem):
                    pass

    def _list_entries(self, folder: str) -> list[os.DirEntry[str]]:
        try:
            with os.scandir(self._prefix + folder) as entries:
                return list(entries)
        except ABSENT:
            return []

    def _get_lock_path(self, stripe: str) -> str:
        return f"{self._scratch}{os.sep}{stripe}.lock"

    @contextmanager
    def _lock_stripe(self, stripe: str) -> Iterator[str]:
        """Hold a stripe's lock, with the use of its scratch file."""
        scratch = f"{self._scratch}{os.sep}{stripe}.part"
        with _lock(self._get_lock_path(stripe)):
            try:
                yield scratch
            finally:
                with suppress(FileNotFoundError):
                    os.unlink(scratch)

    def _move(self, scratch: str, path: str, durable: bool) -> None:
        changed: list[str | Path] = [os.path.dirname(path)]
        while True:
            try:
                os.replace(scratch, path)
                break
            except FileNotFoundError:
                if not os.path.exists(scratch):
                    raise
                # In a loop, because a deletion next door may prune the new, empty folder.
                missing = [folder for folder in Path(path).parents if not folder.exists()]
                for folder in reversed(missing):
                    with suppress(FileNotFoundError):
                        folder.mkdir(mode=0o700, exist_ok=True)
                    changed.append(folder.parent)
        if durable:
            for each in changed:
                _sync_folder(each)


@contextmanager
def _lock(path: str) -> Iterator[None]:
    if sys.platform == "win32":
        with FileLock(path).acquire(poll_interval=0.002):
            yield
    else:  # Making a FileLock takes as long as the write that it guards.
        import fcntl

        descriptor = _open_private(path, os.O_RDWR | os.O_CREAT)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            fcntl.flock(descriptor, fcntl.LOCK_UN)  # A forked child may hold a copy.
            os.close(descriptor)


def _format_version(stat: os.stat_result) -> str:
    return f"{stat.st_mtime_ns:x}-{stat.st_size:x}-{stat.st_ino:x}"


def _pick_stripe(key: str) -> str:
    return str(zlib.crc32(key.encode()) % STRIPES)


def _open_private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _sync_folder(folder: str | Path) -> None:
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _make_error(action: str, error: OSError) -> StoreError:
    return StoreError(f"Memory could not {action}: {(error.strerror or 'disk error').lower()}.")


@contextmanager
def _translate_errors(action: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise _make_error(action, error) from error
