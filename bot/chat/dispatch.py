"""The door from asynchronous adapters into the synchronous core."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterator, Sequence
from contextlib import aclosing, asynccontextmanager, contextmanager, suppress
from dataclasses import replace
from typing import ParamSpec, Protocol, TypeVar
from weakref import WeakValueDictionary

from django.db import DatabaseError

from bot.actions import receipts, withdrawals
from bot.chat import arrivals, edits, leases, pipeline, triggers
from bot.core.pools import Pool
from bot.events import Draft, Incoming, Place, Reply, Update
from memory import meter

log = logging.getLogger(__name__)
P = ParamSpec("P")
T = TypeVar("T")

DRAFT_SECONDS = 1.2  # Both platforms allow about one edit a second.
STOPPED = "Stopped, as you asked."

# A turn may wait long, on a platform or a file, so quick calls get threads of their own.
_turns = Pool(64, "turn", pace=2)
_calls = Pool(8, "call", pace=1)
_locks: WeakValueDictionary[tuple[str, ...], asyncio.Lock] = WeakValueDictionary()
_answering = Counter[tuple[Place, str]]()  # Calls on the bot that are queued or under way.
_edits: dict[tuple[str, str], Incoming] = {}  # Each message's last edit, until its turn is over.
_deleted: set[tuple[str, str]] = set()  # Messages that were deleted before their turns were over.
_stopped: set[tuple[str, str]] = set()  # Messages whose answers are no longer wanted.


class Outlet(Protocol):
    """Where the replies to one message go."""

    async def draft(self, text: str) -> None:
        """Show the answer so far. Empty text means that one is coming: show typing."""

    async def show_progress(self, text: str) -> None:
        """Show what the bot is doing, until the answer takes its place."""

    async def send(self, reply: Reply) -> Sequence[str]:
        """Post a reply and return the platform's ids for it.

        One that isn't private replaces the draft. A private one must reach only the asker.
        """


async def call(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Run a function of the core without blocking the event loop."""
    return await _calls.call(function, *args, **kwargs)


