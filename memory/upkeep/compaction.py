"""Summarising long and idle sessions, and archiving the idle ones. Originals are kept."""

import re
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import numpy as np

from memory import meter
from memory.formats import bullets, layout, records
from memory.formats.items import Item, get_current_second, make_id, read_time, write_time
from memory.formats.layout import Space
from memory.index.catalog import Catalog
from memory.index.rows import hash_text
from memory.kinds import ItemKind, Role
from memory.model import Model, ModelError, estimate_tokens
from memory.spaces import sessions, transcripts
from memory.upkeep import derivation, forgetting, rollups, summaries

IDLE = timedelta(minutes=30)
LONG = 40  # Messages not yet summarised,
LONG_TOKENS = 3000  # or tokens.
KEPT_VERBATIM = 10
WORTH_A_MODEL = 4  # Fewer messages than this are their own best summary.
BATCH_TOKENS = 2500
BATCH_MESSAGES = 100
ATTEMPTS = 3  # Runs in which the model may fail a batch, before it is summarised by extraction.
LOG_LINES = 500

_LOG_LINE = re.compile(r"- \d{4}-\S+Z session ")
# Only our own words: a line may have been edited by hand, and an operator reads the entries.
_LOG_ENTRY = re.compile(
    r"^- (\d{4}-[\dT:-]{14}Z) session \S+: "
    r"(archived|summarised \d+ messages by (?:the model|extraction)|failed, to be tried again)",
    re.MULTILINE,
)


class LogEntry(NamedTuple):
    at: datetime
    space: Space
    event: str


@dataclass
class Report:
    summarised: int = 0  # Messages
    archived: int = 0  # Sessions
    failures: list[ModelError] = field(default_factory=list)
    finished: bool = True  # False if time ran out.
    next_due: datetime | None = None  # When the next active session will count as idle.


def compact(
    catalog: Catalog,
    space: Space,
    model: Model | None,
    *,
    idle: timedelta = IDLE,
    force: bool = False,
    session: str = "",
    seconds: float = float("inf"),
) -> Report:
    """Summarise long and idle sessions, and archive the idle ones.

    With `force`, active sessions are summarised too. With `session`, only that one is.
    """
    forgetting.finish(catalog, space)  # What is half forgotten must not be summarised.
    report, now, deadline = Report(), datetime.now(UTC), time.monotonic() + seconds
    for outline in sessions.list_outlines(catalog, [space]):
        wanted = outline.id == session if session else not outline.archived
        if not outline.last_at or not wanted:
            continue
        is_idle = outline.last_at + idle <= now
        if not is_idle:
            report.next_due = min(outline.last_at + idle, report.next_due or now + idle)
        try:
            _summarise(catalog, outline, model, is_idle or force, deadline, report)
        except ModelError as error:
            report.failures.append(error)
            _count_failure(catalog, space, outline.id, error)
            if error.is_outage or error.is_retryable:
                break  # The next session would fail too.
            continue
        if not report.finished:
            break
        if is_idle and not (outline.archived or sessions.is_held_open(catalog, outline)):
            sessions.archive(catalog, space, outline.id)
            if _find_unsummarised(catalog, space, outline.id)[0]:  # A message came meanwhile.
                sessions.unarchive(catalog, space, outline.id)
            else:
                report.archived += 1
                _log(catalog, space, f"session {outline.id}: archived")
    return report


def read_log(catalog: Catalog, space: Space, latest: int) -> list[LogEntry]:
    entries = []
    text = catalog.files.read_once(space / layout.COMPACTION_LOG).text
    for at, event in _LOG_ENTRY.findall(text)[-latest:]:
        with suppress(ValueError):
            entries.append(LogEntry(read_time(at), space, event))
    return entries


