"""A folder that a person drops files in. The files are theirs: nothing here changes one."""

import json
import os
import re
import stat
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from memory.documents import extraction, library, reading
from memory.documents.extraction import MediaModels
from memory.documents.library import Document, DocumentState, Origin
from memory.errors import Unreadable
from memory.formats import layout
from memory.formats.layout import Space
from memory.index.catalog import Catalog
from memory.index.rows import hash_text

SETTLE_SECONDS = 3.0  # A file has finished arriving when nothing has touched it for this long.
LINK = "It is a link, and links are not followed."
KEPT = " What was read from its earlier version is kept."
_TEMPORARY = re.compile(
    r"[.~].*|#.*#|.*~|4913|thumbs\.db|desktop\.ini|__macosx|.*___jb_\w+___"
    r"|.*\.(sw[a-px]|te?mp|part|partial|filepart|crdownload|crswap|download|opdownload|bak|!ut)",
    re.IGNORECASE | re.DOTALL,
)


class InboxFile(NamedTuple):
    name: str  # Its path within the folder.
    stamp: str  # Changes whenever the file does.
    touched: float
    regular: bool

    @property
    def is_settled(self) -> bool:
        return not 0 <= time.time() - self.touched < SETTLE_SECONDS

    @property
    def key(self) -> str:
        return f"{hash_text(self.name):016x}"

    @property
    def last_read_key(self) -> str:
        """Return the key for its last good version, which is kept while it can't be read."""
        return f"{self.key}-read"


class Attempt(NamedTuple):
    """What became of a file when it was last tried."""

    stamp: str = ""
    document: str = ""
    failure: str = ""  # "with" and the models that it failed with, or "passing".


@dataclass
class Report:
    read: int = 0
    unfinished: bool = False  # Time ran out.
    failure: str = ""  # One that may pass.


def list_files(folder: Path) -> list[InboxFile]:
    if folder.is_symlink():
        return []
    found = []
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if not _TEMPORARY.fullmatch(name)]
        for name in [*files, *folders]:
            with suppress(OSError):
                path = Path(parent, name)
                if _TEMPORARY.fullmatch(name):
                    continue
                status = path.lstat()
                if not stat.S_ISDIR(status.st_mode):
                    found.append(_make_inbox_file(path.relative_to(folder).as_posix(), status))
    return sorted(found)


def list_statuses(catalog: Catalog, space: Space, folder: Path) -> list[Document]:
    """Return what has become of each file, under the name that it has now."""
    seen, found = _parse_state(catalog.files.read(space / layout.INBOX).text), []
    for file in list_files(folder):
        stamp, id, _ = seen.get(file.key, Attempt())
        blank = Document(
            space,
            id,
            state=DocumentState.WAITING if stamp != file.stamp else DocumentState.FORGOTTEN,
        )
        known = library.get(catalog, space, id) if stamp == file.stamp else None
        found.append(
            replace(known or blank, name=library.clean_name(file.name), origin=Origin.INBOX)
        )
    return found


