"""The django-q cluster. It forks, so no thread may be started before it."""

import signal
import sys

from django.db import connection, connections
from django_q.cluster import Cluster
from django_q.signals import post_execute_in_worker, pre_execute

from bot.actions import inbox
from bot.core import cluster, status
from bot.core.states import ProcessState
from bot.jobs import cache_purge, runner
from bot.operations import metrics, saved
from config.serving import heap, parent_watch


def run(lifeline: int) -> None:
    with cluster.lock_setup():
        runner.schedule()
    connection.settings_dict["CONN_MAX_AGE"] = 60  # The queue is polled every second.
    pre_execute.connect(lambda **_: saved.load(), weak=False)
    post_execute_in_worker.connect(_finish_task)
    connections.close_all()  # SQLite's locks go wrong when a connection crosses a fork.
    workers = Cluster()
    # The cluster's own handler fails if it is called during start(), and it waits for the
    # sentinel inside the handler.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    workers.start()
    signal.signal(signal.SIGTERM, lambda *_: _stop(workers))
    parent_watch.start(lifeline)
    inbox.watch()
    cache_purge.watch()
    status.report("jobs", ProcessState.READY)
    status.keep_alive("jobs")
    workers.sentinel.join()
    if workers.sentinel.exitcode:
        # Its workers hold open what a normal exit would wait for. The supervisor kills them.
        sys.exit(1)


def _finish_task(**_: object) -> None:
    metrics.save()
    heap.trim()


def _stop(workers: Cluster) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # Setting the event twice at once deadlocks.
    workers.stop_event.set()
