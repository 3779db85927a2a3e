"""Claude's export: conversations, and beside them projects and saved memory."""

import re
from collections.abc import Iterator
from typing import Any

from memory.importers import history, json_stream
from memory.importers.bundle import Bundle, Entry
from memory.importers.fields import (
    coerce_dict,
    coerce_label,
    coerce_list,
    coerce_str,
    derive_id,
    parse_time,
)
from memory.importers.history import Conversation, Message, Note, Record, Skipped
from memory.importers.readers import assistants
from memory.kinds import Role

NAME = "claude"
ROLES = {"human": Role.USER, "user": Role.USER, "assistant": Role.ASSISTANT}
_MEMORY = re.compile(r'"(conversations_memory|project_memories|memory_files)"\s*:')
_PROJECT = re.compile(r'\A(?=.*"uuid"\s*:).*"(prompt_template|docs)"\s*:', re.DOTALL)


def matches(bundle: Bundle) -> bool:
    """Return whether this is Claude's export.

    Conversations, memories and projects may each come in a ZIP of their own.
    """
    return (
        any(assistants.find_files(bundle, "chat_messages"))
        or any(_MEMORY.search(entry.read_head()) for entry in _find_category(bundle, "memories"))
        or any(_PROJECT.search(entry.read_head()) for entry in _find_category(bundle, "projects"))
    )


def read(bundle: Bundle, skipped: Skipped) -> Iterator[Record]:
    for raw in assistants.read_conversations(bundle, "chat_messages"):
        yield from _read_conversation(raw, skipped)
    for name, notes in (("memories", _read_memories), ("projects", _read_project)):
        for entry in _find_category(bundle, name):
            with history.skip_damaged(skipped):
                for raw in json_stream.read_objects(entry):
                    yield from notes(raw)
    skipped["design chats"] += len(_find_category(bundle, "design_chats"))


def _find_category(bundle: Bundle, name: str) -> list[Entry]:
    """Return the one file of that name, or the files in a folder of that name."""
    return [
        entry
        for entry in bundle.find_all(r".*\.json")
        if entry.name == f"{name}.json" or entry.folder.lower().rpartition("/")[2] == name
    ]


def _read_conversation(raw: dict[str, Any], skipped: Skipped) -> Iterator[Record]:
    title, at = coerce_str(raw.get("name")), parse_time(raw.get("created_at"))
    id = coerce_str(raw.get("uuid") or raw.get("id"))
    link = f"https://claude.ai/chat/{id}" if re.fullmatch(r"[0-9a-f-]{36}", id) else ""
    id = id or derive_id(title, raw.get("created_at"))
    messages = [each for each in coerce_list(raw.get("chat_messages")) if isinstance(each, dict)]
    current = _find_current_branch(messages, coerce_str(raw.get("current_leaf_message_uuid")))
    skipped[history.ABANDONED] += len(messages) - len(current)
    kept = []
    for position, message in enumerate(current):
        at = parse_time(message.get("created_at")) or at
        role, text = _get_role(message), _extract_text(message)
        if not role:
            skipped[history.INTERNAL] += 1
        elif text.strip():
            key = coerce_str(message.get("uuid")) or derive_id(position, text)
            author = "Claude" if role == Role.ASSISTANT else ""
            kept.append(Message(f"{id}:{key}", text, at, author, "", role, link))
        else:
            skipped[history.NO_TEXT] += 1
        for attachment in map(coerce_dict, coerce_list(message.get("attachments"))):
            if content := coerce_str(attachment.get("extracted_content")):
                yield Note(coerce_str(attachment.get("file_name")) or "Pasted text", content, at)
    yield Conversation(id, title, kept)


def _find_current_branch(messages: list[dict[str, Any]], leaf: str) -> list[dict[str, Any]]:
    times = [parse_time(message.get("created_at")) for message in messages]
    if all(times):  # A question and its answer can share a time.
        order = [
            (at, _get_role(each) != Role.USER) for at, each in zip(times, messages, strict=True)
        ]
        if len(set(order)) == len(order):
            messages = [messages[i] for i in sorted(range(len(order)), key=order.__getitem__)]
    by_id = {coerce_str(message.get("uuid")): message for message in messages}
    parents = {id: coerce_str(message.get("parent_message_uuid")) for id, message in by_id.items()}
    roots = {parent for parent in parents.values() if parent not in by_id}
    linked = any(parent in by_id for parent in parents.values())
    # Where links are missing or broken, following them would lose messages.
    if len(by_id) < len(messages) or not linked or len(roots) != 1:
        return messages
    if "" in roots and list(parents.values()).count("") > 1:
        return messages
    inner = set(parents.values())
    leaf = leaf if leaf in by_id else next((id for id in reversed(by_id) if id not in inner), "")
    return [by_id[id] for id in history.trace_branch(parents, leaf)]


def _get_role(message: dict[str, Any]) -> str:
    return ROLES.get(coerce_label(message.get("sender") or message.get("role")), "")


def _extract_text(message: dict[str, Any]) -> str:
    content = message.get("content")
    blocks = [block for block in coerce_list(content) if isinstance(block, dict)]
    spoken = [b for b in blocks if coerce_label(b.get("type")) in {"", "text", "voice_note"}]
    text = "\n\n".join(filter(None, (coerce_str(block.get("text")) for block in spoken)))
    # `text` repeats the thinking too, so it serves only where there are no other blocks.
    if text.strip() or (_get_role(message) != Role.USER and len(spoken) < len(blocks)):
        return text
    return coerce_str(message.get("text")) or coerce_str(content)


def _read_memories(saved: dict[str, Any]) -> Iterator[Note]:
    texts = [
        saved.get("conversations_memory"),
        *coerce_dict(saved.get("project_memories")).values(),
    ]
    texts += [coerce_dict(file).get("content") for file in coerce_list(saved.get("memory_files"))]
    for text in filter(None, map(coerce_str, texts)):
        yield Note("Claude's saved memory", text)


def _read_project(project: dict[str, Any]) -> Iterator[Note]:
    if project.get("is_starter_project"):
        return
    name, at = coerce_str(project.get("name")) or "Project", parse_time(project.get("created_at"))
    if instructions := coerce_str(project.get("prompt_template")):
        yield Note(f"{name} (instructions)", instructions, at)
    for document in map(coerce_dict, coerce_list(project.get("docs"))):
        if content := coerce_str(document.get("content")):
            yield Note(coerce_str(document.get("filename")) or name, content, at)
