"""One import: from the files as downloaded to searchable memory."""

from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from memory.documents import library, splitting
from memory.documents.library import Document, DocumentState, Origin
from memory.errors import InvalidInput
from memory.formats import contents, layout, prose, quotes, records
from memory.formats.items import Item
from memory.formats.layout import Space
from memory.formats.secrets import redact
from memory.importers import bundle, detection, history, restore
from memory.importers.bundle import Bundle, DamagedFile
from memory.importers.history import (
    Channel,
    Conversation,
    Insight,
    Message,
    Note,
    Profile,
    Workflow,
)
from memory.importers.stats import ImportStats
from memory.importers.writer import Writer, make_session_id
from memory.index.catalog import Catalog
from memory.index.rows import hash_text
from memory.kinds import ItemKind, Role
from memory.learning import consolidation
from memory.spaces import lookup, pages, transcripts
from memory.spaces.bookkeeping import tombstones
from memory.storage.encoding import normalise_newlines

UNTIMED = datetime(2000, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Plan:
    """Where things go, and in whose name. The caller decides, as only it knows the people."""

    run: str
    home: Space
    owner: str  # The name of the person who imports.
    speaker: str
    place: Callable[[Conversation], Space]
    # An author's speaker id, or None if nothing of theirs may be stored.
    author: Callable[[Channel, str], str | None]
    # Whether what a speaker said at a time must stay out of a channel.
    is_opted_out: Callable[[str, datetime], bool] = lambda *_: False
    dry: bool = False
    linked: frozenset[Space] = frozenset()
    bot_names: frozenset[str] = frozenset()  # Casefolded.


def run_in_steps(
    catalog: Catalog, path: Path, plan: Plan, stats: ImportStats, name: str = ""
) -> Generator[None, None, None]:
    """Import a little for each step. It may be closed at any one, and run again to go on."""
    with bundle.open_bundle(path, name) as files, Writer(catalog, plan.dry) as writer:
        stats.files, stats.overlap = files, writer.overlap
        if restore.matches(files):
            stats.format = restore.NAME
            yield from restore.run_in_steps(writer, files, plan.home, plan.linked, stats)
        else:
            yield from _import_foreign(writer, files, plan, stats)
    if not stats.found:
        causes = [f"{reason} ({count:,})" for reason, count in stats.skipped.items() if count]
        skipped = f" Skipped: {'; '.join(causes[:5])}." if causes else ""
        raise InvalidInput(f"This {stats.format} export holds nothing to import.{skipped}")


def _import_foreign(
    writer: Writer, files: Bundle, plan: Plan, stats: ImportStats
) -> Iterator[None]:
    reader = detection.detect(files)
    stats.format = reader.NAME
    try:
        for record in reader.read(files, stats.skipped):
            if isinstance(record, Conversation):
                _import_conversation(writer, record, plan, stats)
            elif isinstance(record, Note):
                _import_note(writer.catalog, record, plan, stats)
            elif isinstance(record, Insight):
                _import_insight(writer.catalog, record, plan, stats)
            else:
                _import_page(writer.catalog, record, plan, stats)
            yield
    except DamagedFile as error:
        if not stats.new or plan.dry:
            raise
        raise DamagedFile(
            f"{error} The {stats.new:,} items before that are stored: "
            "import a whole copy to add the rest."
        ) from None


def _import_conversation(
    writer: Writer, conversation: Conversation, plan: Plan, stats: ImportStats
) -> None:
    if not conversation.messages:
        stats.skipped[history.EMPTY] += 1
        return
    if conversation.channel:
        if not (kept := list(_drop_bots_own(conversation.messages, plan, stats))):
            return
        conversation = replace(conversation, messages=kept)
    space = plan.place(conversation)
    session = make_session_id(stats.format, conversation.id, space)
    items = []
    for message in conversation.messages:
        text, own = quotes.compose(message.text, message.quotes)
        at = message.at or UNTIMED
        if (speaker := _resolve_speaker(conversation, message, space, plan)) is None:
            stats.skipped["messages from people who have paused memory"] += 1
        elif speaker and not space.is_personal and plan.is_opted_out(speaker, at):
            stats.skipped["messages from during a pause, or from before an erasure"] += 1
        elif len(text) > transcripts.MAX_MESSAGE_CHARS:
            name = f"A long message in {conversation.title or 'a conversation'}"
            _import_note(writer.catalog, Note(name, text, message.at), plan, stats, space)
        else:
            details: dict[str, object] = {"imported": plan.run, **own}
            if message.reply_to:
                details["reply_to"] = message.reply_to
            items.append(
                Item(
                    "",
                    ItemKind.MESSAGE,
                    space,
                    redact(text),
                    (message.author or plan.owner)[: transcripts.MAX_LABEL_CHARS],
                    at,
                    session,
                    message.role,
                    speaker,
                    message.id[-transcripts.MAX_LABEL_CHARS :],
                    message.link,
                    details=details,
                )
            )
    stats.count(conversation.whole or conversation.id, items)
    if items:
        stats.spaces.add(space)
        platform = conversation.channel.platform if conversation.channel else stats.format
        # With no title, a thread goes by its opening words, as the live bot's do.
        title = "" if conversation.thread and not space.is_personal else conversation.title
        stats.new += writer.add_messages(items, title, platform, stats.skipped)


def _drop_bots_own(messages: list[Message], plan: Plan, stats: ImportStats) -> Iterator[Message]:
    """Yield all but this bot's posts and the commands given to it."""
    for message in messages:
        if history.is_own_answer(message, plan.bot_names):
            stats.skipped[history.OWN_ANSWER] += 1
        elif history.is_command(message, plan.bot_names):
            stats.skipped[history.COMMANDS] += 1
        else:
            yield message


def _resolve_speaker(
    conversation: Conversation, message: Message, space: Space, plan: Plan
) -> str | None:
    if message.role != Role.USER:
        return ""
    if not message.author or (conversation.personal and space == plan.home):
        return plan.speaker
    if conversation.channel and message.account:
        return plan.author(conversation.channel, message.account)
    return ""


def _import_note(
    catalog: Catalog, note: Note, plan: Plan, stats: ImportStats, space: Space | None = None
) -> None:
    if not (text := normalise_newlines(note.text).strip()):
        stats.skipped["empty files"] += 1
        return
    space, id = space or plan.home, _compute_document_id(note)
    stats.notes += 1
    if library.is_forgotten(catalog, space, id):
        stats.skipped[history.FORGOTTEN] += 1
        return
    if (known := library.get(catalog, space, id)) and known.state == DocumentState.READY:
        stats.overlap[space].append(hash_text(id))
        return
    stats.new += 1
    stats.spaces.add(space)
    if not plan.dry:
        speaker = plan.speaker if space == plan.home else ""
        document = Document(
            space, id, note.name, Origin.IMPORT, at=note.at, speaker=speaker, imported=plan.run
        )
        library.store(catalog, document, splitting.split_by_heading(redact(text)), note.annotation)


def _compute_document_id(note: Note) -> str:
    return library.compute_id(normalise_newlines(note.text).strip().encode(errors="replace"))


def _import_insight(catalog: Catalog, record: Insight, plan: Plan, stats: ImportStats) -> None:
    """Store an insight.

    It cites every passage of its notes, so that it goes when any is forgotten.
    """
    space, text = plan.home, redact(" ".join(record.text.split()))
    documents = sorted({_compute_document_id(note) for note in record.sources})
    parts = [part for id in documents for part in library.read_parts(catalog, space, id)]
    insight = Item(
        f"{hash_text(' '.join([space.path, *documents, text])):016x}",
        ItemKind.INSIGHT,
        space,
        text,
        at=record.at or UNTIMED,
        role=Role.SYSTEM,
        sources=tuple(part.citation for part in parts),
        details={"imported": plan.run},
    )
    stats.notes += 1
    if lookup.read_stored(catalog, [insight.citation]):
        stats.overlap[space].append(hash_text(insight.id))
        return
    incomplete = any(library.is_partly_forgotten(catalog, space, id) for id in documents)
    if incomplete or tombstones.load_matcher(catalog, space)(insight):
        stats.skipped[history.FORGOTTEN] += 1
    elif plan.dry or consolidation.add_insight(catalog, insight, parts):
        stats.new += 1
        stats.spaces.add(space)


def _import_page(
    catalog: Catalog, record: Profile | Workflow, plan: Plan, stats: ImportStats
) -> None:
    """Add to the profile or the workflows.

    These carry no metadata, so `stats` keeps their ids for an undo.
    """
    if isinstance(record, Profile):
        key, text = layout.PROFILE, redact(record.text)
    else:
        key, text = layout.WORKFLOWS, redact(prose.write_section(record.name, record.body))
    where = layout.require_location(plan.home / key)
    found = {span.item.id: span.item for span in contents.read(where, text)}
    is_forgotten = tombstones.load_matcher(catalog, plan.home)
    wanted = [item for item in found.values() if not is_forgotten(item)]
    stats.skipped[history.FORGOTTEN] += len(found) - len(wanted)

    def find_missing(page: str) -> list[Item]:
        present = {span.item.id for span in contents.read(where, page)}
        return [item for item in wanted if item.id not in present]

    def extend(page: str) -> str:
        written = (records.terminate(contents.write(item)) for item in find_missing(page))
        return records.terminate(page) + "".join(written)

    page = catalog.files.read(where.key).text
    added = find_missing(page)
    stats.overlap[plan.home].extend(map(hash_text, found.keys() - {item.id for item in added}))
    if added and len(extend(page)) > pages.MAX_PAGE_CHARS:
        _import_note(catalog, Note(f"Imported {where.kind}", text), plan, stats)
        return
    if found:
        stats.notes += 1
    if added:
        stats.new += 1
    stats.spaces.add(plan.home)
    if added and not plan.dry:
        catalog.files.update(where.key, extend)
        stats.unmarked += [item.citation for item in added]
