"""A reply as the texts of one or more Discord messages."""

from bot.core import markup
from bot.events import Reply
from bot.platforms.discord import tables
from bot.platforms.splitting import split

LIMIT = 2000
SMALL = "-# "


def split_text(markdown: str) -> list[str]:
    return split(tables.rewrite(markdown), LIMIT, _measure)


def split_reply(reply: Reply) -> list[str]:
    pages = split_text(reply.text)
    for line in markup.format_footer(reply).splitlines():
        for piece in split(line, LIMIT - len(SMALL), _measure):
            if pages and _measure(joined := f"{pages[-1]}\n{SMALL}{piece}") <= LIMIT:
                pages[-1] = joined
            else:
                pages.append(SMALL + piece)
    return pages


def _measure(text: str) -> int:
    """Count UTF-16 units, the stricter way to count an emoji."""
    return len(text.encode("utf-16-le", "replace")) // 2
