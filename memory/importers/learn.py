"""Learning from an import. It is a step of its own, since it can take many model calls."""

import json
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from memory.documents import describing, library
from memory.formats.contents import KINDS
from memory.formats.items import ROLES, Item
from memory.formats.layout import Space
from memory.index.catalog import Catalog
from memory.kinds import ItemKind, Role
from memory.learning import batches, reflection
from memory.learning.batches import Progress
from memory.learning.record import reading, windows
from memory.learning.speakers import SpeakerInfo
from memory.model import Model, estimate_tokens
from memory.spaces.bookkeeping.progress import ProgressLog, Stage

SCANNED = 500
# For each call, beside its text: the schema, the known facts shown, and a typical answer.
REFLECTING_TOKENS = estimate_tokens(reflection.INSTRUCTIONS) + 900
DESCRIBING_TOKENS = estimate_tokens(describing.INSTRUCTIONS + json.dumps(describing.SCHEMA)) + 150
MESSAGE_TOKENS = 25  # Its number and its speaker.


@dataclass
class Estimate:
    messages: int = 0
    documents: int = 0
    calls: int = 0
    tokens: int = 0


def estimate(catalog: Catalog, space: Space, run: str, total: Estimate) -> None:
    """Add to `total` what is left to learn in the space."""
    read = set[str]()
    for window in reading.iterate_windows(catalog, space, run):
        read.update(message.id for message in window)
        total.calls += 1
        total.tokens += reading.CALL_TOKENS + sum(map(windows.measure, window))
    total.messages += len(read)
    for batch in _iterate_batches(ProgressLog(catalog, space, Stage.REFLECTED), run):
        total.messages += sum(message.id not in read for message in batch)
        total.calls += 1
        sizes = (
            estimate_tokens(reflection.extract_statements(each)) + MESSAGE_TOKENS for each in batch
        )
        total.tokens += REFLECTING_TOKENS + sum(sizes)
    for first in describing.list_pending(catalog, space, run):
        parts = describing.sample_parts(
            library.read_parts(catalog, space, first.details["document"])
        )
        total.documents += 1
        total.calls += 1
        total.tokens += DESCRIBING_TOKENS + sum(estimate_tokens(part.text) for part in parts)


def learn(
    catalog: Catalog,
    space: Space,
    run: str,
    model: Model,
    speakers: SpeakerInfo,
    seconds: float,
) -> Progress:
    recorded = reading.record(catalog, space, model, speakers, run=run, early=True, seconds=seconds)
    if recorded.failures or not recorded.finished:
        return recorded
    log = ProgressLog(catalog, space, Stage.REFLECTED)
    waiting = _iterate_batches(log, run)
    first = list(islice(waiting, 1))  # Finding it may take long, and is not counted as work.
    progress = batches.work_through(
        log,
        lambda _: first.pop() if first else next(waiting, []),
        lambda batch: reflection.learn(catalog, model, batch, speakers),
        seconds,
    )
    if progress.finished and not progress.failures:
        learned, progress = progress.done, describing.describe(catalog, space, model, seconds, run)
        progress.done += learned
    progress.done += recorded.done
    return progress


def _iterate_batches(log: ProgressLog, run: str) -> Iterator[list[Item]]:
    messages, pending = _iterate_messages(log, run), deque[Item]()
    while True:
        pending.extend(islice(messages, reflection.BATCH_MESSAGES - len(pending)))
        if not pending:
            return
        yield [pending.popleft() for _ in reflection.take_batch(iter(list(pending)))]


def _iterate_messages(log: ProgressLog, run: str) -> Iterator[Item]:
    """Yield the run's messages oldest first, so that a later fact replaces an earlier one."""
    with log.catalog.open_index(log.space) as index:
        columns, rows = index.table.rows, index.table.find_in_space(log.space)
        rows = rows[columns["kind"][rows] == KINDS.index(ItemKind.MESSAGE)]
        rows = log.filter_pending(index, rows[columns["role"][rows] == ROLES.index(Role.USER)])
        keys = columns["key"][rows[np.argsort(columns["at"][rows], kind="stable")]]
    for start in range(0, len(keys), SCANNED):
        with log.catalog.open_index(log.space) as index:  # Rows are renumbered by every save.
            columns, rows = index.table.rows, index.table.find_in_space(log.space)
            rows = rows[np.isin(columns["key"][rows], keys[start : start + SCANNED])]
            found = index.read_items(rows[np.argsort(columns["at"][rows], kind="stable")])
        yield from (
            m
            for m in found
            if m.details.get("imported") == run and reflection.extract_statements(m)
        )
