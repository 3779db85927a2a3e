"""Running a generator in a forked process, which may be killed. The caller must have no threads."""

import multiprocessing
import time
from contextlib import suppress

fork = multiprocessing.get_context("fork")
PATIENCE = 300


def attempt(work, seconds):
    """Kill the work after `seconds`. Return what it yielded, and its time if it finished."""
    ours, theirs = fork.Pipe(duplex=False)

    def run_child():
        theirs.send(None)
        started = time.monotonic()
        for value in work() or ():
            theirs.send(value)
        theirs.send(time.monotonic() - started)

    process = fork.Process(target=run_child)
    process.start()
    theirs.close()
    ours.recv()
    process.join(seconds)
    process.kill()
    process.join()
    assert process.exitcode <= 0, "The work failed by itself."
    sent = []
    with ours, suppress(EOFError):
        while True:
            sent.append(ours.recv())
    took = sent.pop() if sent and isinstance(sent[-1], float) else None
    return sent, took


def finish(work):
    """Run the work to its end, and return what it yielded."""
    sent, took = attempt(work, PATIENCE)
    assert took, "The work hung."
    return sent
