"""Tables as text, since neither platform's messages draw them."""

from unicodedata import category, east_asian_width

from markdown_it.tree import SyntaxTreeNode as Node


def align(table: Node) -> list[str]:
    """Return the table's lines for a fixed-width font, with a rule under the header."""
    rows = [list(map(render_bare, row.children)) for row in table.walk() if row.type == "tr"]
    widths = [max(map(measure_width, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return ["  ".join(map(_pad, row, widths)).rstrip() for row in rows]


def measure_width(text: str) -> int:
    """Count columns: two for an ideograph or an emoji, and none for an accent."""
    if text.isascii():
        return len(text)
    spacing = (each for each in text if category(each) not in {"Mn", "Me", "Cf"})
    return sum(2 if east_asian_width(each) in {"W", "F"} else 1 for each in spacing)


def render_bare(node: Node) -> str:
    """Return the words alone, for places where no styles show."""
    if node.type in {"softbreak", "hardbreak"}:
        return " "
    if node.type in {"text", "code_inline"}:
        return node.content
    words, address = "".join(map(render_bare, node.children)), get_address(node)
    return f"{words} ({address})" if address not in {"", words} else words


def get_address(node: Node) -> str:
    return str(node.attrs.get("href") or node.attrs.get("src") or "")


def _pad(text: str, width: int) -> str:
    return text + " " * (width - measure_width(text))
