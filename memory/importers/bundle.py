"""A ZIP, a folder or a single file, seen as one list of files. Nothing is unpacked by name."""

import errno
import io
import json
import os
import re
import shutil
import stat
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from lzma import LZMAError
from pathlib import Path
from typing import IO

from memory.errors import InvalidInput
from memory.storage.encoding import FALLBACK

MAX_BYTES = 20 * 2**30
MAX_UNPACKED_BYTES = 50 * 2**30
MAX_RATIO = 200  # Exports pack about ten to one. Checked only past `RATIO_FROM_BYTES`.
RATIO_FROM_BYTES = 256 * 2**20
MAX_ENTRIES = 500_000
MAX_NESTING = 3  # ZIPs within ZIPs, the outer one included.
MAX_WHOLE_CHARS = 64 * 2**20  # What is held at once: one conversation, or one note.
HEAD_CHARS = 16_384

_CLUTTER = re.compile(
    r"(^|/)(__MACOSX|\.git|node_modules|\._[^/]*|\.DS_Store|Thumbs\.db|desktop\.ini"
    # People's attachments can be anything: beside a Discord or Slack export, and in OpenAI's.
    r"|[^/]*\.json_Files|__uploads|Files_[^/]*-files-\d+\.zip)(/|$)",
    re.IGNORECASE,
)
_ESCAPES = re.compile(r"^/|^[A-Za-z]:|(^|/)\.\.(/|$)")
_BROKEN = (zipfile.BadZipFile, zlib.error, LZMAError, EOFError, NotImplementedError, OSError)


class DamagedFile(InvalidInput):
    """One file can't be read. Others beside it may be fine."""


@dataclass(eq=False)
class Entry:
    path: str  # With forward slashes, and the case that it came in.
    size: int
    opener: Callable[[], IO[bytes]]
    position: int = 0  # How many of its bytes have been read.

    @cached_property
    def name(self) -> str:
        """In lower case, for matching."""
        return self.path.rpartition("/")[2].lower()

    @cached_property
    def folder(self) -> str:
        return self.path.rpartition("/")[0]

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        try:
            with self.opener() as stream:
                yield stream
        except _BROKEN as error:
            cause = "it is damaged, or packed in an unusual way"
            # A damaged ZIP can ask for a place before its own start.
            if isinstance(error, OSError) and error.errno != errno.EINVAL:
                cause = error.strerror or cause
            raise DamagedFile(f"{self.path} can't be read: {cause.lower()}.") from None

    def read_start(self, length: int) -> bytes:
        try:
            with self.open() as stream:
                return stream.read(length)
        except DamagedFile:
            return b""

    @contextmanager
    def open_text(self) -> Iterator[IO[str]]:
        with self.open() as stream:
            encoding = json.detect_encoding(stream.read(4))
            stream.seek(0)
            yield io.TextIOWrapper(stream, encoding, FALLBACK)

    def read_text(self) -> str:
        with self.open_text() as stream:
            text = stream.read(min(self.size, MAX_WHOLE_CHARS) + 1)
        if len(text) > MAX_WHOLE_CHARS:
            raise DamagedFile(
                f"{self.path} is over {MAX_WHOLE_CHARS // 2**20} MB, the most for one."
            )
        self.position = self.size
        return text

    def read_head(self) -> str:
        start = self.read_start(HEAD_CHARS)
        return start.decode(json.detect_encoding(start), "replace").lstrip()


@dataclass
class Bundle:
    entries: list[Entry] = field(default_factory=list)

    def find_all(self, pattern: str) -> list[Entry]:
        """Return the files whose lower-case name fits, the shallowest first."""
        fits = re.compile(pattern).fullmatch
        found = [entry for entry in self.entries if fits(entry.name)]
        return sorted(found, key=lambda entry: (entry.path.count("/"), entry.path))

    def find(self, folder: str, name: str) -> Entry | None:
        return self._by_path.get(f"{folder}/{name}".lstrip("/").lower())

    @cached_property
    def text_files(self) -> list[Entry]:
        return self.find_all(r".*\.(jsonl?|csv|md|db)") or self.entries

    @cached_property
    def _by_path(self) -> dict[str, Entry]:
        return {entry.path.lower(): entry for entry in self.entries}


@contextmanager
def open_bundle(path: Path, name: str = "") -> Iterator[Bundle]:
    """Yield the files at the path, once every limit is checked.

    `name` is for an upload, which is kept under another.
    """
    with ExitStack() as stack:
        collector = _Collector(stack)
        try:
            if path.is_dir():
                collector.add_folder(path)
            elif path.is_file():
                collector.add_file(path, name or path.name)
            else:
                raise InvalidInput(f"There is no file or folder at {path}.")
        except OSError as error:
            raise InvalidInput(f"{error.filename} can't be read: {error.strerror}.") from None
        yield collector.bundle


