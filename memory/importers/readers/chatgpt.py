"""ChatGPT's export: each conversation is a tree, of which the person saw one branch."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from memory.importers import history
from memory.importers.bundle import Bundle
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

NAME = "chatgpt"
SPOKEN = {"text", "multimodal_text", ""}
# Citations and widgets are set between characters of the private use area.
_WIDGET = re.compile("\ue200([^\ue201]{0,2000})\ue201|[\ue203-\ue206]")
_ENTITY = re.compile(r'entity\ue202\["[^"]*",\s*"([^"]*)"')


def matches(bundle: Bundle) -> bool:
    return any(assistants.find_files(bundle, "mapping"))


def read(bundle: Bundle, skipped: Skipped) -> Iterator[Record]:
    instructions: set[str] = set()
    for raw in assistants.read_conversations(bundle, "mapping"):
        if not coerce_dict(raw.get("mapping")):
            skipped["entries with no messages (no mapping)"] += 1
        elif raw.get("is_do_not_remember"):
            skipped["conversations marked not to be remembered"] += 1
        else:
            yield from _read_conversation(raw, instructions, skipped)


def _read_conversation(raw: dict[str, Any], known: set[str], skipped: Skipped) -> Iterator[Record]:
    title, at = coerce_str(raw.get("title")), parse_time(raw.get("create_time"))
    nodes = {key: node for key, node in raw["mapping"].items() if isinstance(node, dict)}
    id = coerce_str(raw.get("conversation_id") or raw.get("id"))
    link = f"https://chatgpt.com/c/{id}" if re.fullmatch(r"[0-9a-f-]{36}", id) else ""
    id = id or derive_id(title, raw.get("create_time"), min(nodes, default=""))
    path = _find_current_branch(nodes, coerce_str(raw.get("current_node")))
    skipped[history.ABANDONED] += sum(
        bool(nodes[key].get("message")) for key in nodes.keys() - path
    )
    messages, saved = [], []
    for key in path:
        if not (message := coerce_dict(nodes[key].get("message"))):
            continue
        at = parse_time(message.get("create_time")) or at
        content, role = _get_content(message), _get_role(message)
        if content.get("content_type") == "user_editable_context":
            yield from _read_instructions(message, at, known)
        elif role == Role.ASSISTANT and message.get("recipient") == "bio":
            saved.append(_extract_text(content) or coerce_str(content.get("text")))
        elif not _is_visible(message, content, role):
            skipped[history.INTERNAL] += 1
        elif text := _extract_text(content):
            author = "ChatGPT" if role == Role.ASSISTANT else ""
            messages.append(Message(f"{id}:{key}", text, at, author, "", role, link))
        else:
            skipped[history.NO_TEXT] += 1
    if any(saved):
        yield Note("ChatGPT's saved memories", "\n\n".join(filter(None, saved)), at)
    yield Conversation(id, title, messages)


def _find_current_branch(nodes: dict[str, dict[str, Any]], current: str) -> list[str]:
    parents = {key: coerce_str(node.get("parent")) for key, node in nodes.items()}
    for key, node in nodes.items():  # Some tools keep only the links that point down.
        for child in coerce_list(node.get("children")):
            if parents.get(coerce_str(child)) == "":
                parents[coerce_str(child)] = key

    def get_timestamp(key: str) -> float:
        at = parse_time(coerce_dict(nodes[key].get("message")).get("create_time"))
        return at.timestamp() if at else 0

    if not any(parent in nodes for parent in parents.values()):
        return sorted(nodes, key=get_timestamp)
    if current in nodes:
        return history.trace_branch(parents, current)
    inner = set(parents.values())
    leaves = [key for key in reversed(nodes) if key not in inner] or list(nodes)
    leaves = [key for key in leaves if parents[key] in nodes] or leaves
    return history.trace_branch(parents, max(leaves, key=get_timestamp))


def _get_role(message: dict[str, Any]) -> str:
    author = message.get("author")
    return coerce_label(coerce_dict(author).get("role") or author or message.get("role"))


def _get_content(message: dict[str, Any]) -> dict[str, Any]:
    content = message.get("content")
    return content if isinstance(content, dict) else {"parts": [content]}


def _is_visible(message: dict[str, Any], content: dict[str, Any], role: str) -> bool:
    metadata = coerce_dict(message.get("metadata"))
    return (
        role in {Role.USER, Role.ASSISTANT}
        and coerce_label(content.get("content_type")) in SPOKEN
        and coerce_label(message.get("recipient")) in {"all", ""}
        and message.get("channel") != "analysis"
        and not metadata.get("is_visually_hidden_from_conversation")
        and not metadata.get("is_user_system_message")
    )


def _extract_text(content: dict[str, Any]) -> str:
    parts = coerce_list(content.get("parts")) or [content.get("text")]
    # A part that is an object has text when it is the transcript of speech.
    pieces = (part.get("text") if isinstance(part, dict) else part for part in parts)
    text = "\n".join([piece for piece in pieces if isinstance(piece, str) and piece])
    if not text.isascii():
        text = _WIDGET.sub(_render_widget, text)
    return text if text.strip() else ""


def _render_widget(widget: re.Match[str]) -> str:
    entity = _ENTITY.match(widget[1] or "")
    return entity[1] if entity else ""


def _read_instructions(
    message: dict[str, Any], at: datetime | None, known: set[str]
) -> Iterator[Note]:
    """Yield the custom instructions, if they are new.

    The metadata has the person's own words; the content wraps them in a prompt.
    """
    own = coerce_dict(coerce_dict(message.get("metadata")).get("user_context_message_data"))
    content = _get_content(message)
    fields = (
        own.get("about_user_message") or content.get("user_profile"),
        own.get("about_model_message") or content.get("user_instructions"),
    )
    text = "\n\n".join(filter(None, map(coerce_str, fields))).strip()
    if text and text not in known:
        known.add(text)
        yield Note("ChatGPT custom instructions", text, at)
