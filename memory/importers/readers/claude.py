"""Claude's export: conversations, and beside them projects and saved memory."""

import re
from collections.abc import Iterator
from typing import Any

from memory.formats.kinds import Role
from memory.importers import history, json_stream
from memory.importers.bundle import Bundle, Entry
from memory.importers.history import (
    Conversation,
    Note,
    Record,
    Said,
    Skipped,
    label,
    mapping,
    moment,
    sequence,
    string,
)
from memory.importers.readers import assistants

NAME = "claude"
ROLES = {"human": Role.USER, "user": Role.USER, "assistant": Role.ASSISTANT}
_MEMORY = re.compile(r'"(conversations_memory|project_memories|memory_files)"\s*:')
_PROJECT = re.compile(r'\A(?=.*"uuid"\s*:).*"(prompt_template|docs)"\s*:', re.DOTALL)


def matches(bundle: Bundle) -> bool:
    """Conversations, memories and projects may each come in a ZIP of their own."""
    return (
        any(assistants.files(bundle, "chat_messages"))
        or any(_MEMORY.search(entry.head()) for entry in _category(bundle, "memories"))
        or any(_PROJECT.search(entry.head()) for entry in _category(bundle, "projects"))
    )


def read(bundle: Bundle, skipped: Skipped) -> Iterator[Record]:
    for raw in assistants.conversations(bundle, "chat_messages"):
        yield from _conversation(raw, skipped)
    for name, notes in (("memories", _memories), ("projects", _project)):
        for entry in _category(bundle, name):
            with history.skipping_damage(skipped):
                for raw in json_stream.objects(entry):
                    yield from notes(raw)
    skipped["design chats"] += len(_category(bundle, "design_chats"))


def _category(bundle: Bundle, name: str) -> list[Entry]:
    """One file of that name, or a folder of them."""
    return [
        entry
        for entry in bundle.named(r".*\.json")
        if entry.name == f"{name}.json" or entry.folder.lower().rpartition("/")[2] == name
    ]


def _conversation(raw: dict[str, Any], skipped: Skipped) -> Iterator[Record]:
    title, at = string(raw.get("name")), moment(raw.get("created_at"))
    id = string(raw.get("uuid") or raw.get("id"))
    link = f"https://claude.ai/chat/{id}" if re.fullmatch(r"[0-9a-f-]{36}", id) else ""
    id = id or assistants.identity(title, raw.get("created_at"))
    messages = [each for each in sequence(raw.get("chat_messages")) if isinstance(each, dict)]
    current = _current_branch(messages, string(raw.get("current_leaf_message_uuid")))
    skipped[history.ABANDONED] += len(messages) - len(current)
    said = []
    for position, message in enumerate(current):
        at = moment(message.get("created_at")) or at
        role, text = _role(message), _text(message)
        if not role:
            skipped[history.MACHINERY] += 1
        elif text.strip():
            key = string(message.get("uuid")) or assistants.identity(position, text)
            author = "Claude" if role == Role.ASSISTANT else ""
            said.append(Said(f"{id}:{key}", text, at, author, "", role, link))
        else:
            skipped[history.NO_TEXT] += 1
        for attachment in map(mapping, sequence(message.get("attachments"))):
            if content := string(attachment.get("extracted_content")):
                yield Note(string(attachment.get("file_name")) or "Pasted text", content, at)
    yield Conversation(id, title, said)


def _current_branch(messages: list[dict[str, Any]], leaf: str) -> list[dict[str, Any]]:
    times = [moment(message.get("created_at")) for message in messages]
    if all(times):  # A question and its answer can share a time.
        order = [(at, _role(each) != Role.USER) for at, each in zip(times, messages, strict=True)]
        if len(set(order)) == len(order):
            messages = [messages[i] for i in sorted(range(len(order)), key=order.__getitem__)]
    by_id = {string(message.get("uuid")): message for message in messages}
    parents = {id: string(message.get("parent_message_uuid")) for id, message in by_id.items()}
    roots = {parent for parent in parents.values() if parent not in by_id}
    linked = any(parent in by_id for parent in parents.values())
    # Where links are missing or broken, following them would lose messages.
    if len(by_id) < len(messages) or not linked or len(roots) != 1:
        return messages
    if "" in roots and list(parents.values()).count("") > 1:
        return messages
    inner = set(parents.values())
    leaf = leaf if leaf in by_id else next((id for id in reversed(by_id) if id not in inner), "")
    return [by_id[id] for id in history.branch(parents, leaf)]


def _role(message: dict[str, Any]) -> str:
    return ROLES.get(label(message.get("sender") or message.get("role")), "")


def _text(message: dict[str, Any]) -> str:
    content = message.get("content")
    blocks = [block for block in sequence(content) if isinstance(block, dict)]
    spoken = [b for b in blocks if label(b.get("type")) in {"", "text", "voice_note"}]
    text = "\n\n".join(filter(None, (string(block.get("text")) for block in spoken)))
    # `text` repeats the thinking too, so it serves only where there are no other blocks.
    if text.strip() or (_role(message) != Role.USER and len(spoken) < len(blocks)):
        return text
    return string(message.get("text")) or string(content)


def _memories(saved: dict[str, Any]) -> Iterator[Note]:
    texts = [saved.get("conversations_memory"), *mapping(saved.get("project_memories")).values()]
    texts += [mapping(file).get("content") for file in sequence(saved.get("memory_files"))]
    for text in filter(None, map(string, texts)):
        yield Note("Claude's saved memory", text)


def _project(project: dict[str, Any]) -> Iterator[Note]:
    if project.get("is_starter_project"):
        return
    name, at = string(project.get("name")) or "Project", moment(project.get("created_at"))
    if instructions := string(project.get("prompt_template")):
        yield Note(f"{name} (instructions)", instructions, at)
    for document in map(mapping, sequence(project.get("docs"))):
        if content := string(document.get("content")):
            yield Note(string(document.get("filename")) or name, content, at)
