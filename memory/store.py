"""The public face of the memory core."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime
from os import PathLike
from pathlib import Path

from memory.context import attribution, builder, markers
from memory.context.turn import DEFAULT_BUDGET, Context, Turn
from memory.formats.items import Item
from memory.formats.layout import Space
from memory.formats.secrets import redact
from memory.index.catalog import Catalog
from memory.index.embeddings.embedder import DEFAULT_MODEL, Embedder
from memory.kinds import Role
from memory.learning import lessons
from memory.search import ranking
from memory.search.query import Hit, Query
from memory.spaces import facts, replies, sessions, tasks, transcripts
from memory.spaces.sessions import Session
from memory.spaces.tasks import TaskStatus
from memory.spaces.transcripts import Message
from memory.upkeep import compaction, embedding, forgetting


class Store:
    """A memory on disk. Any number of threads and processes can use one at once.

    It has no idea who may read what: each call sees the spaces that it is given, and no others.
    """

    def __init__(
        self, home: str | PathLike[str], *, embeddings: str | None = DEFAULT_MODEL
    ) -> None:
        embedder = Embedder(embeddings) if embeddings else None
        self._catalog = Catalog(Path(home).expanduser().absolute(), embedder)

    def start_session(self, space: Space, title: str = "") -> Session:
        return sessions.start(self._catalog, space, title)

    def sessions(self, space: Space) -> list[Session]:
        """List the space's sessions, the latest first."""
        outlines = sessions.list_outlines(self._catalog, [space])
        return [sessions.describe(self._catalog, outline) for outline in outlines]

    def add_message(
        self,
        session: Session,
        text: str,
        *,
        role: str = Role.USER,
        author: str = "",
        at: datetime | None = None,
        source_id: str = "",
        context: Context | None = None,
    ) -> Item:
        """Store a message durably. A `source_id` repeated within the session is stored once.

        Give a reply the `context` that it was written from. It is then shown only to calls that
        are given all the spaces it drew on, and is forgotten along with its question or what it
        used. The numbers that it cites are taken out of its text.
        """
        message = Message(text, role, author, at, source_id)
        if context:
            shown = context.shown
            found = attribution.attribute(
                self._catalog, text, context.question, context.records, shown
            )
            details = replies.make_details(session.space, shown, found.sources, found.used)
            if role == Role.ASSISTANT and (asked := self._find_question(session, context)):
                details["answers"] = asked.id
            message = replace(
                message,
                text=markers.strip(text) if context.records and any(markers.find(text)) else text,
                sources=tuple(item.citation for item in found.sources),
                drew_on=context.drew_on,
                details=details,
            )
        return transcripts.add(self._catalog, session.space, session.id, [message]).items[0]

    def _find_question(self, session: Session, context: Context) -> Item | None:
        """Return the message that the context was built for, or else an unanswered last one."""
        page = transcripts.read(self._catalog, session.space, session.id, context.drew_on, limit=20)
        wanted = redact(context.question)
        same = [item for item in reversed(page.items) if item.text == wanted]
        return next((item for item in [*same, *page.items[-1:]] if item.role == Role.USER), None)

    def messages(
        self,
        session: Session,
        *,
        spaces: Collection[Space] = (),
        offset: int = 0,
        limit: int = 1000,
    ) -> list[Item]:
        """Return the messages in order.

        A reply that drew on other spaces is left out unless they are in `spaces`.
        """
        readable = {session.space, *spaces}
        page = transcripts.read(
            self._catalog, session.space, session.id, readable, offset=offset, limit=limit
        )
        return [item for item in page.items if not replies.is_marker(item)]

    def remember(self, space: Space, text: str, *, author: str = "") -> Item:
        return facts.remember(self._catalog, space, text, author=author)

    def record_task(self, space: Space, input: str, output: str = "") -> Item:
        """Store a problem, and what solved it if that is known."""
        return tasks.record(self._catalog, space, input, output).item

    def finish_task(self, task: Item, output: str) -> Item:
        found = tasks.get(self._catalog, [task.space], task.id)
        return lessons.revise_task(self._catalog, found, None, output, TaskStatus.SOLVED).item

    def distill_task(self, task: Item) -> Item:
        """Return the lesson of a solved task.

        One that is nearly the same as an older one joins it.
        """
        return lessons.distil(self._catalog, tasks.get(self._catalog, [task.space], task.id), None)

    def forget(self, item: Item) -> list[Item]:
        """Remove the item and what was made from it. Return all that went."""
        return forgetting.forget(self._catalog, [item])

    def search(
        self, spaces: Collection[Space], query: str, *, limit: int = 10, kinds: Sequence[str] = ()
    ) -> list[Hit]:
        """Return the items that match the query, the best first."""
        return ranking.search(self._catalog, spaces, Query(query, limit, kinds))

    def context(
        self,
        session: Session,
        message: str,
        *,
        spaces: Collection[Space] = (),
        budget: int = DEFAULT_BUDGET,
    ) -> Context:
        """Build the request for answering a message that is not yet in the session."""
        turn = Turn(message, [session.space], {session.space, *spaces}, session.id, budget=budget)
        return builder.build(self._catalog, turn)

    def upkeep(self, space: Space) -> None:
        """Summarise and archive idle sessions, embed new items, and drop forgotten ones' traces."""
        compaction.compact(self._catalog, space, None)
        forgetting.purge(self._catalog, space)
        embedding.embed_pending(self._catalog, space)
