"""Which of the messages read from a platform are stored, and in which sessions."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime

from django.utils import timezone

from bot.access import admission, people
from bot.access.directory import Unreachable
from bot.actions import conversations, opt_outs, receipts, titles, withdrawals
from bot.errors import ErrorCode, Refused
from bot.events import Incoming, Sender, Speaker, Trigger
from bot.models import Backfill, Receipt
from memory import Item
from memory.formats import quotes
from memory.formats.items import Citation
from memory.formats.secrets import redact
from memory.importers import history, merging
from memory.importers.writer import Writer
from memory.kinds import ItemKind, Role
from memory.spaces import lookup, transcripts
from memory.spaces.bookkeeping import tombstones

_MENTIONS = {Trigger.MENTION, Trigger.REPLY}
IDS_AT_ONCE = 900


class Storer:
    """Stores one slice's messages."""

    def __init__(self, writer: Writer, backfill: Backfill) -> None:
        self._writer, self._backfill = writer, backfill
        self._place, self._space = backfill.channel.place, backfill.channel.space
        self._ids: dict[Speaker, str] = {}
        self._served: dict[Speaker, bool] = {}
        self._erased: dict[str, bool] = {}
        self._seen: set[str] = set()

    def store(self, messages: Sequence[Incoming], read_at: datetime) -> int:
        """Store what should be of the messages, which were read from then on. Return how many."""
        platform = self._place.platform
        by_session: dict[str, list[Item]] = defaultdict(list)
        headings, names = {}, dict[str, str]()
        threads = conversations.map_threads(self._space, platform)
        for message in (wanted := self._select(messages, read_at)):
            thread = message.place.thread
            part = thread or f"{message.at.year}-{message.at.month:02}"
            if part not in names:
                name = merging.name_session(platform, self._space, self._place.channel, part)
                names[part] = threads.get(thread, name) if thread else name
                month = f"{self._place.name}, {part}"
                headings[names[part]] = titles.choose(message) if thread else month
            by_session[names[part]].append(self._make_item(message, names[part]))
        waiting: list[tuple[list[Item], str]] = []
        for session, items in by_session.items():
            skipped = Counter[str]()
            if new := self._writer.select_new(items, skipped):
                # A title may sum up what was forgotten.
                waiting.append((new, "" if skipped[history.FORGOTTEN] else headings[session]))
        stored = [item for new, _ in waiting for item in new]
        # First, as a run that resumes after a crash passes over what is stored.
        self._note_recent(stored, {m.id for m in wanted if m.trigger in _MENTIONS})
        for new, title in waiting:
            merging.merge(self._writer, new, title, platform, archived=not self._backfill.gap)
        self._writer.announce()
        withdrawals.reopen(platform, {item.source_id for item in stored}, read_at)
        return len(stored)

    def _select(self, messages: Sequence[Incoming], read_at: datetime) -> list[Incoming]:
        unwanted = self._seen | withdrawals.list_deleted(self._place.platform, read_at)
        found = {
            message.id: message
            for message in messages
            if message.id not in unwanted and self._is_worth_storing(message)
        }
        for id in self._list_handled(list(found)):
            del found[id]
        self._seen.update(found)
        speakers = {self._identify(message.speaker) for message in found.values()}
        closed = opt_outs.list_spans(speakers, self._erased)
        return [
            message
            for message in found.values()
            if not opt_outs.is_within(message.at, closed[self._identify(message.speaker)])
        ]

    def _is_worth_storing(self, message: Incoming) -> bool:
        since = self._backfill.since or opt_outs.EARLIEST
        if message.sender == Sender.SELF or not since <= message.at <= self._backfill.until:
            return False
        if message.sender == Sender.PERSON and not self._is_served(message.speaker):
            return False
        if message.trigger in _MENTIONS and history.COMMAND.match(message.text):
            return False
        return bool(message.text.strip() or any(quote.text.strip() for quote in message.quotes))

    def _list_handled(self, ids: list[str]) -> list[str]:
        """Return those that the live bot has stored, is handling, or has reason not to keep.

        A receipt whose item was never stored, or was taken back by an undo, doesn't count.
        """
        found: list[tuple[str, str, str]] = []
        for start in range(0, len(ids), IDS_AT_ONCE):
            rows = Receipt.objects.filter(
                platform=self._place.platform, message__in=ids[start : start + IDS_AT_ONCE]
            )
            found += rows.values_list("message", "space", "item")
        catalog = self._writer.catalog
        cited = [Citation(self._space, item) for _, space, item in found if item and space]
        stored = {citation.id for citation, _ in lookup.locate_files(catalog, cited)}
        is_forgotten = tombstones.load_matcher(catalog, self._space)
        return [
            message
            for message, _, item in found
            if not item
            or item in stored
            or is_forgotten(Item(item, ItemKind.MESSAGE, self._space, ""))
        ]

    def _identify(self, speaker: Speaker) -> str:
        if speaker not in self._ids:
            self._ids[speaker] = people.make_speaker_id(speaker)
        return self._ids[speaker]

    def _is_served(self, speaker: Speaker) -> bool:
        if speaker not in self._served:
            try:
                admission.check(speaker, self._place)
                self._served[speaker] = True
            except Refused as refusal:
                if refusal.code != ErrorCode.NOT_ALLOWED:
                    raise Unreachable("The platform didn't say who wrote a message") from None
                self._served[speaker] = False
        return self._served[speaker]

    def _make_item(self, message: Incoming, session: str) -> Item:
        text, own = quotes.compose(message.text, people.drop_paused_quotes(message).quotes)
        details: dict[str, object] = dict(own)
        if not self._backfill.gap:  # A gap's messages are as the live bot would have stored them.
            details["imported"] = self._backfill.id
        if message.reply_to:
            details["reply_to"] = message.reply_to
        is_person = message.sender == Sender.PERSON
        return Item(
            "",
            ItemKind.MESSAGE,
            self._space,
            redact(text[: transcripts.MAX_MESSAGE_CHARS]),
            message.speaker.name[: transcripts.MAX_LABEL_CHARS] or "Someone",
            message.at.replace(microsecond=0),
            session,
            Role.USER if is_person else Role.TOOL,
            self._identify(message.speaker) if is_person else "",
            message.id,
            message.link,
            details=details,
        )

    def _note_recent(self, items: Sequence[Item], mentions: set[str]) -> None:
        """Give the latest a receipt, by which they are checked after downtime.

        A mention that may yet be answered gets none, as it would then pass for a repeat.
        """
        now = timezone.now()
        room = receipts.MOST_RECHECKED - self._backfill.added
        recent = [
            (item.at, item)
            for item in items
            if item.at and item.at > now - receipts.RECHECKED
            if item.source_id not in mentions or item.at < now - receipts.ANSWERED_WITHIN
        ]
        recent.sort(key=lambda each: each[0], reverse=True)
        fields = {"platform": self._place.platform, "space": self._space.path}
        rows = [
            Receipt(message=item.source_id, item=item.id, at=at, **fields)
            for at, item in recent[: max(room, 0)]
        ]
        Receipt.objects.bulk_create(rows, ignore_conflicts=True)
