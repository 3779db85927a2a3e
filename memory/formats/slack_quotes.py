"""What a Slack message holds besides `text`: blocks, tables, forwards and legacy attachments.

An export may have anything in any field, so what doesn't have the expected shape is passed over.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from memory.formats.quotes import Quote, QuoteKind

Json = Mapping[str, Any]

MAX_DEPTH = 8
_INLINE = {"rich_text_section", "rich_text_preformatted", "rich_text_quote"}
_CONTROLS = {"actions", "context_actions", "input"}
_BLOCK_PARTS = ("title", "text", "fields", "elements", "description")
_WORD = re.compile(r"\w+")


def is_from_bot(message: Json) -> bool:
    if message.get("bot_id") or message.get("subtype") == "bot_message":
        return True
    return message.get("user") == "USLACKBOT"


def get_bot_name(message: Json) -> str:
    match message:
        case {"username": str(name)} if name:
            return name
        case {"bot_profile": {"name": str(name)}}:
            return name
    return ""


def extract_text(message: Json) -> str:
    """Return the author's own words as markup. A few messages have them only in blocks."""
    return _get_text(message, "text") or _render_blocks(_list_objects(message, "blocks"))


def extract_quotes(message: Json) -> list[Quote]:
    """Return all that the message holds besides its author's own words, as markup."""
    quotes = _extract_tables(message)
    blocks = _list_objects(message, "blocks")
    if not is_from_bot(message):  # A person's rich text is their `text` over again.
        blocks = [block for block in blocks if block.get("type") != "rich_text"]
    shown = _render_blocks(blocks)
    if not set(_WORD.findall(shown)) <= set(_WORD.findall(extract_text(message))):
        quotes.append(Quote(QuoteKind.EMBED, shown))
    for attachment in _list_attachments(message):
        quotes += _read_attachment(attachment)
    return [quote for quote in quotes if quote.text.strip()]


def extract_all(message: Json) -> str:
    """Return the message's words and its quotes', as markup."""
    return "\n".join([extract_text(message), *(quote.text for quote in extract_quotes(message))])


def list_files(message: Json) -> list[Json]:
    """Return the message's files and those of its forwards, with the deleted ones' tombstones."""
    forwards = [each for each in _list_attachments(message) if each.get("is_share")]
    return [file for holder in (message, *forwards) for file in _list_objects(holder, "files")]


def map_forwarded_files(message: Json) -> dict[str, str]:
    """Return the account that each forwarded file came from, by the file's id."""
    return {
        _get_text(file, "id"): _get_text(forward, "author_id")
        for forward in _list_attachments(message)
        for file in _list_objects(forward, "files")
    }


def _list_attachments(message: Json) -> list[Json]:
    """Return all but the previews of linked messages, which only the audience rule may let in."""
    attachments = _list_objects(message, "attachments")
    return [each for each in attachments if each.get("is_share") or not each.get("is_msg_unfurl")]


def _read_attachment(attachment: Json) -> list[Quote]:
    author = _get_text(attachment, "author_name") or _get_text(attachment, "author_subname")
    if attachment.get("is_share"):
        account = _get_text(attachment, "author_id")
        return [Quote(QuoteKind.FORWARD, _render_forward(attachment), author, account)]
    tables = _extract_tables(attachment)
    text = _render_attachment(attachment)
    if not (text or tables):
        text = _get_text(attachment, "fallback")
    return [Quote(QuoteKind.EMBED, text, author or _get_text(attachment, "service_name")), *tables]


def _render_forward(attachment: Json) -> str:
    blocks = _list_objects(attachment, "blocks")
    for copy in _list_objects(attachment, "message_blocks"):
        if isinstance(copy.get("message"), dict):
            blocks += _list_objects(copy["message"], "blocks")
    inner = [each for each in _list_attachments(attachment) if not each.get("is_share")]
    original = {"text": attachment.get("text"), "blocks": blocks, "attachments": inner}
    return extract_all(original).strip() or _get_text(attachment, "fallback")


def _render_attachment(attachment: Json) -> str:
    title, link = _get_text(attachment, "title"), _get_text(attachment, "title_link")
    lines = [
        _get_text(attachment, "pretext"),
        f"{title} ({link})" if title and link else title,
        _get_text(attachment, "text"),
    ]
    for field in _list_objects(attachment, "fields"):
        lines.append(": ".join(filter(None, (_get_text(field, key) for key in ("title", "value")))))
    lines.append(_render_blocks(_list_objects(attachment, "blocks")))
    return _join_lines([*lines, _get_text(attachment, "footer")])


def _extract_tables(holder: Json) -> list[Quote]:
    tables = [block for block in _list_objects(holder, "blocks") if block.get("type") == "table"]
    return [Quote(QuoteKind.TABLE, "\n".join(_render_rows(table))) for table in tables]


def _render_rows(table: Json) -> Iterator[str]:
    rows = table.get("rows")
    for row in rows if isinstance(rows, list) else ():
        if isinstance(row, list):
            yield " | ".join(" ".join(_render(cell, 0).split()) for cell in row)


def _render_blocks(blocks: list[Json]) -> str:
    return _render(blocks, 0).strip()


def _render(node: object, depth: int) -> str:
    """Return a block, an element or a list of them as markup. Tables and buttons give nothing."""
    if depth > 2 * MAX_DEPTH:  # A list is a level of its own.
        return ""
    match node:
        case list():
            return _join_lines([_render(each, depth + 1) for each in node])
        case {"type": str(kind)} if kind in _CONTROLS:
            return ""
        case {"type": str(kind), "elements": list(elements)} if kind in _INLINE:
            return "".join(_render(each, depth + 2) for each in elements)
        case {"type": "mrkdwn", "text": str(text)}:
            return text
        case {"user_id": str(id)}:
            return f"<@{id}>"
        case {"channel_id": str(id)}:
            return f"<#{id}>"
        case {"type": "emoji", "name": str(name)}:
            return f":{name}:"
        case {"type": "link", "url": str(url), "text": str(text)} if text not in url:
            return _escape(f"{text} ({url})")
        case {"text": str(text)} | {"type": "link", "url": str(text)}:
            return _escape(text)
        case {"type": "raw_number", "value": int(number) | float(number)}:
            return str(number)
        case dict():
            return _join_lines([_render(node.get(part), depth + 1) for part in _BLOCK_PARTS])
    return ""


def _escape(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;")


def _join_lines(lines: list[str]) -> str:
    return "\n".join(line for line in lines if line.strip())


def _get_text(holder: Json, key: str) -> str:
    value = holder.get(key)
    return str(value) if type(value) in {str, int, float} else ""


def _list_objects(holder: Json, key: str) -> list[Json]:
    value = holder.get(key)
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []
