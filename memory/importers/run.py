"""One import: from the files as downloaded to searchable memory."""

from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from memory.documents import library, splitting
from memory.documents.library import Document, DocumentState, Origin
from memory.errors import InvalidInput
from memory.formats import contents, layout, prose, records
from memory.formats.items import Item
from memory.formats.kinds import ItemKind, Role
from memory.formats.layout import Space
from memory.formats.secrets import redact
from memory.importers import bundle, detection, history, restore
from memory.importers.bundle import Bundle, Damaged
from memory.importers.history import Channel, Conversation, Insight, Note, Profile, Said, Workflow
from memory.importers.tally import Tally
from memory.importers.writer import Writer, session_id
from memory.index.catalog import Catalog
from memory.index.rows import hashed
from memory.learning import consolidation
from memory.spaces import lookup, pages, transcripts
from memory.spaces.bookkeeping import tombstones
from memory.storage.encoding import plain_newlines

UNTIMED = history.moment("2000-01-01")


@dataclass(frozen=True)
class Plan:
    """Where things go, and in whose name. The caller decides; this package only obeys."""

    run: str
    home: Space
    owner: str  # The name of the person who imports.
    speaker: str
    place: Callable[[Conversation], Space]
    # An author's speaker id, or None if nothing of theirs may be stored.
    author: Callable[[Channel, str], str | None]
    dry: bool = False
    linked: frozenset[Space] = field(default_factory=frozenset)


def steps(
    catalog: Catalog, path: Path, plan: Plan, tally: Tally, name: str = ""
) -> Generator[None, None, None]:
    """Does a little for each step taken. It may be closed at any one, and run again to go on."""
    with bundle.opened(path, name) as files, Writer(catalog, plan.dry) as writer:
        tally.files = files
        if restore.matches(files):
            tally.format = restore.NAME
            yield from restore.steps(writer, files, plan.home, plan.linked, tally)
        else:
            yield from _foreign(writer, files, plan, tally)
    if not tally.found:
        causes = [f"{reason} ({count:,})" for reason, count in tally.skipped.items() if count]
        skipped = f" Skipped: {'; '.join(causes[:5])}." if causes else ""
        raise InvalidInput(f"This {tally.format} export holds nothing to import.{skipped}")


def _foreign(writer: Writer, files: Bundle, plan: Plan, tally: Tally) -> Iterator[None]:
    reader = detection.detect(files)
    tally.format = reader.NAME
    try:
        for record in reader.read(files, tally.skipped):
            if isinstance(record, Conversation):
                _conversation(writer, record, plan, tally)
            elif isinstance(record, Note):
                _note(writer.catalog, record, plan, tally)
            elif isinstance(record, Insight):
                _insight(writer.catalog, record, plan, tally)
            else:
                _page(writer.catalog, record, plan, tally)
            yield
    except Damaged as error:
        if not tally.new or plan.dry:
            raise
        raise Damaged(
            f"{error} The {tally.new:,} items before that are stored: "
            "import a whole copy to add the rest."
        ) from None


def _conversation(writer: Writer, conversation: Conversation, plan: Plan, tally: Tally) -> None:
    if not conversation.messages:
        tally.skipped[history.EMPTY] += 1
        return
    space = plan.place(conversation)
    session = session_id(tally.format, conversation.id, space)
    items = []
    for said in conversation.messages:
        if (speaker := _speaker(conversation, said, space, plan)) is None:
            tally.skipped["messages from people who have paused memory"] += 1
        elif len(said.text) > transcripts.MAX_MESSAGE_CHARS:
            name = f"A long message in {conversation.title or 'a conversation'}"
            _note(writer.catalog, Note(name, said.text, said.at), plan, tally, space)
        else:
            details = {"imported": plan.run}
            if said.reply_to:
                details["reply_to"] = said.reply_to
            items.append(
                Item(
                    "",
                    ItemKind.MESSAGE,
                    space,
                    redact(said.text),
                    (said.author or plan.owner)[: transcripts.MAX_LABEL_CHARS],
                    said.at or UNTIMED,
                    session,
                    said.role,
                    speaker,
                    said.id[-transcripts.MAX_LABEL_CHARS :],
                    said.link,
                    details=details,
                )
            )
    tally.count(conversation.whole or conversation.id, items)
    if items:
        tally.spaces.add(space)
        platform = conversation.channel.platform if conversation.channel else tally.format
        # With no title, a thread goes by its opening words, as the live bot's do.
        title = "" if conversation.thread and not space.personal else conversation.title
        tally.new += writer.add_messages(items, title, platform, tally.skipped)