def _check_archive(archive: zipfile.ZipFile, name: str) -> None:
    """Refuse a ZIP that is unsafe or locked.

    Sizes are as declared: `zipfile` never yields more than that.
    """
    members = archive.infolist()
    unpacked = sum(member.file_size for member in members)
    packed = sum(member.compress_size for member in members)
    if unpacked > max(RATIO_FROM_BYTES, MAX_RATIO * packed):
        raise InvalidInput(f"{name} unpacks to over {MAX_RATIO} times its size, so it is refused.")
    for member in members:
        if _ESCAPES.search(member.filename.replace("\\", "/")):
            raise InvalidInput(f"{name} has a path that leaves the archive, so it is refused.")
        if member.flag_bits & 1:
            raise InvalidInput(f"{name} is locked with a password: unpack it first.")


class _Collector:
    def __init__(self, stack: ExitStack) -> None:
        self.bundle = Bundle()
        self._stack = stack
        self._count = self._unpacked = self._packed = 0

    def add_folder(self, root: Path) -> None:
        for folder, folders, files in os.walk(root, onerror=_raise):
            folders[:] = sorted(name for name in folders if not _CLUTTER.search(name))
            inside = Path(folder).relative_to(root)
            for name in sorted(files):
                path = Path(folder, name)
                if stat.S_ISREG(path.lstat().st_mode):
                    # With the root's name, so that "memory/" or one channel's folder is known.
                    self.add_file(path, (root.resolve().name / inside / name).as_posix())

    def add_file(self, path: Path, name: str) -> None:
        entry = Entry(name, path.stat().st_size, lambda: path.open("rb"))
        if entry.size > MAX_BYTES:
            raise InvalidInput(f"{name} is over {MAX_BYTES // 2**30} GB, the most for one file.")
        self._packed += entry.size
        if self._is_zip(entry, alone="/" not in name):
            self._add_archive(self._stack.enter_context(path.open("rb")), name, 1)
        else:
            self._add(entry)

    def _add(self, entry: Entry) -> None:
        self._measure(entry.size)
        if not _CLUTTER.search(entry.path):
            self.bundle.entries.append(entry)

    def _measure(self, size: int) -> None:
        self._count += 1
        self._unpacked += size
        if self._count > MAX_ENTRIES:
            raise InvalidInput(f"This holds over {MAX_ENTRIES:,} files, so it is refused.")
        if self._unpacked > MAX_UNPACKED_BYTES:
            limit = MAX_UNPACKED_BYTES // 2**30
            raise InvalidInput(f"This unpacks to over {limit} GB, so it is refused.")
        if self._unpacked > max(RATIO_FROM_BYTES, MAX_RATIO * self._packed):
            raise InvalidInput(
                f"This unpacks to over {MAX_RATIO} times its size, so it is refused."
            )

    def _is_zip(self, entry: Entry, alone: bool = False) -> bool:
        # People's own uploads, which ChatGPT includes as "file-…", are not part of the history.
        is_attachment = _CLUTTER.search(entry.path) or (entry.name.startswith(("file-", "file_")))
        named = entry.name.endswith(".zip") and not is_attachment
        return (alone or named) and entry.read_start(4) in {b"PK\x03\x04", b"PK\x05\x06"}

    def _add_archive(self, stream: IO[bytes], name: str, depth: int) -> None:
        if depth > MAX_NESTING:
            raise InvalidInput(f"This has ZIPs nested over {MAX_NESTING} deep, so it is refused.")
        try:
            archive = self._stack.enter_context(zipfile.ZipFile(stream))
        except (*_BROKEN, ValueError):
            raise InvalidInput(f"{name} is cut short or damaged: download it again.") from None
        _check_archive(archive, name)
        prefix = f"{name}/" if "/" in name or depth > 1 else ""
        for member in archive.infolist():
            path = prefix + _decode_name(member).replace("\\", "/").removeprefix("./")
            # A "folder" that has content is a file whose name is damaged.
            is_folder = path.endswith("/") and not member.file_size
            if is_folder or stat.S_ISLNK(member.external_attr >> 16):
                continue
            entry = Entry(path, member.file_size, partial(archive.open, member))
            if self._is_zip(entry):
                self._measure(entry.size)
                copy = self._stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
                with entry.open() as packed:  # Seeking in a packed stream unpacks it each time.
                    shutil.copyfileobj(packed, copy)
                self._add_archive(copy, path, depth + 1)
            else:
                self._add(entry)


def _decode_name(member: zipfile.ZipInfo) -> str:
    """Return the member's name.

    Slack and macOS write UTF-8 names without setting the flag that says so.
    """
    try:
        utf8 = member.flag_bits & 0x800
        return member.filename if utf8 else member.filename.encode("cp437").decode()
    except UnicodeError:
        return member.filename


def _raise(error: OSError) -> None:
    raise error
