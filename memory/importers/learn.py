"""Learning from an import. It is a step of its own, since it can take many model calls."""

import json
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from memory.documents import describing, library
from memory.formats.items import Item
from memory.formats.layout import Space
from memory.index.catalog import Catalog
from memory.learning import batches, messages, reflection
from memory.learning.batches import Progress
from memory.learning.record import reading, windows
from memory.learning.speakers import SpeakerInfo
from memory.model import Model, estimate_tokens
from memory.spaces.bookkeeping.progress import ProgressLog, Stage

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
    progress = batches.work_through(
        log,
        lambda _: next(waiting, []),
        lambda batch: reflection.learn(catalog, model, batch, speakers),
        seconds,
    )
    if progress.finished and not progress.failures:
        learned, progress = progress.done, describing.describe(catalog, space, model, seconds, run)
        progress.done += learned
    progress.done += recorded.done
    return progress


def _iterate_batches(log: ProgressLog, run: str) -> Iterator[list[Item]]:
    unread, pending = _iterate_messages(log, run), deque[Item]()
    while True:
        pending.extend(islice(unread, reflection.BATCH_MESSAGES - len(pending)))
        if not pending:
            return
        yield [pending.popleft() for _ in reflection.take_batch(iter(list(pending)))]


def _iterate_messages(log: ProgressLog, run: str) -> Iterator[Item]:
    """Yield the run's messages oldest first, so that a later fact replaces an earlier one."""
    with log.catalog.open_index(log.space) as index:
        rows = log.filter_pending(index, messages.find_spoken_rows(index, log.space))
        keys = messages.list_keys(index, messages.sort_by_time(index, rows))
    for message in messages.iterate(log.catalog, log.space, keys):
        if message.details.get("imported") == run and reflection.extract_statements(message):
            yield message