async def call_slowly(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Do as `call` does, for a function that may wait on the model."""
    return await _turns.call(function, *args, **kwargs)


def get_lock(*key: str) -> asyncio.Lock:
    """Return a first come, first served lock for the key, which lasts while it is in use."""
    return _locks.setdefault(key, asyncio.Lock())


async def handle_message(incoming: Incoming, outlet: Outlet) -> None:
    """Take one message through the pipeline and deliver what comes of it."""
    incoming = replace(incoming, during_answer=_get_caller(incoming) in _answering)
    key = (incoming.place.platform, incoming.id)
    with _count_answering(incoming), arrivals.watch(incoming):
        async with get_lock("message", *key), _hold_turn(incoming):
            if now := _edits.get(key):
                incoming = replace(
                    incoming, text=now.text, quotes=now.quotes, attachments=now.attachments
                )
            try:
                await _deliver(incoming, outlet)
            finally:
                _deleted.discard(key)
                _stopped.discard(key)


async def handle_edit(platform: str, message: str, incoming: Incoming) -> None:
    """Follow a change to a message's text, quotes or files. `incoming` is as it is now.

    Withdrawn words go at once. All else waits for the message's turn, which may yet store it.
    """
    key, turn = (platform, message), get_lock("message", platform, message)
    _edits[key] = incoming
    async with get_lock("edit", *key):
        if turn.locked() and await call(edits.takes_away, *key, incoming):
            await call(edits.apply_edit, *key, incoming)
    async with turn, get_lock("edit", *key):
        if latest := _edits.pop(key, None):
            await call(edits.apply_edit, *key, latest)


async def handle_deletion(platform: str, message: str) -> None:
    """Follow a deletion at once. A turn that has the message drops it."""
    if get_lock("message", platform, message).locked():
        _deleted.add((platform, message))
    await call(edits.apply_deletion, platform, message)


def stop(platform: str, message: str) -> None:
    """End the message's turn at its next word or step. The unfinished answer is not stored."""
    if get_lock("message", platform, message).locked():
        _stopped.add((platform, message))


async def handle_file_deletion(platform: str, file: str) -> None:
    await call(edits.apply_file_deletion, platform, file)


async def stream_updates(incoming: Incoming, pace: float = 0.05) -> AsyncIterator[Update]:
    """Yield the pipeline's updates, for surfaces that deliver them in their own way."""
    async with _get_turn_lock(incoming), aclosing(_run_pipeline(incoming, pace)) as stream:
        async for update in stream:
            yield update


async def _deliver(incoming: Incoming, outlet: Outlet) -> None:
    async with aclosing(_run_pipeline(incoming, DRAFT_SECONDS)) as stream:
        async for update in stream:
            if isinstance(update, Draft):
                await _try_draft(outlet, update)
                continue
            posted = await outlet.send(update)
            if posted and update.session:
                await call(receipts.note_posted, incoming, posted)


def _respond_unless_deleted(incoming: Incoming) -> Iterator[Update]:
    key = (incoming.place.platform, incoming.id)
    if key in _deleted or withdrawals.is_deleted(*key):
        return
    try:
        for update in _respond_until_stopped(incoming):
            # Another process may have heard of it, which is too slow to ask at every word.
            streaming = isinstance(update, Draft) and update.text
            if key in _deleted or (not streaming and withdrawals.is_deleted(*key)):
                return
            yield update
    finally:
        if key in _deleted or withdrawals.is_deleted(*key):
            edits.apply_deletion(*key)  # The turn may have stored something since.


def _respond_until_stopped(incoming: Incoming) -> Iterator[Update]:
    written = ""
    for update in pipeline.respond(incoming):
        if isinstance(update, Draft):
            if (incoming.place.platform, incoming.id) in _stopped:
                break
            written = "" if update.progress else update.text
        yield update
    else:
        return
    yield Reply(written, notes=(STOPPED,)) if written else Reply(STOPPED)


@contextmanager
def _count_answering(incoming: Incoming) -> Iterator[None]:
    turn = Counter([_get_caller(incoming)] if incoming.trigger in triggers.CALLS else [])
    _answering.update(turn)
    try:
        yield
    finally:
        _answering.subtract(turn)
        if not _answering[_get_caller(incoming)]:
            del _answering[_get_caller(incoming)]


def _get_caller(incoming: Incoming) -> tuple[Place, str]:
    return incoming.place, incoming.speaker.id


def _expect(incoming: Incoming) -> None:
    with suppress(DatabaseError):  # The pipeline meets the same error, and deals with it.
        if incoming.id and triggers.should_answer(incoming):
            leases.expect(incoming.place.platform, incoming.id, incoming.link)


@asynccontextmanager
async def _hold_turn(incoming: Incoming) -> AsyncIterator[None]:
    """Wait for the message's turn. One that a crash cuts short stays due, even if still queued."""
    # Not awaited yet, or a later message could overtake this one.
    noted = asyncio.ensure_future(call(_expect, incoming))
    async with _get_turn_lock(incoming):
        await noted
        try:
            yield
        except asyncio.CancelledError:
            leases.release(incoming, finished=False)
            raise
        finally:
            await call(leases.release, incoming)


def _get_turn_lock(incoming: Incoming) -> asyncio.Lock:
    place = incoming.place
    owner = place.channel or incoming.speaker.id
    return get_lock("turn", place.platform, place.team, owner, place.thread, incoming.session)


async def _run_pipeline(incoming: Incoming, pace: float) -> AsyncGenerator[Update, None]:
    """Yield updates, with a draft at most once per `pace`. The turn ends even if nobody listens."""
    loop = asyncio.get_running_loop()
    queue: asyncio.Queue[Update | None] = asyncio.Queue()

    def produce() -> None:
        started = time.monotonic()
        for update in _respond_unless_deleted(incoming):
            if isinstance(update, Reply):
                _measure(incoming.place.platform, update.problem or "ok", started)
            loop.call_soon_threadsafe(queue.put_nowait, update)

    turn = asyncio.ensure_future(_turns.call(produce))
    turn.add_done_callback(lambda _: queue.put_nowait(None))
    next_draft = 0.0
    while (update := await queue.get()) is not None:
        if isinstance(update, Draft) and update.text:
            if queue.empty() and loop.time() < next_draft:
                await asyncio.wait([turn], timeout=next_draft - loop.time())
            if not queue.empty():
                continue
            next_draft = loop.time() + pace
        yield update
    await turn


def _measure(platform: str, result: str, started: float) -> None:
    seconds = time.monotonic() - started
    meter.count("replies", platform, result)
    meter.observe("turn_seconds", seconds=seconds)
    fields = {"platform": platform, "result": result, "seconds": round(seconds, 3)}
    log.info("A message was answered.", extra={"fields": fields})


async def _try_draft(outlet: Outlet, draft: Draft) -> None:
    try:
        await (outlet.show_progress if draft.progress else outlet.draft)(draft.text)
    except Exception as error:  # A lost preview must not cost the answer.
        log.warning("Could not show a draft: %s", type(error).__name__)
