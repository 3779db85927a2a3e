"""What people and channels are called. Names decide nothing, so they are kept for long."""

import logging
import threading
from collections.abc import Collection

from cachetools import TTLCache

from bot.access.directory import Unreachable
from bot.core import redis
from bot.platforms.slack.workspace import CHANGES, Channel, User, Workspace

log = logging.getLogger(__name__)

KEPT_SECONDS = 600


class Names:
    """Safe to share between threads. Methods block."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._lock = threading.Lock()
        self._users: TTLCache[str, User | None] = TTLCache(10_000, KEPT_SECONDS)
        self._channels: TTLCache[str, Channel] = TTLCache(10_000, KEPT_SECONDS)
        redis.subscribe(CHANGES, self.invalidate)

    def invalidate(self, id: str) -> None:
        with self._lock:
            self._users.pop(id, None)
            self._channels.pop(id, None)

    def find_users(self, ids: Collection[str]) -> dict[str, User | None]:
        """Return those that could be looked up, with None for someone Slack doesn't show."""
        with self._lock:
            known = {id: self._users.get(id) for id in ids if id in self._users}
        missing = {id for id in ids if id not in known}
        found = self._workspace.get_users(missing) if missing else {}
        if len(found) < len(missing):
            log.warning("Could not look up %d names on Slack.", len(missing) - len(found))
        with self._lock:
            self._users.update(found)
        return known | found

    def find_channel(self, id: str) -> Channel | None:
        """Return the channel, or None: a message is worth keeping without its name."""
        with self._lock:
            if known := self._channels.get(id):
                return known
        try:
            found = self._workspace.get_channel(id)
        except Unreachable as error:
            log.warning("Could not look up a name on Slack: %s", error)
            return None
        if found:
            with self._lock:
                self._channels[id] = found
        return found