def _speaker(conversation: Conversation, said: Said, space: Space, plan: Plan) -> str | None:
    if said.role != Role.USER:
        return ""
    if not said.author or (conversation.personal and space == plan.home):
        return plan.speaker
    if conversation.channel and said.account:
        return plan.author(conversation.channel, said.account)
    return ""


def _note(
    catalog: Catalog, note: Note, plan: Plan, tally: Tally, space: Space | None = None
) -> None:
    if not (text := plain_newlines(note.text).strip()):
        tally.skipped["empty files"] += 1
        return
    space, id = space or plan.home, _document_id(note)
    tally.notes += 1
    if library.is_forgotten(catalog, space, id):
        tally.skipped[history.FORGOTTEN] += 1
        return
    if (known := library.get(catalog, space, id)) and known.state == DocumentState.READY:
        return
    tally.new += 1
    tally.spaces.add(space)
    if not plan.dry:
        speaker = plan.speaker if space == plan.home else ""
        document = Document(
            space, id, note.name, Origin.IMPORT, at=note.at, speaker=speaker, imported=plan.run
        )
        library.store(catalog, document, splitting.by_heading(redact(text)), note.annotation)


def _document_id(note: Note) -> str:
    return library.id_of(plain_newlines(note.text).strip().encode(errors="replace"))


def _insight(catalog: Catalog, record: Insight, plan: Plan, tally: Tally) -> None:
    """It cites every passage of its notes, so that it goes when any is forgotten."""
    space, text = plan.home, redact(" ".join(record.text.split()))
    documents = sorted({_document_id(note) for note in record.sources})
    parts = [part for id in documents for part in library.parts(catalog, space, id)]
    insight = Item(
        f"{hashed(' '.join([space.path, *documents, text])):016x}",
        ItemKind.INSIGHT,
        space,
        text,
        at=record.at or UNTIMED,
        role=Role.SYSTEM,
        sources=tuple(part.citation for part in parts),
        details={"imported": plan.run},
    )
    tally.notes += 1
    if lookup.stored(catalog, [insight.citation]):
        return
    bereft = any(library.is_partly_forgotten(catalog, space, id) for id in documents)
    if bereft or tombstones.checker(catalog, space)(insight):
        tally.skipped[history.FORGOTTEN] += 1
    elif plan.dry or consolidation.add_insight(catalog, insight, parts):
        tally.new += 1
        tally.spaces.add(space)


def _page(catalog: Catalog, record: Profile | Workflow, plan: Plan, tally: Tally) -> None:
    """These carry no metadata, so the tally keeps their ids for an undo."""
    if isinstance(record, Profile):
        key, text = layout.PROFILE, redact(record.text)
    else:
        key, text = layout.WORKFLOWS, redact(prose.write_section(record.name, record.body))
    where = layout.located(plan.home / key)
    found = {span.item.id: span.item for span in contents.read(where, text)}
    buried = tombstones.checker(catalog, plan.home)
    wanted = [item for item in found.values() if not buried(item)]
    tally.skipped[history.FORGOTTEN] += len(found) - len(wanted)

    def missing(page: str) -> list[Item]:
        present = {span.item.id for span in contents.read(where, page)}
        return [item for item in wanted if item.id not in present]

    def extended(page: str) -> str:
        written = (records.closed(contents.write(item)) for item in missing(page))
        return records.closed(page) + "".join(written)

    page = catalog.files.read(where.key).text
    added = missing(page)
    if added and len(extended(page)) > pages.MAX_PAGE_CHARS:
        _note(catalog, Note(f"Imported {where.kind}", text), plan, tally)
        return
    if found:
        tally.notes += 1
    if added:
        tally.new += 1
    tally.spaces.add(plan.home)
    if added and not plan.dry:
        catalog.files.update(where.key, extended)
        tally.unmarked += [item.citation for item in added]
