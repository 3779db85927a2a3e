"""The SQLite file of Google's always-on memory agent."""

import json
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from memory.formats.secrets import redact
from memory.importers import history
from memory.importers.bundle import Bundle, DamagedFile, Entry
from memory.importers.fields import coerce_list, coerce_str, parse_time
from memory.importers.history import Insight, Note, Record, Skipped
from memory.storage.encoding import decode

NAME = "always-on-memory"
MAGIC = b"SQLite format 3\0"


def matches(bundle: Bundle) -> bool:
    return _find_database(bundle) is not None


def read(bundle: Bundle, skipped: Skipped) -> Iterator[Record]:
    entry = _find_database(bundle)
    assert entry is not None
    # A copy, because SQLite writes beside a file even to read it.
    with tempfile.TemporaryDirectory() as folder:
        for suffix in ("", "-wal"):
            if part := bundle.find(entry.folder, entry.name + suffix):
                with part.open() as source, Path(folder, f"db{suffix}").open("wb") as copy:
                    shutil.copyfileobj(source, copy)
        try:
            with closing(sqlite3.connect(Path(folder, "db"))) as database:
                yield from _read_records(database, entry, skipped)
        except sqlite3.Error as error:
            raise DamagedFile(f"{entry.path} can't be read: {error}.") from None
        except UnicodeDecodeError:  # In the names of its tables or columns.
            raise DamagedFile(f"{entry.path} can't be read: it is damaged.") from None
    entry.position = entry.size


def _find_database(bundle: Bundle) -> Entry | None:
    named = bundle.find_all(r"memory\.(db|sqlite3?)")
    candidates = bundle.entries if len(bundle.entries) == 1 else named
    return next((entry for entry in candidates if entry.read_start(len(MAGIC)) == MAGIC), None)


def _read_records(database: sqlite3.Connection, entry: Entry, skipped: Skipped) -> Iterator[Record]:
    database.row_factory, database.text_factory = sqlite3.Row, decode
    # Only real tables: a view could be a query without end.
    tables = {
        row[0] for row in database.execute("SELECT name FROM sqlite_master WHERE type='table'")
    }
    if "memories" not in tables:
        raise DamagedFile(f"{entry.path} is a database with no table called memories.")
    notes: dict[str, Note] = {}
    for row in _read_rows(database, "memories"):
        if note := _make_note(row):
            notes[coerce_str(row.get("id"))] = note
            yield note
        else:
            skipped[history.NO_TEXT] += 1
    for row in _read_rows(database, "consolidations") if "consolidations" in tables else ():
        text = "\n".join(coerce_str(row.get(name)) for name in ("insight", "summary")).strip()
        sources = [notes[id] for id in _parse_list(row.get("source_ids")) if id in notes]
        if text and sources:
            yield Insight(text, parse_time(row.get("created_at")), sources)
        else:  # With no source, forgetting could never reach it.
            skipped["insights with no text, or whose memories are not in the file"] += 1


def _read_rows(database: sqlite3.Connection, table: str) -> Iterator[dict[str, Any]]:
    """Yield the table's rows, with blobs as text.

    Database editors save text that was loaded from a file as a blob.
    """
    for row in map(dict, database.execute(f"SELECT * FROM {table}")):
        yield {
            name: decode(each) if isinstance(each, bytes) else each for name, each in row.items()
        }


def _make_note(row: dict[str, Any]) -> Note | None:
    summary = coerce_str(row.get("summary"))
    if not (text := coerce_str(row.get("raw_text")).strip() or summary.strip()):
        return None
    annotation = {
        "summary": redact(summary),
        "entities": _parse_list(row.get("entities")),
        "topics": _parse_list(row.get("topics")),
        "importance": _convert_importance(row.get("importance")),
    }
    name = coerce_str(row.get("source")) or f"Memory {coerce_str(row.get('id'))}"
    return Note(name, text, parse_time(row.get("created_at")), annotation)


def _convert_importance(weight: object) -> int:
    """Convert a weight from 0 to 1 into an importance from 1 to 5."""
    return max(round(5 * weight), 1) if isinstance(weight, int | float) and 0 <= weight <= 1 else 3


def _parse_list(value: Any) -> list[str]:
    try:
        names = coerce_list(json.loads(coerce_str(value)))
    except (ValueError, RecursionError):
        names = coerce_str(value).split(",")
    return [name for name in (redact(coerce_str(each)).strip() for each in names) if name]
