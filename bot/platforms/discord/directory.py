"""Who is in a Discord server, and who can see its channels."""

import asyncio
import atexit
from collections.abc import Collection, Coroutine, Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from bot.access.directory import Directory, Gate, Member, Readers, Unreachable, Viewers
from bot.platforms.discord import api, blocking
from bot.platforms.discord.lookups import Lookups
from bot.platforms.discord.permissions import (
    MANAGE_MESSAGES,
    MANAGE_THREADS,
    VIEW,
    Server,
)

T = TypeVar("T")

MOST_THREADS = 25  # Each private thread costs a request, so only a server's newest are checked.


def connect() -> Directory:
    directory = DiscordDirectory(Lookups(), blocking.start_loop("discord-directory"))
    atexit.register(directory.close)
    return directory


class DiscordDirectory:
    """Called from worker threads. The look-ups run on the loop that owns their connection."""

    def __init__(self, lookups: Lookups, loop: asyncio.AbstractEventLoop) -> None:
        self._lookups = lookups
        self._loop = loop

    def close(self) -> None:
        with suppress(Unreachable):
            self._wait(self._lookups.close())

    def list_teams(self) -> Sequence[str]:
        return self._wait(self._lookups.list_teams())

    def get_member(self, team: str, user: str) -> Member | None:
        return self._wait(self._lookups.get_member(team, user)) if api.are_ids(team, user) else None

    def get_viewers(self, team: str, channel: str) -> Viewers | None:
        # Anyone who can see a private thread's parent may be added to it, and then sees it all.
        server = self._get_server(team)
        governing = self._find_governing(server, channel) if server else ""
        return server.make_viewers(governing) if server and governing else None

    def get_readers(
        self, team: str, channels: Collection[str], about: str = ""
    ) -> Mapping[str, Readers]:
        server = self._get_server(team)
        if server is None:
            return {}
        found = {c: server.make_readers(c) for c in channels if c in server.channels}
        # Without the Members intent, a private thread's members can be proved only one by one.
        if api.are_ids(about) and (others := set(filter(api.are_ids, channels)) - found.keys()):
            with suppress(Unreachable):
                found |= self._wait(self._fetch_all_thread_readers(server, others, about))
        return found

    def moderates(self, team: str, channel: str, user: str) -> bool:
        server = self._get_server(team)
        governing = self._find_governing(server, channel) if server else ""
        member = self.get_member(team, user) if governing else None
        if server is None or member is None:
            return False
        return all(server.make_gate(governing, p).admits(member) for p in (VIEW, MANAGE_MESSAGES))

    def moderates_team(self, team: str, user: str) -> bool:
        server = self._get_server(team)
        member = self.get_member(team, user) if server else None
        return bool(server and member and server.make_moderators().admits(member))

    def _get_server(self, team: str) -> Server | None:
        return self._wait(self._lookups.get_server(team)) if api.are_ids(team) else None

    def _find_governing(self, server: Server, channel: str) -> str:
        """Return the channel whose permissions apply, which for a thread is its parent, or ""."""
        if channel in server.channels:
            return channel
        thread = self._wait(self._lookups.get_thread(channel)) if api.are_ids(channel) else None
        return thread.parent if thread and thread.parent in server.channels else ""

    async def _fetch_all_thread_readers(
        self, server: Server, threads: set[str], user: str
    ) -> dict[str, Readers]:
        left = [thread for thread in threads if not self._lookups.is_gone(thread)]
        newest = sorted(left, key=int)[-MOST_THREADS:]
        answers = await asyncio.gather(
            *(self._fetch_thread_readers(server, t, user) for t in newest)
        )
        return {thread: gates for thread, gates in zip(newest, answers, strict=True) if gates}

    async def _fetch_thread_readers(
        self, server: Server, channel: str, user: str
    ) -> Readers | None:
        thread = await self._lookups.get_thread(channel)
        if thread is None or thread.parent not in server.channels:
            return None
        gates = server.make_readers(thread.parent)
        if not thread.private:
            return gates
        if await self._lookups.is_in_thread(channel, user):
            return (*gates, Gate.only([user]))
        if self._lookups.is_gone(channel):
            return None
        return (*gates, server.make_gate(thread.parent, MANAGE_THREADS))

    def _wait(self, question: Coroutine[Any, Any, T]) -> T:
        return blocking.wait(self._loop, question)
