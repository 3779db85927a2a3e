"""A Slack workspace export: lists of people and channels, and a file for each channel's day."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from memory.formats import slack_quotes, slack_text
from memory.importers import history, json_stream
from memory.importers.bundle import Bundle, Entry
from memory.importers.fields import coerce_dict, coerce_label, coerce_list, coerce_str, parse_time
from memory.importers.history import Channel, Message, Record, Skipped
from memory.kinds import Role

NAME = "slack"
DAY = r"\d{4}-\d\d-\d\d.*\.json"
LISTS = ("channels.json", "groups.json", "mpims.json", "dms.json")
SPOKEN = {
    "",
    "bot_message",
    "thread_broadcast",
    "reply_broadcast",
    "file_share",
    "me_message",
    "file_comment",
}
_TOKEN = re.compile(r"[?&]t=xox[a-z]-[\w-]+")


def matches(bundle: Bundle) -> bool:
    days = bundle.find_all(DAY)
    lists = bundle.find_all(r"channels\.json|groups\.json") and bundle.find_all(r"users\.json")
    return bool(lists) or any(re.search(r'"ts"\s*:', day.read_head()) for day in days[:20])


def read(bundle: Bundle, skipped: Skipped) -> Iterator[Record]:
    days: dict[str, list[Entry]] = defaultdict(list)
    for entry in bundle.find_all(DAY):
        days[entry.folder].append(entry)
    workspaces: dict[str, _Workspace] = {}
    for folder, entries in days.items():
        root, _, name = folder.rpartition("/")
        if root not in workspaces:
            workspaces[root] = _Workspace(bundle, root, skipped)
        channel = workspaces[root].get_channel(name)
        messages = _read_messages(entries, channel, workspaces[root], skipped)
        yield from history.group_sessions(channel, messages)
    skipped[history.EMPTY] += sum(len(each.unread) for each in workspaces.values())


class _Workspace:
    def __init__(self, bundle: Bundle, root: str, skipped: Skipped) -> None:
        def read_list(name: str, root: str = root) -> Iterator[dict[str, Any]]:
            wrapper = "members" if "user" in name else ""
            with history.skip_damaged(skipped):
                yield from json_stream.read_objects(bundle.find(root, name), wrapper)

        # An Enterprise export keeps its people above each workspace's folder.
        above = root.rpartition("/")[0].rpartition("/")[0]
        users = [
            *read_list("org_users.json", above),
            *read_list("org_users.json"),
            *read_list("users.json"),
        ]
        self.names = {coerce_str(user.get("id")): _get_name(user) for user in users}
        self.bots = {
            coerce_str(u.get("id")) for u in users if u.get("is_bot") or u.get("is_app_user")
        }
        self._team = _find_commonest(user.get("team_id") for user in users)
        self._realm = _find_commonest(
            coerce_dict(user.get("enterprise_user")).get("enterprise_id") for user in users
        )
        self._channels: dict[str, Channel] = {}
        for name in LISTS:  # Later lists win, so one named in two is private.
            for raw in read_list(name):
                self._add(raw, name)
        self.unread = {channel.id for channel in self._channels.values()}

    def get_channel(self, folder: str) -> Channel:
        name = folder or "Slack"
        unlisted = Channel(NAME, name, name, None, team=self._team, realm=self._realm)
        channel = self._channels.get(_normalise_name(folder), unlisted)
        self.unread.discard(channel.id)
        return channel

    def _add(self, raw: dict[str, Any], source: str) -> None:
        name = coerce_str(raw.get("name"))
        id = coerce_str(raw.get("id")) or name
        members = tuple(filter(None, map(coerce_str, coerce_list(raw.get("members")))))
        private = source != "channels.json" or any(
            raw.get(flag) for flag in ("is_private", "is_group", "is_im", "is_mpim")
        )
        people = ", ".join(self.names.get(member, member) for member in members)
        called = name if name and source in LISTS[:2] else people or id
        channel = Channel(NAME, id, called, private, members, self._team, realm=self._realm)
        for key in filter(None, {_normalise_name(id), _normalise_name(name)}):
            if (other := self._channels.get(key)) and other.id != id:
                # Two that share a folder can't be told apart, so neither list of members holds.
                self._channels[key] = replace(channel, id=key, private=True, members=())
            else:
                self._channels[key] = channel
        if not private:  # Slack hides a private channel's name from those who aren't in it.
            self.names[id] = name


def _read_messages(
    days: list[Entry], channel: Channel, workspace: _Workspace, skipped: Skipped
) -> Iterator[tuple[str, Message]]:
    seen: set[str] = set()
    for day in days:
        with history.skip_damaged(skipped):
            for raw in json_stream.read_objects(day, "messages"):
                message = _read_message(raw, channel, workspace)
                if message is None:
                    skipped[history.EVENT] += 1
                elif message.id in seen:
                    skipped[history.REPEATED] += 1
                elif not (message.text.strip() or message.quotes):
                    skipped[history.NO_TEXT] += 1
                else:
                    seen.add(message.id)
                    yield coerce_str(raw.get("thread_ts")), message


def _read_message(raw: dict[str, Any], channel: Channel, workspace: _Workspace) -> Message | None:
    """Return what a person or a bot posted, or None for an event."""
    ts, user = coerce_str(raw.get("ts")), _get_user(raw)
    bot = slack_quotes.is_from_bot(raw) or user in workspace.bots
    if not (ts and (user or bot) and _is_spoken(raw)):
        return None
    profile = {"profile": raw.get("user_profile"), "name": raw.get("user_name")}
    author = workspace.names.get(user) or _get_name(profile) or user
    if bot:
        author = slack_quotes.get_bot_name(raw) or author or "A bot"
    return Message(
        f"{channel.id}:{ts}",
        _make_plain(slack_quotes.extract_text(raw), workspace),
        parse_time(ts),
        author,
        user,
        Role.TOOL if bot else Role.USER,
        _make_link(channel.id, ts, coerce_str(raw.get("thread_ts"))),
        quotes=tuple(
            replace(quote, text=_make_plain(quote.text, workspace))
            for quote in slack_quotes.extract_quotes(raw)
        ),
    )


def _get_user(raw: dict[str, Any]) -> str:
    return coerce_str(raw.get("user") or coerce_dict(raw.get("comment")).get("user"))


def _is_spoken(raw: dict[str, Any]) -> bool:
    return (
        coerce_label(raw.get("type")) in {"", "message"}
        and coerce_label(raw.get("subtype")) in SPOKEN
    )


def _make_plain(markup: str, workspace: _Workspace) -> str:
    return _TOKEN.sub("", slack_text.convert_to_plain(markup, workspace.names))


def _make_link(channel: str, ts: str, thread: str) -> str:
    if not re.fullmatch(r"[CDG][0-9A-Z]+ [\d.]+ [\d.]*", f"{channel} {ts} {thread}"):
        return ""
    link = f"https://slack.com/archives/{channel}/p{ts.replace('.', '')}"
    return f"{link}?thread_ts={thread}" if thread not in {"", ts} else link


def _get_name(user: dict[str, Any]) -> str:
    profile = coerce_dict(user.get("profile"))
    names = (profile.get("display_name"), profile.get("real_name"), user.get("real_name"))
    return coerce_str(next(filter(None, names), user.get("name") or profile.get("name")))


def _normalise_name(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip()).lower()  # macOS decomposes folder names.


def _find_commonest(values: Iterator[object]) -> str:
    counts = Counter(filter(None, map(coerce_str, values)))
    return counts.most_common(1)[0][0] if counts else ""
