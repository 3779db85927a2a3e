"""What `rosemary doctor` checks of the data and the servers that hold it."""

import shutil
from collections.abc import Iterator
from functools import partial

from django.conf import settings
from django.db import connection

from bot.core import cluster, redis, services
from bot.operations import backups
from bot.platforms.findings import Finding
from memory import StoreError
from memory.storage.files import FORMAT_KEY, check_conditions
from memory.upkeep import integrity
from memory.upkeep.integrity import Problem

LOW_DISK = 100 * 2**20


def check(repair: bool) -> Iterator[Finding]:
    """Check the database, the files and Redis. With `repair`, fix what can be fixed."""
    checks = [
        (f"The database ({connection.display_name}) is sound.", _check_database),
        ("The memory files are sound.", _check_files),
    ]
    if redis.get_client():
        checks.append(("Redis answers.", _check_redis))
    for healthy, check in checks:
        sound = True
        try:
            for problem in check():
                sound = False
                yield _handle_problem(problem, repair)
        except StoreError as error:
            yield Finding(False, str(error))
        else:
            if sound:
                yield Finding(True, healthy)


def _handle_problem(problem: Problem, repair: bool) -> Finding:
    if problem.repair is None:
        return Finding(False, problem.text)
    if not repair:
        return Finding(False, f"{problem.text} `rosemary doctor --repair` mends this.")
    problem.repair()
    return Finding(True, f"Repaired: {problem.text}")


def _check_database() -> Iterator[Problem]:
    if not cluster.has_same_key():
        yield Problem(cluster.OTHER_KEY, cluster.forget_key)
    if not cluster.is_shared():
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA integrity_check(1)")
            if cursor.fetchone()[0] != "ok":
                yield Problem(
                    "The database is damaged: stop Rosemary, move db.sqlite3 and its -wal and "
                    "-shm files aside, and run `rosemary restore`."
                )


def _check_files() -> Iterator[Problem]:
    if shutil.disk_usage(settings.HOME).free < LOW_DISK:
        yield Problem(f"The disk of {settings.HOME} is nearly full: free some space.")
    if folder := backups.find_leftovers():
        text = f"An interrupted backup or restore left a copy of the memory in {folder}."
        yield Problem(text, partial(shutil.rmtree, folder))
    backend, local = services.get_catalog().files.backend, settings.HOME / "memory"
    check_conditions(backend)
    if backend.keeps_history():
        yield Problem(f"{backend} keeps old versions of its files, which forgetting can't reach.")
    if str(backend) != str(local) and (local / FORMAT_KEY).exists():
        yield Problem(f"{local} is not in use, so forgetting can't reach it: move or delete it.")
    yield from integrity.find_problems(services.get_catalog())


def _check_redis() -> Iterator[Problem]:
    if not redis.ping():
        yield Problem("Redis does not answer, so Rosemary works without it: check REDIS_URL.")
