"""The read-only functions that deep recall's programs are given, and what they have read."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Any

from bot.actions import recall, search_filters
from bot.assistant.context import AnswerContext
from bot.core import services
from memory import Item
from memory.errors import NotFound
from memory.kinds import ItemKind, Role
from memory.search import browsing
from memory.search.filters import narrow
from memory.search.query import Query
from memory.spaces import transcripts
from memory.text import make_well_formed

MOST_RECORDS = 500
TEXT_CHARS = 1500
MANUAL = """search(query, limit=20): the best matches, by words and meaning
messages(words="", limit=500): what people said with all these words, oldest first
  both also take author="Ann", channel="#general", since="2025-01-31", until="2025-12-31"
around(n): the messages before and after record n
ask(question, records): a model's answer about those records
Each record is a dict with n, date, author, channel, kind and text."""

Record = dict[str, Any]


@dataclass
class Functions:
    context: AnswerContext
    check: Callable[[], None]  # Raises once the time is up.
    read: list[Item] = field(default_factory=list)  # Record n is at n - 1.
    used: bool = False  # A program has been given a record.
    _numbers: dict[Item, int] = field(default_factory=dict)

    def number(self, items: Iterable[Item]) -> None:
        """Give each item that has no number the next one."""
        for item in items:
            if item not in self._numbers:
                self.read.append(item)
                self._numbers[item] = len(self.read)

    def search(self, query: str, limit: int = 20, **filters: str) -> list[Record]:
        wanted = self._make_query(query, limit, **filters)
        narrowed = {
            name: getattr(wanted, name) for name in ("author", "spaces", "since", "until", "within")
        }
        hits = recall.search(
            self.context.identity,
            wanted.text,
            limit=min(2 * wanted.limit, MOST_RECORDS),
            reach=self.context.reach,
            skip=wanted.skip,
            **narrowed,
        )
        # Earlier replies and summaries repeat what was said, and would be counted twice.
        found = [hit.item for hit in hits if hit.relevant and hit.item.role == Role.USER]
        return self._make_records(found[: wanted.limit])

    def messages(self, words: str = "", limit: int = MOST_RECORDS, **filters: str) -> list[Record]:
        query = replace(self._make_query(words, limit, **filters), kinds=["message"])
        return self._make_records(
            browsing.list_matching(services.get_catalog(), self.context.reach.spaces, query)
        )

    def around(self, n: int) -> list[Record]:
        self.check()
        if not (isinstance(n, int) and 1 <= n <= len(self.read)):
            raise ValueError("There is no record with that number.")
        if (item := self.read[n - 1]).kind != ItemKind.MESSAGE:
            return self._make_records([item])
        session = (services.get_catalog(), item.space, item.session, self.context.reach.spaces)
        at = transcripts.read(*session, around=item.id, limit=1).offset
        beside = transcripts.read(*session, offset=max(at - 3, 0), limit=7).items
        return self._make_records(narrow(beside, self.context.within))

    def _make_query(
        self,
        text: str,
        limit: int,
        author: str = "",
        channel: str = "",
        since: str = "",
        until: str = "",
    ) -> Query:
        self.check()
        context = self.context
        try:
            spaces = search_filters.find_channels(context.reach, str(channel or ""))
        except NotFound as error:  # A program knows only the built-in exceptions.
            raise ValueError(str(error)) from None
        return Query(
            str(text or ""),
            max(1, min(int(limit), MOST_RECORDS)),
            skip=context.asked_ids,
            timezone=context.preferences.timezone,
            author=str(author or ""),
            spaces=spaces,
            since=datetime.fromisoformat(since) if since else None,
            until=datetime.fromisoformat(until[:10]) + timedelta(1) if until else None,
            within=context.within,
        )

    def _make_records(self, items: list[Item]) -> list[Record]:
        self.number(items)
        self.used |= bool(items)
        zone, names = self.context.preferences.timezone, self.context.reach.names
        return [
            {
                "n": self._numbers[item],
                "date": f"{item.at.astimezone(zone):%Y-%m-%d}" if item.at else "",
                "author": item.author,
                "channel": names[item.space],
                "kind": item.kind,
                "text": make_well_formed(item.text[:TEXT_CHARS]),
            }
            for item in items
        ]