def read_new(
    catalog: Catalog,
    space: Space,
    folder: Path,
    speaker: str,
    get_models: Callable[[], MediaModels],
    models: str = "",
    seconds: float = float("inf"),
) -> Report:
    """Read the files that are new or changed.

    A file that failed is tried again only when it, or the names of the `models`, change.
    """
    report, deadline = Report(), time.monotonic() + seconds
    seen = _parse_state(catalog.files.read(space / layout.INBOX).text)
    files = list_files(folder)
    present = {key for file in files for key in (file.key, file.last_read_key)}
    for file in files:
        last = seen.get(file.key, Attempt())
        if last.stamp == file.stamp and last.failure in {"", f"with {models}"}:
            continue
        if not file.is_settled:
            continue  # The watcher asks again when it has arrived.
        if time.monotonic() > deadline:
            report.unfinished = True
            break
        document = Document(space, "", file.name, Origin.INBOX, speaker=speaker)
        last_read = seen.get(file.last_read_key, Attempt())
        earlier = [each.document for each in (last, last_read) if each.document]
        if gone := next((id for id in earlier if library.is_forgotten(catalog, space, id)), ""):
            # An edit would bring back what was forgotten along with what is new.
            result: reading.ReadResult | None = reading.ReadResult(
                replace(document, id=gone, state=DocumentState.FORGOTTEN)
            )
        else:
            result = _read(catalog, document, folder, file, get_models)
        if result is None:
            continue
        document, failed = result.document, result.document.state == DocumentState.FAILED
        kept = _find_ready(catalog, space, earlier) if failed else ""
        if failed:
            library.save(catalog, replace(document, note=document.note + KEPT * bool(kept)))
        if result.new or result.changes:
            report.read += 1
        if result.transient:
            report.failure, failure = document.note, "passing"
        else:
            failure = f"with {models}" if failed else ""
        entries = {file.key: Attempt(file.stamp, document.id, failure)}
        if kept or file.last_read_key in seen:
            entries[file.last_read_key] = Attempt(document=kept)
        _record(catalog, space, entries, earlier, present)
    return report


def _find_ready(catalog: Catalog, space: Space, ids: list[str]) -> str:
    found = filter(None, (library.get(catalog, space, id) for id in ids))
    return next((each.id for each in found if each.state == DocumentState.READY), "")


def _read(
    catalog: Catalog,
    document: Document,
    folder: Path,
    file: InboxFile,
    get_models: Callable[[], MediaModels],
) -> reading.ReadResult | None:
    """Read one file, or return None if it changed or went meanwhile."""
    try:
        if not file.regular:
            raise Unreadable(LINK)
        descriptor = os.open(folder / file.name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        with os.fdopen(descriptor, "rb") as stream:
            extraction.check_size(os.fstat(descriptor).st_size)
            data = stream.read(extraction.MAX_BYTES + 1)
            # The stamp has the inode, so this also catches a folder swapped for a link.
            if _make_inbox_file(file.name, os.fstat(descriptor)).stamp != file.stamp:
                return None
    except FileNotFoundError:
        return None
    except (OSError, Unreadable) as error:
        note = (
            f"It can't be opened: {error.strerror}." if isinstance(error, OSError) else str(error)
        )
        id = library.compute_id(f"{file.key} {file.stamp}".encode())
        return reading.ReadResult(replace(document, id=id, state=DocumentState.FAILED, note=note))
    return reading.read(catalog, document, data, get_models)


def _record(
    catalog: Catalog,
    space: Space,
    entries: dict[str, Attempt],
    earlier: list[str],
    present: set[str],
) -> None:
    """Record what became of a file. Its old versions go first, so a crash can't strand them."""
    key = space / layout.INBOX
    others = _parse_state(catalog.files.read(key).text) | entries if earlier else {}
    # The name that a file had before it was renamed must not keep its old version.
    for id in set(earlier) - {each.document for name, each in others.items() if name in present}:
        old = library.get(catalog, space, id)
        if old and old.origin == Origin.INBOX:
            library.withdraw(catalog, old)
    catalog.files.update(key, lambda text: json.dumps(_parse_state(text) | entries) + "\n")


def _parse_state(text: str) -> dict[str, Attempt]:
    """Return the last attempt at each file, by the hash of its name."""
    try:
        return {key: Attempt._make(map(str, each)) for key, each in json.loads(text).items()}
    except (ValueError, TypeError, AttributeError):
        return {}


def _make_inbox_file(name: str, status: os.stat_result) -> InboxFile:
    stamp = f"{status.st_ino:x}-{status.st_size:x}-{status.st_mtime_ns:x}-{status.st_ctime_ns:x}"
    return InboxFile(name, stamp, status.st_ctime, stat.S_ISREG(status.st_mode))
