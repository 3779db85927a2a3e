"""ChatGPT's export: each conversation is a tree, of which the person saw one branch."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from memory.formats.kinds import Role
from memory.importers import history
from memory.importers.bundle import Bundle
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

NAME = "chatgpt"
SPOKEN = {"text", "multimodal_text", ""}
# Citations and widgets are set between characters of the private use area.
_WIDGET = re.compile("\ue200([^\ue201]{0,2000})\ue201|[\ue203-\ue206]")
_ENTITY = re.compile(r'entity\ue202\["[^"]*",\s*"([^"]*)"')


def matches(bundle: Bundle) -> bool:
    return any(assistants.files(bundle, "mapping"))


def read(bundle: Bundle, skipped: Skipped) -> Iterator[Record]:
    instructions: set[str] = set()
    for raw in assistants.conversations(bundle, "mapping"):
        if not mapping(raw.get("mapping")):
            skipped["entries with no messages (no mapping)"] += 1
        elif raw.get("is_do_not_remember"):
            skipped["conversations marked not to be remembered"] += 1
        else:
            yield from _conversation(raw, instructions, skipped)


def _conversation(raw: dict[str, Any], known: set[str], skipped: Skipped) -> Iterator[Record]:
    title, at = string(raw.get("title")), moment(raw.get("create_time"))
    nodes = {key: node for key, node in raw["mapping"].items() if isinstance(node, dict)}
    id = string(raw.get("conversation_id") or raw.get("id"))
    link = f"https://chatgpt.com/c/{id}" if re.fullmatch(r"[0-9a-f-]{36}", id) else ""
    id = id or assistants.identity(title, raw.get("create_time"), min(nodes, default=""))
    path = _current_branch(nodes, string(raw.get("current_node")))
    skipped[history.ABANDONED] += sum(
        bool(nodes[key].get("message")) for key in nodes.keys() - path
    )
    said, saved = [], []
    for key in path:
        if not (message := mapping(nodes[key].get("message"))):
            continue
        at = moment(message.get("create_time")) or at
        content, role = _content(message), _role(message)
        if content.get("content_type") == "user_editable_context":
            yield from _instructions(message, at, known)
        elif role == Role.ASSISTANT and message.get("recipient") == "bio":
            saved.append(_text(content) or string(content.get("text")))
        elif not _is_visible(message, content, role):
            skipped[history.MACHINERY] += 1
        elif text := _text(content):
            author = "ChatGPT" if role == Role.ASSISTANT else ""
            said.append(Said(f"{id}:{key}", text, at, author, "", role, link))
        else:
            skipped[history.NO_TEXT] += 1
    if any(saved):
        yield Note("ChatGPT's saved memories", "\n\n".join(filter(None, saved)), at)
    yield Conversation(id, title, said)


def _current_branch(nodes: dict[str, dict[str, Any]], current: str) -> list[str]:
    parents = {key: string(node.get("parent")) for key, node in nodes.items()}
    for key, node in nodes.items():  # Some tools keep only the links that point down.
        for child in sequence(node.get("children")):
            if parents.get(string(child)) == "":
                parents[string(child)] = key

    def time(key: str) -> float:
        at = moment(mapping(nodes[key].get("message")).get("create_time"))
        return at.timestamp() if at else 0

    if not any(parent in nodes for parent in parents.values()):
        return sorted(nodes, key=time)
    if current in nodes:
        return history.branch(parents, current)
    inner = set(parents.values())
    leaves = [key for key in reversed(nodes) if key not in inner] or list(nodes)
    leaves = [key for key in leaves if parents[key] in nodes] or leaves
    return history.branch(parents, max(leaves, key=time))


def _role(message: dict[str, Any]) -> str:
    author = message.get("author")
    return label(mapping(author).get("role") or author or message.get("role"))


def _content(message: dict[str, Any]) -> dict[str, Any]:
    content = message.get("content")
    return content if isinstance(content, dict) else {"parts": [content]}


def _is_visible(message: dict[str, Any], content: dict[str, Any], role: str) -> bool:
    metadata = mapping(message.get("metadata"))
    return (
        role in {Role.USER, Role.ASSISTANT}
        and label(content.get("content_type")) in SPOKEN
        and label(message.get("recipient")) in {"all", ""}
        and message.get("channel") != "analysis"
        and not metadata.get("is_visually_hidden_from_conversation")
        and not metadata.get("is_user_system_message")
    )


def _text(content: dict[str, Any]) -> str:
    parts = sequence(content.get("parts")) or [content.get("text")]
    # A part that is an object has text when it is the transcript of speech.
    pieces = (part.get("text") if isinstance(part, dict) else part for part in parts)
    text = "\n".join([piece for piece in pieces if isinstance(piece, str) and piece])
    if not text.isascii():
        text = _WIDGET.sub(_shown, text)
    return text if text.strip() else ""


def _shown(widget: re.Match[str]) -> str:
    entity = _ENTITY.match(widget[1] or "")
    return entity[1] if entity else ""


def _instructions(message: dict[str, Any], at: datetime | None, known: set[str]) -> Iterator[Note]:
    """The metadata has the person's own words; the content wraps them in a prompt."""
    own = mapping(mapping(message.get("metadata")).get("user_context_message_data"))
    content = _content(message)
    fields = (
        own.get("about_user_message") or content.get("user_profile"),
        own.get("about_model_message") or content.get("user_instructions"),
    )
    text = "\n\n".join(filter(None, map(string, fields))).strip()
    if text and text not in known:
        known.add(text)
        yield Note("ChatGPT custom instructions", text, at)
