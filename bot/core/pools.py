"""A pool of threads that shrinks again.

The standard library's keeps every thread of its busiest moment for good, and each of ours holds a
connection to the database: about a megabyte and two file descriptors.
"""

import asyncio
import atexit
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import ParamSpec, TypeVar

from django.db import close_old_connections, connection, connections

P = ParamSpec("P")
T = TypeVar("T")
Task = Callable[[], None]
Inbox = SimpleQueue[Task]

IDLE_SECONDS = 10
TICK_SECONDS = 0.01
LULL = 0.1  # Of a core. A process that used less over a tick is only waiting.
LEAD_SECONDS = 0.25  # The longest that a call keeps others from starting, however hard it works.
AWAY_WITH_CONNECTION = 16  # More calls than that close their connections while they wait.
MOST_AWAY = 500  # Each has a socket, and a process may often open no more than 1,024 files.

_own = threading.local()  # A pool's thread finds its pool here.


class Pool:
    """Runs up to `size` calls at once, in order. An exit waits for those that were submitted.

    Threads that compute at once only take the interpreter from each other. With a `pace`, a call
    starts when fewer than that many others are computing, or as soon as those turn out to wait.
    """

    def __init__(self, size: int, name: str, pace: int | None = None) -> None:
        self._size, self._name, self._pace = size, name, pace or size
        self._changed = threading.Condition()
        self._busy = self._away = self._returning = 0
        self._computing: dict[Inbox, float] = {}  # The threads that hold others back, since when.
        self._waiting: deque[Task] = deque()
        self._idle: list[Inbox] = []  # The inbox of each thread that has no task.
        self._was_used = self._is_watched = False

    def submit(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        future: Future[T] = Future()
        task = partial(_run, future, partial(function, *args, **kwargs))
        with self._changed:
            self._waiting.append(task)
            self._start_waiting()
        return future

    async def call(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        return await asyncio.wrap_future(self.submit(function, *args, **kwargs))

    @contextmanager
    def _step_aside(self, inbox: Inbox) -> Iterator[None]:
        with self._changed:
            self._away += 1
            self._give_up_place(inbox)
        try:
            if self._away > AWAY_WITH_CONNECTION:
                connections.close_all()
            yield
        finally:
            with self._changed:
                self._returning += 1
                self._changed.wait_for(lambda: self._busy < self._size)
                self._returning -= 1
                self._away -= 1
                self._take_place(inbox)

    def _take_place(self, inbox: Inbox) -> None:
        self._busy += 1
        self._computing[inbox] = time.monotonic()

    def _give_up_place(self, inbox: Inbox) -> None:
        self._busy -= 1
        self._computing.pop(inbox, None)
        self._changed.notify_all()
        self._start_waiting()

    def _start_waiting(self) -> None:
        while self._waiting and self._busy + self._returning < self._size:
            if len(self._computing) >= self._pace:
                if not self._is_watched:
                    threading.Thread(target=self._watch, name="pace", daemon=True).start()
                    self._is_watched = True
                return
            # The thread that worked last, so that the others run out of time.
            inbox = self._idle.pop() if self._idle else self._start_thread()
            self._take_place(inbox)
            inbox.put(self._waiting.popleft())

    def _watch(self) -> None:
        """Start the next calls whenever those before them are waiting, or are slow."""
        while True:
            used = time.process_time()
            time.sleep(TICK_SECONDS)
            is_lull = time.process_time() - used < LULL * TICK_SECONDS
            oldest = time.monotonic() - (0 if is_lull else LEAD_SECONDS)
            with self._changed:
                self._computing = {i: at for i, at in self._computing.items() if at > oldest}
                self._start_waiting()
                if not self._waiting:
                    self._is_watched = False
                    return

    def _start_thread(self) -> Inbox:
        if not self._was_used:
            self._was_used = True
            atexit.register(self._wait_until_idle)  # Late, to run before the process's own.
        inbox: Inbox = SimpleQueue()
        threading.Thread(target=self._work, args=[inbox], name=self._name, daemon=True).start()
        return inbox

    def _work(self, inbox: Inbox) -> None:
        _own.pool, _own.inbox = self, inbox
        while task := self._receive(inbox):
            task()
            del task  # It holds a message, which must not outlast its turn.
            with self._changed:
                self._idle.append(inbox)
                self._give_up_place(inbox)
        connections.close_all()

    def _receive(self, inbox: Inbox) -> Task | None:
        """Return the thread's next task, or None if it has been idle for long enough to end."""
        with suppress(Empty):
            return inbox.get(timeout=IDLE_SECONDS)
        with self._changed:
            if inbox.empty():
                self._idle.remove(inbox)
                return None
        return inbox.get()

    def _wait_until_idle(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not (self._busy or self._away or self._waiting))


def step_aside() -> AbstractContextManager[None]:
    """Leave this thread's place in its pool to another call, during a block that only waits."""
    pool: Pool | None = getattr(_own, "pool", None)
    if pool is None or pool._away >= MOST_AWAY or connection.in_atomic_block:
        return nullcontext()
    return pool._step_aside(_own.inbox)


def _run(future: Future[T], call: Callable[[], T]) -> None:
    if not future.set_running_or_notify_cancel():
        return
    try:
        try:
            result = call()
        finally:
            close_old_connections()
    except BaseException as error:
        future.set_exception(error)
    else:
        future.set_result(result)
