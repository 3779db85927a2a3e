"""Starts the parts, restarts those that crash, and leaves none behind."""

import os
import select
import signal
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from socket import socket

from bot.core.states import ProcessState
from config.serving import forking, preload
from config.serving.parent_watch import GRACE_SECONDS

FIRST_DELAY = 1
# Discord resets a token after 1,000 logins in a day. This delay allows 288.
LONGEST_DELAY = 300
# A part that ran this long starts again from the first delay. Crashing just after it, every
# time, makes 144 logins a day.
STABLE_SECONDS = 600
POLL_SECONDS = 2

# Names each part whose settings have changed since it was last asked, and whether it should run.
Changes = Callable[[], Mapping[str, bool]]


@dataclass
class Part:
    """A supervised process: the site, the jobs or one bot."""

    name: str
    listener: socket | None = None
    process: forking.Process | None = None
    started: float = 0
    due: float = 0
    delay: int = FIRST_DELAY

    def is_running(self) -> bool:
        return self.process is not None and self.process.is_running()

    def kill(self) -> int:
        """Kill what is left of the part, and return its exit status."""
        if self.process is None:
            return 0
        code, self.process = self.process.kill(), None
        return code

    def back_off(self) -> int:
        """Schedule the next start, and return the seconds until then."""
        now = time.monotonic()
        delay = FIRST_DELAY if now - self.started > STABLE_SECONDS else self.delay
        self.due, self.delay = now + delay, min(delay * 2, LONGEST_DELAY)
        return delay


class Signals:
    """Sleeps until a child ends or someone asks to stop."""

    def __init__(self) -> None:
        self.stops = 0
        self.pipe = os.pipe()
        self._wakeup_reader, wakeup_writer = self.pipe
        os.set_blocking(wakeup_writer, False)
        signal.set_wakeup_fd(wakeup_writer)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.signal(signal.SIGINT, self._stop)
        signal.signal(signal.SIGTERM, self._stop)
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # As under nohup.
            signal.signal(signal.SIGHUP, self._stop)

    def _stop(self, number: int, _frame: object) -> None:
        # Wrappers such as `uv run` repeat a signal, so only a second Ctrl-C means "now".
        if number == signal.SIGINT or not self.stops:
            self.stops += 1

    def sleep(self, until: float | None) -> None:
        seconds = None if until is None else max(0, until - time.monotonic())
        if select.select([self._wakeup_reader], [], [], seconds)[0]:
            os.read(self._wakeup_reader, 1024)

    def wait_for(self, process: forking.Process) -> int:
        """Return the process's exit status. Kill it if someone asks to stop meanwhile."""
        while process.is_running() and not self.stops:
            self.sleep(None)
        return process.kill()


def supervise(parts: list[Part], changes: Changes | None = None) -> None:
    """Run the parts until a signal comes. Exit with an error once none can go on."""
    signals, supervisor = Signals(), os.getpid()
    preload.load(signals.wait_for)
    wanted = list(parts)
    lifeline, held_end = os.pipe()  # Never written to: it closes when the supervisor dies.

    def start(part: Part) -> None:
        part.started = time.monotonic()
        if process := forking.fork():
            part.process = process
            return
        for descriptor in (held_end, *signals.pipe):
            os.close(descriptor)
        for other in parts:
            if other.listener and other is not part:
                other.listener.close()
        forking.become(part.name, lifeline, *([part.listener.detach()] if part.listener else []))

    try:
        while not signals.stops:
            changed = changes() if changes else {}
            for name, should_run in changed.items():
                _stop([part for part in wanted if part.name == name], signals)
                wanted = [part for part in wanted if part.name != name]
                if should_run:
                    wanted.append(Part(name))
            wanted = [part for part in wanted if _can_go_on(part)]
            if not wanted or any(part.listener and part not in wanted for part in parts):
                sys.exit(os.EX_CONFIG)
            for part in wanted:
                if not part.process and part.due <= time.monotonic():
                    start(part)
            times = [part.due for part in wanted if not part.process]
            if changes:
                times.append(time.monotonic() + POLL_SECONDS)
            signals.sleep(min(times, default=None))
    finally:
        if os.getpid() == supervisor:  # A part's own exit passes through here too.
            _stop(wanted, signals)


def _can_go_on(part: Part) -> bool:
    """Schedule the restart of a part that has ended. Return False if that was a setup error."""
    if part.process and not part.is_running():
        code = part.kill()
        if code == os.EX_CONFIG:
            return False
        cause = f"signal {-code}" if code < 0 else f"exit status {code}"
        delay = part.back_off()
        _report(part, ProcessState.FAILED, f"it ended with {cause}, and restarts in {delay} s")
    return True


def _stop(parts: list[Part], signals: Signals) -> None:
    for part in parts:
        if part.process:
            part.process.terminate()
    deadline = time.monotonic() + GRACE_SECONDS
    while any(part.is_running() for part in parts) and time.monotonic() < deadline:
        if signals.stops > 1:
            break
        signals.sleep(deadline)
    for part in parts:
        part.kill()
    for part in parts:
        _report(part, ProcessState.OFF, "stopped")


def _report(part: Part, state: ProcessState, detail: str) -> None:
    from django.db import DatabaseError

    from bot.core import status

    # A full disk or a closed terminal is no reason to stop supervising.
    with suppress(DatabaseError, OSError):
        status.report(part.name, state, detail)
