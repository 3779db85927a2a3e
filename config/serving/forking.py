"""A part's process: a fork of the supervisor, so that they share what it has loaded."""

import ctypes
import os
import signal
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from config.serving import part

SHARES_MEMORY = sys.platform == "linux"  # The libraries of macOS can crash in a fork.
ARGUMENTS_FIELD = 45  # In /proc/self/stat, counting from the one after the process's name.


@dataclass
class Process:
    pid: int
    code: int | None = None  # Negative if a signal ended it.

    def is_running(self) -> bool:
        self._wait(os.WNOHANG)
        return self.code is None

    def terminate(self) -> None:
        if self.is_running():
            os.kill(self.pid, signal.SIGTERM)

    def kill(self) -> int:
        """Kill the process and its group, and return its exit status."""
        if self.is_running():  # It may not lead a group yet.
            os.kill(self.pid, signal.SIGKILL)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.pid, signal.SIGKILL)
        self._wait(0)
        assert self.code is not None
        return self.code

    def _wait(self, flags: int) -> None:
        if self.code is None:
            ended, status = os.waitpid(self.pid, flags)
            self.code = os.waitstatus_to_exitcode(status) if ended else None


def fork() -> Process | None:
    """Return the new process, or None in that process itself."""
    from django.db import connections

    connections.close_all()  # SQLite's locks go wrong when a connection crosses a fork.
    # Held back, so that the supervisor's handlers don't take one that is meant for the part.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    try:
        if pid := os.fork():
            return Process(pid)
        os.setsid()  # So that its own children can be killed as a group.
        _reset_signals()
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    return None


def become(name: str, *passed: int) -> NoReturn:
    """Run a part in the new process, with these descriptors, and exit with its status."""
    if not SHARES_MEMORY:
        for descriptor in passed:
            os.set_inheritable(descriptor, True)
        # Without -P, a config.py or bot.py in the working directory would be imported.
        os.execl(sys.executable, sys.executable, "-P", "-m", part.__name__, name, *map(str, passed))
    _set_title("rosemary", "serving", "part", name)
    sys.exit(part.main(name, *passed))


def _reset_signals() -> None:
    signal.set_wakeup_fd(-1)
    for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.default_int_handler)


def _set_title(*words: str) -> None:
    """Overwrite the command line that `ps` shows, which would be the supervisor's."""
    with suppress(OSError, ValueError):
        fields = Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()
        first, end = map(int, fields[ARGUMENTS_FIELD : ARGUMENTS_FIELD + 2])
        if 0 < first < end:
            title = "\0".join(words).encode()[: end - first - 1]
            ctypes.memmove(first, title.ljust(end - first, b"\0"), end - first)
