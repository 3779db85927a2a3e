"""Standard Markdown as Slack's mrkdwn.

Every `<` is escaped except those that open a web or mail link, so no text can ping anyone.
"""

import re
from collections.abc import Iterable

from markdown_it import MarkdownIt
from markdown_it.common.utils import unescapeAll
from markdown_it.rules_inline import StateInline
from markdown_it.tree import SyntaxTreeNode as Node

from bot.platforms.splitting import split
from bot.platforms.tables import align, get_address, render_bare

# `chat.update` refuses more than 4,000. Counting bytes is safe however Slack counts.
LIMIT = 3900

# Slack has no backslash escape, but a marker that touches a soft hyphen starts no style.
_INERT = "\u00ad"
_GAP = "\u200b"
_STYLED = re.compile(r"(?<![^\W_])([*_~])(?=\S.*?\1)|(`)")
_BROADCAST = re.compile(r"(?<!\w)@(?=(?:here|channel|everyone)\b)", re.IGNORECASE)
_URL = re.compile(r"(https?://[^\s<>|`]*[^\s<>|`.,;:!?'\")\]*])")
_LINKABLE = re.compile(r"(?:https?://|mailto:)[^\s<>|]+", re.IGNORECASE)
_MARKERS = {"strong": "*", "em": "_", "s": "~"}
_URL_TAIL = re.compile(r"://(?:\\[^\s\w]|\\_|[^\s<>|`*()\[\]\\])*(?<![^\\][_~])")


def _keep_url_whole(state: StateInline, silent: bool) -> bool:
    """Take a URL as text, or the underscores in ".../__init__.py" would be read as emphasis."""
    tail = _URL_TAIL.match(state.src, state.pos, state.posMax)
    if silent or not tail or not state.pending.endswith(("http", "https")):
        return False
    state.pending += unescapeAll(tail[0])
    state.pos = tail.end()
    return True


# Reference definitions are off because a line that looked like one would vanish.
_parser = MarkdownIt("js-default").disable("reference")
_parser.inline.ruler.after("text", "url", _keep_url_whole)


def convert(markdown: str) -> str:
    return _render_blocks(Node(_parser.parse(markdown)).children)


def split_messages(markdown: str) -> list[str]:
    """Return the text as mrkdwn, in pieces that each fit one message."""
    pieces = split(markdown, LIMIT, measure=lambda piece: len(convert(piece).encode()))
    return [text for text in map(convert, pieces) if text.strip()]


def _render_blocks(nodes: Iterable[Node], between: str = "\n\n") -> str:
    return between.join(filter(None, map(_render_block, nodes)))


def _render_block(node: Node) -> str:
    match node.type:
        case "heading":
            title = _render_inline(node.children, "*")
            return f"*{title}*" if title else ""
        case "fence" | "code_block":
            return _render_code(node.content)
        case "blockquote":
            return "\n".join(f"> {line}" for line in _render_blocks(node.children).split("\n"))
        case "bullet_list" | "ordered_list":
            return _render_list(node)
        case "table":
            return _render_code("\n".join(align(node)))
        case "hr":
            return "———"
        case _:
            return _render_inline(node.children)


def _render_list(node: Node) -> str:
    lines = []
    for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
        marker = f"{number}." if node.type == "ordered_list" else "•"
        parts = [_render_nested(child) for child in item.children]
        lines.append(f"{marker} " + "\n".join(parts))
    return "\n".join(lines)


def _render_nested(node: Node) -> str:
    text = _render_block(node)
    if node.type.endswith("_list") and "```" not in text:  # Indenting code would change it.
        return "\n".join(f"    {line}" for line in text.split("\n"))
    return text


def _render_code(code: str) -> str:
    code = re.sub(r"`(?=``)", f"`{_GAP}", escape(code.removesuffix("\n")))
    return f"```\n{code}\n```"


def _render_inline(nodes: Iterable[Node], active: str = "") -> str:
    """Render spans. `active` holds the open markers, as Slack can't nest a style in itself."""
    return "".join(_render_span(node, active) for node in nodes)


def _render_span(node: Node, active: str) -> str:
    match node.type:
        case "text":
            return _render_text(node.content)
        case "softbreak" | "hardbreak":
            return "\n"
        case "code_inline":
            return (
                _render_text(node.content) if "`" in node.content else f"`{escape(node.content)}`"
            )
        case "link" | "image":
            return _render_link(get_address(node), "".join(map(render_bare, node.children)))
        case kind if kind in _MARKERS and (marker := _MARKERS[kind]) not in active:
            lines = _render_inline(node.children, active + marker).split("\n")
            return "\n".join(f"{marker}{line}{marker}" if line else "" for line in lines)
        case _:
            return _render_inline(node.children, active)


def _render_link(address: str, label: str) -> str:
    if not _LINKABLE.fullmatch(address):  # "[x](!channel)" would become a ping.
        return _render_text(f"{label} ({address})" if address and address != label else label)
    if label in {"", address}:
        return f"<{escape(address)}>"
    return f"<{escape(address)}|{_defuse_broadcasts(escape(label))}>"


def _render_text(text: str) -> str:
    parts = _URL.split(text)
    parts[1::2] = [f"<{escape(address)}>" for address in parts[1::2]]
    parts[::2] = [
        _STYLED.sub(rf"{_INERT}\g<0>{_INERT}", _defuse_broadcasts(escape(words)))
        for words in parts[::2]
    ]
    return "".join(parts)


def _defuse_broadcasts(text: str) -> str:
    return _BROADCAST.sub(f"@{_GAP}", text)


def escape(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
