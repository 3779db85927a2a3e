"""Reading a file in another process, which can be stopped when it takes too long or too much.

A thread can't be stopped, and a library's parser may run for hours on a small file. The process
takes a second to start, so it waits a while for the next file.
"""

import os
import pickle
import resource
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

from memory.documents.readers import kinds
from memory.documents.readers.content import Content
from memory.errors import Unreadable

MAX_MEMORY_BYTES = 2 * 2**30
IDLE_SECONDS = 30
OUT_OF_MEMORY = 3  # An exit status.

Worker = subprocess.Popen[bytes]
_idle: dict[Worker, threading.Timer] = {}
_lock = threading.Lock()
_turns = threading.BoundedSemaphore(4)  # Each process may take all of its memory.
os.register_at_fork(after_in_child=_idle.clear)


def read(name: str, data: bytes, seconds: float) -> Content:
    """Return a file's text, or raise `Unreadable`."""
    with _turns:
        worker = _take()
        assert worker.stdin
        assert worker.stdout
        try:
            pickle.dump((name, data, seconds, MAX_MEMORY_BYTES), worker.stdin)
            worker.stdin.flush()
            answer: Content | str = pickle.load(worker.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            _stop(worker)
            if worker.returncode == -signal.SIGALRM:
                raise Unreadable(
                    f"Reading it took over {seconds:g} seconds, the most for a file of its kind."
                ) from None
            if worker.returncode == OUT_OF_MEMORY:
                raise Unreadable(
                    f"Reading it takes over {MAX_MEMORY_BYTES / 2**30:g} GB of memory, the most."
                ) from None
            raise Unreadable("Its reader stopped before the end, perhaps out of memory.") from None
        except BaseException:
            _stop(worker)
            raise
        _keep(worker)
    if isinstance(answer, str):
        raise Unreadable(answer)
    return answer


def _take() -> Worker:
    with _lock:
        while _idle:
            worker, timer = _idle.popitem()
            timer.cancel()
            if worker.poll() is None:
                return worker
            _stop(worker)
    paths = [str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH", "")]
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,  # The libraries' warnings quote the file.
        env=os.environ
        | {"PYTHONPATH": os.pathsep.join(filter(None, paths)), "OPENBLAS_NUM_THREADS": "1"},
    )


def _keep(worker: Worker) -> None:
    def retire() -> None:
        with _lock:
            if _idle.pop(worker, None):
                _stop(worker)

    with _lock:
        timer = _idle[worker] = threading.Timer(IDLE_SECONDS, retire)
        timer.daemon = True
        timer.start()


def _stop(worker: Worker) -> None:
    worker.kill()
    with suppress(OSError), worker:  # Closes its pipes, and waits.
        pass


def _serve() -> None:
    """Answer requests until the pipe closes, as it does when the parent dies."""
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    signal.signal(signal.SIGALRM, signal.SIG_DFL)  # It ends the process, even within C code.
    while True:
        try:
            name, data, seconds, memory = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        with suppress(ValueError, OSError):  # Not every system has this limit.
            _, most = resource.getrlimit(resource.RLIMIT_DATA)
            resource.setrlimit(resource.RLIMIT_DATA, (memory, most))
        signal.setitimer(signal.ITIMER_REAL, seconds)
        answer: Content | str
        try:
            answer = kinds.read(name, data)
        except Unreadable as error:
            answer = str(error)
        except MemoryError:
            os._exit(OUT_OF_MEMORY)  # A library that failed halfway can't be trusted with more.
        signal.setitimer(signal.ITIMER_REAL, 0)
        pickle.dump(answer, answers)
        answers.flush()


if __name__ == "__main__":
    _serve()
