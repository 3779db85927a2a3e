"""Redis, when REDIS_URL is set. Nothing here is the truth: every caller has a slower way."""

import logging
import os
import threading
import time
import weakref
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from bot.core import options

if TYPE_CHECKING:
    from redis import Redis

log = logging.getLogger(__name__)

PREFIX = "rosemary:"
TIMEOUT = 0.5
REST_SECONDS = 5  # After a failure, so that an outage doesn't cost each request a time-out.

_resting_until = 0.0
_lock = threading.Lock()
_listeners: defaultdict[str, list[weakref.WeakMethod[Callable[[str], None]]]] = defaultdict(list)


def get_client() -> "Redis | None":
    url = options.get().redis_url
    return _connect(url) if url else None


def ping() -> bool:
    return _attempt(lambda redis: redis.ping()) is not None


def run_script(script: str, key: str, *arguments: float) -> float | None:
    """Run a Lua script on the key. Return None without Redis."""
    result = _attempt(lambda redis: redis.eval(script, 1, PREFIX + key, *arguments))
    return None if result is None else float(result)


def publish(topic: str, id: str) -> None:
    """Tell every process that what it has cached under this id is stale. Never blocks."""
    if get_client():
        _get_sender(os.getpid()).submit(_attempt, lambda redis: redis.publish(PREFIX + topic, id))


def subscribe(topic: str, method: Callable[[str], None]) -> None:
    """Call the method with each id that is published, for as long as its object lives."""
    if redis := get_client():
        with _lock:
            _listeners[topic] = [*filter(lambda r: r(), _listeners[topic])]
            _listeners[topic].append(weakref.WeakMethod(method))
            _start_listening(redis, os.getpid())


@lru_cache(maxsize=1)
def _connect(url: str) -> "Redis":
    from redis import Redis
    from redis.backoff import NoBackoff
    from redis.retry import Retry

    try:
        return Redis.from_url(
            url,
            socket_timeout=TIMEOUT,
            socket_connect_timeout=TIMEOUT,
            retry=Retry(NoBackoff(), 0),
            health_check_interval=30,
            decode_responses=True,
        )
    except ValueError:
        raise options.SetupError(
            "REDIS_URL must be an address like redis://host:6379/0, or unset."
        ) from None


def _attempt(action: Callable[["Redis"], Any]) -> Any:
    global _resting_until
    if time.monotonic() < _resting_until or (redis := get_client()) is None:
        return None
    from redis import RedisError

    try:
        return action(redis)
    except (RedisError, OSError) as error:
        _resting_until = time.monotonic() + REST_SECONDS
        log.warning("Going on without Redis (%s).", type(error).__name__)
        return None


@lru_cache(maxsize=1)
def _get_sender(process: int) -> ThreadPoolExecutor:
    """Return this process's own pool, as threads don't survive a fork."""
    return ThreadPoolExecutor(1, "publish")


@lru_cache(maxsize=1)
def _start_listening(redis: "Redis", process: int) -> None:
    threading.Thread(target=_listen, args=[redis], name="subscribe", daemon=True).start()


def _listen(redis: "Redis") -> None:
    from redis import RedisError

    while redis is get_client():
        try:
            with redis.pubsub(ignore_subscribe_messages=True) as news:
                news.psubscribe(f"{PREFIX}*")
                while redis is get_client():
                    if message := news.get_message(timeout=10):
                        _tell(message["channel"].removeprefix(PREFIX), message["data"])
        except (RedisError, OSError):
            time.sleep(1)


def _tell(topic: str, id: str) -> None:
    for reference in _listeners.get(topic, ()):
        if method := reference():
            method(id)
