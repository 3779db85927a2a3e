import re

import pytest

from bot.events import Reply
from bot.platforms.discord.pages import split_reply

LONG = "moves the sessions to DynamoDB before the freeze in January"


def show(text):
    return "\n".join(split_reply(Reply(text)))


def test_a_narrow_table_is_lined_up_and_the_rest_is_left_alone():
    table = "| Who | Owns |\n|:--|--:|\n| **Kate** | `auth` |\n| 田中 | a \\| b |\n| Zoë |"
    lined_up = "Who   Owns\n----  -----\nKate  auth\n田中  a | b\nZoë"
    assert show(f"*So*:\n\n{table}\n\nDone.") == f"*So*:\n\n```\n{lined_up}\n```\n\nDone."


@pytest.mark.parametrize(
    ("table", "shown"),
    [
        (f"Who | Task | Due\n-|-|-\nPriya | {LONG} | ", f"**Who: Priya**\n- Task: {LONG}"),
        ("|A|B|\n|-|-|\n|x|[y](https://a.example)|", "**A: x**\n- B: [y](https://a.example)"),
        ("||B|\n|-|-|\n|x|y<br>z|", "**x**\n- B: y; z"),
        ("|A|B|\n|-|-|\n|x|y|extra|", "**A: x**\n- B: y\n- extra"),
        ("> |A|B|\n> |-|-|\n> |x|y|", "> **A: x**\n> - B: y"),
        ("1. |A|B|\n   |-|-|\n   |x|y|", "1. **A: x**\n   - B: y"),
    ],
)
def test_a_table_that_a_code_block_would_spoil_is_listed_by_row(table, shown):
    assert show(table) == shown


@pytest.mark.parametrize(
    "text", ["```\n|a|b|\n|-|-|\n```", "ls | wc -l\ncat a |-", "||spoiler||\n---", "a \\| b\n-\\|-"]
)
def test_what_is_no_table_is_unchanged(text):
    assert show(text) == text


def test_a_long_table_keeps_every_row_inside_a_code_block():
    pages = split_reply(Reply("|N|Name|\n|-|-|\n" + "".join(f"|{n}|row|\n" for n in range(400))))
    assert len(pages) > 1
    assert all(len(page) <= 2000 and page.count("```") == 2 for page in pages)
    assert re.findall(r"(\d+) +row", "".join(pages)) == [*map(str, range(400))]


def test_a_table_of_absurd_size_is_left_as_it_is():
    text = "|h" * 200 + "\n" + "|-" * 200 + "\nx" * 200
    assert show(text) == text
