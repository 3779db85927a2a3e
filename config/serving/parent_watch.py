"""Ends a part when its supervisor dies without the chance to stop it."""

import atexit
import os
import signal
import threading
import time

GRACE_SECONDS = 8  # Seconds to finish in. Docker kills a container after 10.


def start(lifeline: int) -> None:
    """Start a thread that ends this process when the supervisor's pipe closes."""
    threading.Thread(target=_watch, args=[lifeline], name="parent_watch", daemon=True).start()


def _watch(lifeline: int) -> None:
    os.read(lifeline, 1)
    atexit.register(_kill_group)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(GRACE_SECONDS)
    _kill_group()


def _kill_group() -> None:
    # The supervisor made this process a group's leader, so the group has its id.
    os.killpg(os.getpid(), signal.SIGKILL)
