"""What Slack says about a workspace's people and channels, cached briefly and asked sparingly."""

import math
import threading
import time
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from cachetools import TTLCache
from slack_sdk import WebClient

from bot.access.directory import TokenRefused, Unreachable
from bot.core import redis
from bot.core.options import SetupError
from bot.platforms.slack import api
from bot.platforms.slack.api import Json
from memory.formats import slack_text

T = TypeVar("T")

CHANGES = "slack"  # What one process hears from Slack, it tells the others under this topic.
FRESH_SECONDS = 30
CHANGED_SECONDS = 10 * FRESH_SECONDS  # By then, no listing from before a change is in use.
FEW = 8  # Above this many, one listing is cheaper than asking about each.
MOST_LOOKUPS = 40  # Single lookups for one question. Slack allows 50 to 100 a minute.
MOST_PAGES = 10
PAGE = 999
LARGE = 2 * PAGE  # Accounts. Slack allows 20 pages of them a minute, which come one by one.
LONGEST_WAIT = 3  # Seconds. A longer Retry-After means answering without.
_TYPES = "public_channel,private_channel,mpim"
_UNKNOWN = {"channel_not_found", "user_not_found", "user_not_visible"}
_SHARED = ("is_shared", "is_ext_shared", "is_org_shared", "is_pending_ext_shared")


@dataclass(frozen=True)
class User:
    id: str
    name: str
    timezone: str
    bot: bool
    guest: bool
    outsider: bool
    deactivated: bool
    admin: bool


@dataclass(frozen=True)
class Channel:
    id: str
    name: str
    public: bool
    direct: bool
    group_dm: bool
    shared: bool
    creator: str
    topic: str


