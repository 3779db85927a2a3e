"""A Slack message as the core takes it, whether it came in an event or from history."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property

from bot.access import realms
from bot.access.directory import Unreachable
from bot.events import Incoming, Place, Sender, Speaker, Trigger
from bot.platforms.slack import files
from bot.platforms.slack.api import PLATFORM, Json
from bot.platforms.slack.names import Names
from bot.platforms.slack.outlet import make_message_id
from bot.platforms.slack.workspace import User, Workspace
from memory.formats import slack_quotes, slack_text

SPOKEN = {None, "bot_message", "file_share", "me_message", "thread_broadcast"}
MOST_NAMES = 20  # Of people, and of channels, in one message.

Users = Mapping[str, User | None]


def is_spoken(message: Json) -> bool:
    """Tell whether someone posted it, unlike a notice of a join or a deleted message's remains."""
    return message.get("subtype") in SPOKEN


def is_direct(channel: str, channel_type: str | None = None) -> bool:
    """Tell whether it is a DM. Commands and `app_mention` events don't give the type."""
    return channel_type in {"im", "app_home"} if channel_type else channel.startswith("D")


class Translator:
    """Its methods may block on looking up names."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.names = Names(workspace)

    def translate(self, channel: str, message: Json, *, strict: bool = False) -> Incoming:
        return self.translate_all(channel, [message], strict=strict)[0]

    def translate_all(
        self, channel: str, messages: Sequence[Json], *, strict: bool = False
    ) -> list[Incoming]:
        """Translate messages of one channel.

        An id stands in for a name that could not be looked up, unless `strict`: that raises
        `Unreachable`, for a caller that can try again.
        """
        if not messages:
            return []
        markups = [slack_quotes.extract_all(message) for message in messages]
        authors = [message["user"] for message in messages if message.get("user")]
        users, names = self._look_up(channel, markups, authors, strict)
        place = self.find_place(channel, "", is_direct(channel, messages[0].get("channel_type")))
        return [self._build(channel, place, message, users, names) for message in messages]

    def make_plain(self, text: str, channel: str) -> str:
        _, names = self._look_up(channel, [text], [], strict=False)
        text = slack_text.remove_mention(text, self.workspace.installation.user)
        return slack_text.convert_to_plain(text, names)

    def find_mentioned(self, text: str) -> tuple[Speaker, ...]:
        ids = {*slack_text.find_user_ids(text)[:MOST_NAMES]} - {self.workspace.installation.user}
        return self._list_mentioned(text, self.names.find_users(ids))

    def find_speaker(self, id: str, fallback: str = "") -> Speaker:
        return self._make_speaker(id, self.names.find_users([id]).get(id), fallback)

    def find_place(self, channel: str, thread: str, direct: bool) -> Place:
        if direct:
            return Place(PLATFORM, thread=thread)
        found, app = self.names.find_channel(channel), self.workspace.installation
        return Place(
            PLATFORM, app.team, channel, thread, found.name if found else "", app.team_name
        )

    def is_human(self, message: Json) -> bool:
        """Tell whether a person wrote it, as far as the message itself says."""
        nobody = {None, self.workspace.installation.user}
        return message.get("user") not in nobody and not slack_quotes.is_from_bot(message)

    def mentions_bot(self, message: Json) -> bool:
        """Tell whether the author mentions the bot. A mention in a forward is someone else's."""
        mentioned = slack_text.find_user_ids(slack_quotes.extract_text(message))
        return self.workspace.installation.user in mentioned

    @cached_property
    def _realm(self) -> str:
        app = self.workspace.installation
        return realms.choose(PLATFORM, app.team, app.realm)

    def _build(
        self, channel: str, place: Place, message: Json, users: Users, names: Mapping[str, str]
    ) -> Incoming:
        app, markup = self.workspace.installation, slack_quotes.extract_text(message)
        ts, thread = message["ts"], message.get("thread_ts") or ""
        author = message.get("user") or message.get("bot_id") or ""
        sender = self._find_sender(message, users.get(author))
        speaker = self._make_speaker(author, users.get(author))
        if sender == Sender.BOT:
            speaker = replace(speaker, name=slack_quotes.get_bot_name(message) or speaker.name)
        elif sender == Sender.SELF:
            speaker = replace(speaker, name=app.name)
        trigger = self._find_trigger(message, sender, place)
        if trigger == Trigger.MENTION:
            thread = thread or ts  # Its answer starts a thread.
        return Incoming(
            speaker=speaker,
            place=replace(place, thread=thread),
            text=slack_text.convert_to_plain(slack_text.remove_mention(markup, app.user), names),
            id=make_message_id(channel, ts),
            at=datetime.fromtimestamp(float(ts), UTC),
            link=app.make_permalink(channel, ts, thread),
            opening=make_message_id(channel, thread) if thread else "",
            trigger=trigger,
            calls_other=bool(re.match(r"\s*<(@|!subteam)", markup)),
            attachments=files.list_attachments(message),
            quotes=tuple(
                replace(quote, text=slack_text.convert_to_plain(quote.text, names))
                for quote in slack_quotes.extract_quotes(message)
            ),
            sender=sender,
            mentioned=self._list_mentioned(markup, users),
        )

    def _list_mentioned(self, markup: str, users: Users) -> tuple[Speaker, ...]:
        found = (users.get(id) for id in slack_text.find_user_ids(markup))
        return tuple(self._make_speaker(each.id, each) for each in found if each and not each.bot)

    def _find_sender(self, message: Json, author: User | None) -> Sender:
        if self.workspace.installation.has_posted(message):
            return Sender.SELF
        if not self.is_human(message) or (author and author.bot):
            return Sender.BOT
        return Sender.PERSON

    def _find_trigger(self, message: Json, sender: Sender, place: Place) -> Trigger:
        if sender != Sender.PERSON:
            return Trigger.OVERHEARD
        if place.private:
            return Trigger.DIRECT
        if self.mentions_bot(message):
            return Trigger.MENTION
        return Trigger.THREAD if message.get("thread_ts") else Trigger.OVERHEARD

    def _make_speaker(self, id: str, user: User | None, fallback: str = "") -> Speaker:
        name, timezone = (user.name, user.timezone) if user else (fallback or id or "A bot", "")
        return Speaker(PLATFORM, id, name, self._realm, timezone)

    def _look_up(
        self, here: str, markups: Sequence[str], authors: Sequence[str], strict: bool
    ) -> tuple[Users, dict[str, str]]:
        """Return the authors and the people mentioned, and the names that mentions may show."""
        app = self.workspace.installation
        people = {id for text in markups for id in slack_text.find_user_ids(text)[:MOST_NAMES]}
        people = people.union(authors) - {app.user}
        channels = {id for text in markups for id in slack_text.find_channel_ids(text)[:MOST_NAMES]}
        users = self.names.find_users(people)
        if strict and len(users) < len(people):
            raise Unreachable("Slack did not give everyone's name")
        names = {id: user.name for id, user in users.items() if user} | {app.user: app.name}
        for id in channels:
            try:
                channel = self.workspace.get_channel(id)
            except Unreachable:
                if strict:
                    raise
                continue
            # Slack hides a private channel's name from those who aren't in it.
            if channel and (channel.public or id == here):
                names[id] = channel.name
        return users, names
