"""A Slack workspace export: lists of people and channels, and a file for each channel's day."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from memory.formats import slack_text
from memory.importers import history, json_stream
from memory.importers.bundle import Bundle, Entry
from memory.importers.history import (
    Channel,
    Record,
    Said,
    Skipped,
    label,
    mapping,
    moment,
    sequence,
    string,
)

NAME = "slack"
DAY = r"\d{4}-\d\d-\d\d.*\.json"
LISTS = ("channels.json", "groups.json", "mpims.json", "dms.json")
SPOKEN = {"", "thread_broadcast", "reply_broadcast", "file_share", "me_message", "file_comment"}
_TOKEN = re.compile(r"[?&]t=xox[a-z]-[\w-]+")


def matches(bundle: Bundle) -> bool:
    days = bundle.named(DAY)
    listed = bundle.named(r"channels\.json|groups\.json") and bundle.named(r"users\.json")
    return bool(listed) or any(re.search(r'"ts"\s*:', day.head()) for day in days[:20])


def read(bundle: Bundle, skipped: Skipped) -> Iterator[Record]:
    days: dict[str, list[Entry]] = defaultdict(list)
    for entry in bundle.named(DAY):
        days[entry.folder].append(entry)
    workspaces: dict[str, _Workspace] = {}
    for folder, entries in days.items():
        root, _, name = folder.rpartition("/")
        if root not in workspaces:
            workspaces[root] = _Workspace(bundle, root, skipped)
        channel = workspaces[root].channel(name)
        messages = _messages(entries, channel, workspaces[root], skipped)
        yield from history.sessions_of(channel, messages)
    skipped[history.EMPTY] += sum(len(each.unread) for each in workspaces.values())


class _Workspace:
    def __init__(self, bundle: Bundle, root: str, skipped: Skipped) -> None:
        def listed(name: str, root: str = root) -> Iterator[dict[str, Any]]:
            wrapper = "members" if "user" in name else ""
            with history.skipping_damage(skipped):
                yield from json_stream.objects(bundle.at(root, name), wrapper)

        # An Enterprise export keeps its people above each workspace's folder.
        above = root.rpartition("/")[0].rpartition("/")[0]
        users = [*listed("org_users.json", above), *listed("org_users.json"), *listed("users.json")]
        self.names = {string(user.get("id")): _name(user) for user in users}
        self.bots = {string(u.get("id")) for u in users if u.get("is_bot") or u.get("is_app_user")}
        self.bots.add("USLACKBOT")
        self._team = _commonest(user.get("team_id") for user in users)
        self._realm = _commonest(
            mapping(user.get("enterprise_user")).get("enterprise_id") for user in users
        )
        self._channels: dict[str, Channel] = {}
        for name in LISTS:  # Later lists win, so one named in two is private.
            for raw in listed(name):
                self._add(raw, name)
        self.unread = {channel.id for channel in self._channels.values()}

    def channel(self, folder: str) -> Channel:
        name = folder or "Slack"
        unlisted = Channel(NAME, name, name, None, team=self._team, realm=self._realm)
        channel = self._channels.get(_key(folder), unlisted)
        self.unread.discard(channel.id)
        return channel

    def _add(self, raw: dict[str, Any], source: str) -> None:
        name = string(raw.get("name"))
        id = string(raw.get("id")) or name
        members = tuple(filter(None, map(string, sequence(raw.get("members")))))
        private = source != "channels.json" or any(
            raw.get(flag) for flag in ("is_private", "is_group", "is_im", "is_mpim")
        )
        people = ", ".join(self.names.get(member, member) for member in members)
        called = name if name and source in LISTS[:2] else people or id
        channel = Channel(NAME, id, called, private, members, self._team, realm=self._realm)
        for key in filter(None, {_key(id), _key(name)}):
            if (other := self._channels.get(key)) and other.id != id:
                # Two that share a folder can't be told apart, so neither list of members holds.
                self._channels[key] = replace(channel, id=key, private=True, members=())
            else:
                self._channels[key] = channel
        if not private:  # Slack hides a private channel's name from those who aren't in it.
            self.names[id] = name


def _messages(
    days: list[Entry], channel: Channel, workspace: _Workspace, skipped: Skipped
) -> Iterator[tuple[str, Said]]:
    seen: set[str] = set()
    for day in days:
        with history.skipping_damage(skipped):
            for raw in json_stream.objects(day, "messages"):
                ts, user = string(raw.get("ts")), _user(raw)
                if _is_bot(raw, user, workspace):
                    skipped[history.BOT] += 1
                elif not (ts and user and _is_spoken(raw)):
                    skipped[history.EVENT] += 1
                elif ts in seen:
                    skipped[history.REPEATED] += 1
                elif not (text := _text(raw, workspace.names)).strip():
                    skipped[history.NO_TEXT] += 1
                else:
                    seen.add(ts)
                    profile = {"profile": raw.get("user_profile"), "name": raw.get("user_name")}
                    author = workspace.names.get(user) or _name(profile) or user
                    thread = string(raw.get("thread_ts"))
                    link = _link(channel.id, ts, thread)
                    yield (
                        thread,
                        Said(f"{channel.id}:{ts}", text, moment(ts), author, user, link=link),
                    )


def _user(raw: dict[str, Any]) -> str:
    return string(raw.get("user") or mapping(raw.get("comment")).get("user"))


def _is_bot(raw: dict[str, Any], user: str, workspace: _Workspace) -> bool:
    return bool(raw.get("bot_id")) or raw.get("subtype") == "bot_message" or user in workspace.bots


def _is_spoken(raw: dict[str, Any]) -> bool:
    return label(raw.get("type")) in {"", "message"} and label(raw.get("subtype")) in SPOKEN


def _text(raw: dict[str, Any], names: dict[str, str]) -> str:
    text = string(raw.get("text")) or "".join(_block_text(raw.get("blocks"), 0)).strip()
    return _TOKEN.sub("", slack_text.plain(text, names))


def _block_text(node: object, depth: int) -> Iterator[str]:
    """Blocks as markup, for the few messages whose `text` is empty."""
    for block in map(mapping, sequence(node) if depth < 8 else ()):
        if user := string(block.get("user_id")):
            yield f"<@{user}>"
        elif isinstance(words := block.get("text") or block.get("url"), str):
            yield words.replace("&", "&amp;").replace("<", "&lt;")
        else:
            yield string(mapping(words).get("text"))
            yield from _block_text(block.get("elements"), depth + 1)
            yield "\n" if depth < 2 else ""


def _link(channel: str, ts: str, thread: str) -> str:
    if not re.fullmatch(r"[CDG][0-9A-Z]+ [\d.]+ [\d.]*", f"{channel} {ts} {thread}"):
        return ""
    link = f"https://slack.com/archives/{channel}/p{ts.replace('.', '')}"
    return f"{link}?thread_ts={thread}" if thread not in {"", ts} else link


def _name(user: dict[str, Any]) -> str:
    profile = mapping(user.get("profile"))
    names = (profile.get("display_name"), profile.get("real_name"), user.get("real_name"))
    return string(next(filter(None, names), user.get("name") or profile.get("name")))


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip()).lower()  # macOS decomposes folder names.


def _commonest(values: Iterator[object]) -> str:
    counts = Counter(filter(None, map(string, values)))
    return counts.most_common(1)[0][0] if counts else ""