class Workspace:
    """Safe to share between threads. Methods block, and raise `Unreachable`."""

    def __init__(self, client: WebClient, clock: Callable[[], float] = time.monotonic) -> None:
        self.clock = clock
        self.client = client
        self._lock = threading.Lock()
        # An entry is made before its request: its age counts from then, and others wait on it.
        self._answers = TTLCache[tuple[str, str], Future[Any]](50_000, FRESH_SECONDS, clock)
        # Bounded only by age: to drop a change early would be to trust a stale listing.
        self._changed_at = TTLCache[str, float](math.inf, CHANGED_SECONDS, clock)
        self._limited_until: dict[str, float] = {}
        self._is_large = False  # Listing its people takes several calls.
        redis.subscribe(CHANGES, self.invalidate)

    @cached_property
    def installation(self) -> api.Installation:
        try:
            return api.identify(self.client)
        except SetupError as error:
            raise TokenRefused(str(error)) from None

    def invalidate(self, id: str) -> None:
        """Drop what is known of a person or channel, and distrust older listings about them."""
        with self._lock:
            for kind in ("user", "channel", "members", "memberships"):
                self._answers.pop((kind, id), None)
            self._changed_at[id] = self.clock()

    def get_user(self, id: str) -> User | None:
        def fetch() -> User | None:
            found = self._request("users.info", user=id).get("user")
            return self._parse_user({"id": id, **found}) if found else None

        return self._fetch_once("user", id, fetch)

    def get_channel(self, id: str) -> Channel | None:
        def fetch() -> Channel | None:
            found = self._request("conversations.info", channel=id).get("channel")
            return _parse_channel({"id": id, **found}) if found else None

        return self._fetch_once("channel", id, fetch)

    def list_members(self, channel: str) -> frozenset[str]:
        """Return everyone in the channel but the bot itself."""

        def fetch() -> frozenset[str]:
            ids, complete = self._fetch_pages("conversations.members", "members", channel=channel)
            if not complete:
                raise Unreachable("Slack did not list all of a channel's members")
            return frozenset(ids) - {self.installation.user}

        return self._fetch_once("members", channel, fetch)

    def get_users(self, ids: Collection[str]) -> dict[str, User | None]:
        """Return those that could be looked up, with None for someone Slack doesn't show."""

        def fetch_users() -> dict[str, User]:
            found, _ = self._fetch_pages("users.list", "members")
            self._is_large = len(found) > LARGE
            return {user["id"]: self._parse_user(user) for user in found}

        with self._lock:
            is_listed = ("users", "") in self._answers
        if self._is_large and not is_listed and len(ids) <= MOST_LOOKUPS:
            found = self._look_up_each("user", ids, self.get_user)
            if len(found) == len(ids):
                return found
        listed = self._read_listing("users", "", ids, fetch_users)
        return {
            **listed,
            **self._look_up_each("user", [id for id in ids if id not in listed], self.get_user),
        }

    def get_channels(self, ids: Collection[str]) -> dict[str, Channel]:
        """Return those that are known and could be looked up."""

        def fetch_channels() -> dict[str, Channel]:
            found, _ = self._fetch_pages("conversations.list", "channels", types=_TYPES)
            return {channel["id"]: _parse_channel(channel) for channel in found}

        listed = self._read_listing("channels", "", ids, fetch_channels)
        rest = self._look_up_each(
            "channel", [id for id in ids if id not in listed], self.get_channel
        )
        return listed | {id: channel for id, channel in rest.items() if channel}

    def list_members_of(
        self, channels: Collection[str], about: str = ""
    ) -> dict[str, frozenset[str]]:
        """Return the members that could be looked up. With `about`, others may be missing."""

        def fetch_memberships() -> dict[str, frozenset[str]]:
            found, complete = self._fetch_pages(
                "users.conversations", "channels", user=about, types=_TYPES
            )
            absent = dict.fromkeys(channels if complete else (), frozenset[str]())
            return absent | {channel["id"]: frozenset([about]) for channel in found}

        listed = (
            self._read_listing("memberships", about, channels, fetch_memberships) if about else {}
        )
        rest = [id for id in channels if id not in listed]
        return listed | self._look_up_each("members", rest, self.list_members)

    def _read_listing(
        self, kind: str, key: str, ids: Collection[str], fetch: Callable[[], Mapping[str, T]]
    ) -> dict[str, T]:
        """Return what a listing says of the ids, if it is worth asking for and still true."""
        if len(ids) <= FEW:
            return {}
        try:
            asked_at, listing = self._fetch_once(kind, key, lambda: (self.clock(), fetch()))
        except Unreachable:
            return {}
        with self._lock:
            stale = {id for id in ids if self._changed_at.get(id, asked_at - 1) >= asked_at}
        return {id: listing[id] for id in ids if id in listing and id not in stale}

    def _look_up_each(
        self, kind: str, ids: Collection[str], look_up: Callable[[str], T]
    ) -> dict[str, T]:
        with self._lock:
            lookups = {id: known for id in ids if (known := self._answers.get((kind, id)))}
        affordable = [id for id in ids if id not in lookups][:MOST_LOOKUPS]
        with ThreadPoolExecutor(FEW, "slack") as pool:  # It starts no thread if all are known.
            lookups |= {id: pool.submit(look_up, id) for id in affordable}
        return {
            id: lookup.result()
            for id, lookup in lookups.items()
            if not isinstance(lookup.exception(), Unreachable)
        }

    def _fetch_once(self, kind: str, id: str, fetch: Callable[[], T]) -> T:
        mine: Future[T] = Future()
        with self._lock:
            answer: Future[T] = self._answers.setdefault((kind, id), mine)
        if answer is mine:
            try:
                mine.set_result(fetch())
            except BaseException as error:
                with self._lock:
                    self._answers.pop((kind, id), None)
                mine.set_exception(error)
        return answer.result()

    def _fetch_pages(self, method: str, field: str, **arguments: str) -> tuple[list[Any], bool]:
        """Return the items, and whether they are all there is."""
        items: list[Any] = []
        for _ in range(MOST_PAGES):
            page = self._request(method, limit=str(PAGE), **arguments)
            if field not in page:
                break
            items += page[field]
            arguments["cursor"] = (page.get("response_metadata") or {}).get("next_cursor", "")
            if not arguments["cursor"]:
                return items, True
        return items, False

    def _request(self, method: str, **arguments: str) -> Json:
        """Call a method. Return nothing when Slack knows no such thing."""
        for _ in range(2):
            wait = self._limited_until.get(method, 0) - self.clock()
            if wait > LONGEST_WAIT:
                break
            time.sleep(max(wait, 0))
            try:
                data = self.client.api_call(method, http_verb="GET", params=arguments).data
                return data if isinstance(data, dict) else {}
            except api.FAILURES as error:
                if api.get_reason(error) in _UNKNOWN:
                    return {}
                if (pause := api.read_retry_after(error)) is None:
                    raise Unreachable(f"{method} failed ({api.get_reason(error)})") from None
                self._limited_until[method] = self.clock() + pause
        raise Unreachable(f"{method} is rate limited")

    def _parse_user(self, user: Json) -> User:
        profile, team = user.get("profile") or {}, self.installation.team
        teams = {user.get("team_id") or team, *(user.get("enterprise_user") or {}).get("teams", ())}
        names = (profile.get("display_name"), profile.get("real_name"), user.get("real_name"))
        return User(
            id=user["id"],
            name=next(filter(None, names), user.get("name") or user["id"]),
            timezone=user.get("tz") or "",
            bot=bool(user.get("is_bot")),
            guest=bool(user.get("is_restricted") or user.get("is_ultra_restricted")),
            outsider=bool(user.get("is_stranger")) or team not in teams,
            deactivated=bool(user.get("deleted")),
            admin=any(user.get(rank) for rank in ("is_admin", "is_owner", "is_primary_owner")),
        )


def _parse_channel(channel: Json) -> Channel:
    direct, group_dm = bool(channel.get("is_im")), bool(channel.get("is_mpim"))
    return Channel(
        id=channel["id"],
        name="group DM" if group_dm else channel.get("name") or "",
        public=channel.get("is_private") is False and not (direct or group_dm),
        direct=direct,
        group_dm=group_dm,
        shared=any(channel.get(flag) for flag in _SHARED),
        creator=channel.get("creator") or "",
        topic=slack_text.convert_to_plain((channel.get("topic") or {}).get("value") or ""),
    )
