"""Who is in a Discord server, and who can see its channels."""

import asyncio
import atexit
from collections.abc import Collection, Coroutine, Mapping, Sequence
from contextlib import suppress
from threading import Thread
from typing import Any, TypeVar

from bot.access.directory import Directory, Gate, Member, Readers, Unreachable, Viewers
from bot.core.options import SetupError
from bot.platforms.discord import api
from bot.platforms.discord.lookups import Lookups
from bot.platforms.discord.permissions import (
    HISTORY,
    MANAGE_MESSAGES,
    MANAGE_THREADS,
    VIEW,
    Server,
)

T = TypeVar("T")

TIMEOUT_SECONDS = 10
MOST_THREADS = 25  # Each private thread costs a request, so only a server's newest are checked.


def connect() -> Directory:
    loop = asyncio.new_event_loop()
    Thread(target=loop.run_forever, name="discord-directory", daemon=True).start()
    directory = DiscordDirectory(Lookups(), loop)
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
        return self._wait(self._lookups.get_member(team, user)) if _are_ids(team, user) else None

    def get_viewers(self, team: str, channel: str) -> Viewers | None:
        # Anyone who can see a private thread's parent may be added to it, and then sees it all.
        gates = self._get_gates(team, channel, VIEW)
        return Viewers(gates[0]) if gates else None

    def get_readers(
        self, team: str, channels: Collection[str], about: str = ""
    ) -> Mapping[str, Readers]:
        server = self._get_server(team)
        if server is None:
            return {}
        found = {c: _make_readers(server, c) for c in channels if c in server.channels}
        # Without the Members intent, a private thread's members can be proved only one by one.
        if _are_ids(about) and (others := set(filter(_are_ids, channels)) - found.keys()):
            with suppress(Unreachable):
                found |= self._wait(self._fetch_all_thread_readers(server, others, about))
        return found

    def moderates(self, team: str, channel: str, user: str) -> bool:
        gates = self._get_gates(team, channel, VIEW, MANAGE_MESSAGES)
        member = self.get_member(team, user) if gates else None
        return member is not None and all(gate.admits(member) for gate in gates)

    def _get_server(self, team: str) -> Server | None:
        return self._wait(self._lookups.get_server(team)) if _are_ids(team) else None

    def _get_gates(self, team: str, channel: str, *permissions: int) -> list[Gate]:
        """Return a gate for each permission, or none if unknown. A thread has its parent's."""
        server = self._get_server(team)
        if server is None or not _are_ids(channel):
            return []
        if channel not in server.channels:
            thread = self._wait(self._lookups.get_thread(channel))
            if thread is None or thread.parent not in server.channels:
                return []
            channel = thread.parent
        return [server.make_gate(channel, permission) for permission in permissions]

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
        gates = _make_readers(server, thread.parent)
        if not thread.private:
            return gates
        if await self._lookups.is_in_thread(channel, user):
            return (*gates, Gate.only([user]))
        if self._lookups.is_gone(channel):
            return None
        return (*gates, server.make_gate(thread.parent, MANAGE_THREADS))

    def _wait(self, question: Coroutine[Any, Any, T]) -> T:
        if self._loop.is_closed():
            question.close()
            raise Unreachable("the bot has stopped")
        answer = asyncio.run_coroutine_threadsafe(question, self._loop)
        try:
            return answer.result(TIMEOUT_SECONDS)
        except (*api.FAILURES, SetupError) as error:  # A time-out is an OSError.
            answer.cancel()
            raise Unreachable(f"Discord gave no answer ({type(error).__name__})") from error


def _make_readers(server: Server, channel: str) -> Readers:
    return server.make_gate(channel, VIEW), server.make_gate(channel, HISTORY)


def _are_ids(*ids: str) -> bool:
    """Tell whether Discord could have issued them. Imports and hand edits name others too."""
    return all(id.isascii() and id.isdigit() for id in ids)