def _summarise(
    catalog: Catalog,
    outline: sessions.Outline,
    model: Model | None,
    everything: bool,
    deadline: float,
    report: Report,
) -> None:
    space, session = outline.space, outline.id
    while True:
        if time.monotonic() > deadline:
            report.finished = False
            return
        waiting, count = _find_unsummarised(catalog, space, session)
        tokens = sum(estimate_tokens(message.text) for message in waiting)
        long = count >= LONG or (count > KEPT_VERBATIM and tokens >= LONG_TOKENS)
        if not waiting or not (everything or long):
            return
        batch = _take_batch(waiting if everything else waiting[: count - KEPT_VERBATIM])
        failures = catalog.files.read(layout.get_failures_key(space, session)).text.split()
        by_model = model is not None and len(batch) >= WORTH_A_MODEL and len(failures) < ATTEMPTS
        by_model &= not any(message.details.get("imported") for message in batch)
        text = (
            summaries.summarise_by_model(model, batch)
            if model and by_model
            else summaries.summarise_by_extraction(batch)
        )
        if _commit(catalog, batch, text):
            catalog.files.delete(layout.get_failures_key(space, session))
            report.summarised += len(batch)
            method = "by the model" if by_model else "by extraction"
            _log(catalog, space, f"session {session}: summarised {len(batch)} messages {method}")
            if rolled := rollups.roll_up(catalog, space, session, model if by_model else None):
                _log(catalog, space, f"session {session}: rolled up {rolled} summaries")


def _find_unsummarised(catalog: Catalog, space: Space, session: str) -> tuple[list[Item], int]:
    """Return the first messages that no summary covers, and how many there are in all."""
    covered = np.array(
        [*map(hash_text, _collect_covered_ids(sessions.list_summaries(catalog, space, session)))],
        "u8",
    )
    with catalog.open_index(space) as index:
        table = index.table
        rows = table.find_transcript(space, session)
        # A reply that drew on another space would carry that space's words into the summary.
        own = table.flag_readable([space])[table.rows["audience"][rows]]
        worded = table.rows["digest"][rows] > 0
        rows = rows[own & worded & ~np.isin(table.rows["key"][rows], covered)]
        items = index.read_items(rows[:BATCH_MESSAGES])
    return [item for item in items if not item.drew_on], len(rows)


def _collect_covered_ids(parts: Sequence[Item]) -> set[str]:
    return {source.id for part in parts for source in part.sources}


def _take_batch(messages: Sequence[Item]) -> Sequence[Item]:
    tokens = np.cumsum([estimate_tokens(summaries.format_line(message)) for message in messages])
    return messages[: max(1, int(tokens.searchsorted(BATCH_TOKENS)))]


def _commit(catalog: Catalog, batch: Sequence[Item], text: str) -> bool:
    space, session = batch[0].space, batch[0].session
    sources = tuple(message.citation for message in batch)
    part = Item(
        make_id(),
        ItemKind.SUMMARY,
        space,
        text,
        "Summary",
        batch[-1].at,
        session,
        Role.SYSTEM,
        sources=sources,
    )

    def append(file: str) -> str:
        done = _collect_covered_ids(sessions.list_summaries(catalog, space, session))
        return file if batch[0].id in done else records.terminate(file) + records.write(part)

    if not derivation.are_unchanged(catalog, batch):
        return False
    written = (
        part.id in catalog.files.update(_choose_summary_key(catalog, space, session), append).text
    )
    if written and not derivation.are_unchanged(catalog, batch):
        forgetting.forget(catalog, [part])
        return False
    return written


def _choose_summary_key(catalog: Catalog, space: Space, session: str) -> str:
    files = sessions.list_summary_files(catalog, space, session)
    number = max(layout.parse_segment_number(files[-1].key), 1) if files else 1
    size = len(catalog.files.read(layout.get_summary_key(space, session, number)).text)
    if size >= transcripts.SEGMENT_CHARS:
        number += 1
    return layout.get_summary_key(space, session, number)


def _count_failure(catalog: Catalog, space: Space, session: str, error: ModelError) -> None:
    catalog.files.update(
        layout.get_failures_key(space, session), lambda old: f"{old}{error.kind}\n"
    )
    _log(catalog, space, f"session {session}: failed, to be tried again. {error}")


def _log(catalog: Catalog, space: Space, event: str) -> None:
    line = f"- {write_time(get_current_second())} {event}\n"

    def append(text: str) -> str:
        lines = (bullets.terminate(text) or "# Compaction log\n\n").splitlines(keepends=True)
        entries = [at for at, old in enumerate(lines) if _LOG_LINE.match(old)]
        oldest = set(entries[: -LOG_LINES + 1])
        return "".join(old for at, old in enumerate(lines) if at not in oldest) + line

    catalog.files.update(space / layout.COMPACTION_LOG, append)
    meter.count("compactions")
