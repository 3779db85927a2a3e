"""A pool of threads that shrinks again.

The standard library's keeps every thread of its busiest moment for good, and each of ours holds a
connection to the database: about a megabyte and two file descriptors.
"""

import asyncio
import atexit
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import ParamSpec, TypeVar

from django.db import close_old_connections, connections

P = ParamSpec("P")
T = TypeVar("T")
Task = Callable[[], None]

IDLE_SECONDS = 10


class Pool:
    """Runs up to `size` calls at once, in order. An exit waits for those that were submitted."""

    def __init__(self, size: int, name: str) -> None:
        self._size, self._name = size, name
        self._changed = threading.Condition()
        self._busy = 0
        self._waiting: deque[Task] = deque()
        self._idle: list[SimpleQueue[Task]] = []  # The inbox of each thread that has no task.
        self._was_used = False

    def submit(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        future: Future[T] = Future()
        task = partial(_run, future, partial(function, *args, **kwargs))
        with self._changed:
            if self._busy == self._size:
                self._waiting.append(task)
            else:
                # The thread that worked last, so that the others run out of time.
                (self._idle.pop() if self._idle else self._start_thread()).put(task)
                self._busy += 1
        return future

    async def call(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        return await asyncio.wrap_future(self.submit(function, *args, **kwargs))

    def _start_thread(self) -> SimpleQueue[Task]:
        if not self._was_used:
            self._was_used = True
            atexit.register(self._wait_until_idle)  # Late, to run before the process's own.
        inbox: SimpleQueue[Task] = SimpleQueue()
        threading.Thread(target=self._work, args=[inbox], name=self._name, daemon=True).start()
        return inbox

    def _work(self, inbox: SimpleQueue[Task]) -> None:
        while task := self._receive(inbox):
            task()
            del task  # It holds a message, which must not outlast its turn.
            with self._changed:
                if self._waiting:
                    inbox.put(self._waiting.popleft())
                else:
                    self._busy -= 1
                    self._idle.append(inbox)
                    self._changed.notify_all()
        connections.close_all()

    def _receive(self, inbox: SimpleQueue[Task]) -> Task | None:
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
            self._changed.wait_for(lambda: not self._busy)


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
