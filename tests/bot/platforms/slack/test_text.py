"""Text on its way to and from Slack."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.platforms.slack import mrkdwn
from memory.formats import slack_text


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("**bold** *slanted* ~~gone~~ `a < b`", "*bold* _slanted_ ~gone~ `a &lt; b`"),
        ("# A **big** title\ntext", "*A big title*\n\ntext"),
        ("**two\nlines**", "*two*\n*lines*"),
        ("- a\n  - b\n- c\n\n3. d\n4. e", "• a\n    • b\n• c\n\n3. d\n4. e"),
        ("> one\n> two", "> one\n> two"),
        ("```python\nif a & b:\n    *c\n```", "```\nif a &amp; b:\n    *c\n```"),
        ("```\nunclosed", "```\nunclosed\n```"),
        ("|a|bb|\n|-|-|\n|ccc|**d**|", "```\na    bb\n---  --\nccc  d\n```"),
        ("[a > b](https://x.test/?a=1&b=2|3)", "<https://x.test/?a=1&amp;b=2%7C3|a &gt; b>"),
        ("![cat](https://x.test/c.png)", "<https://x.test/c.png|cat>"),
        ("See https://x.test/_a_/b.", "See <https://x.test/_a_/b>."),
        ("_https://x.test/a_ **https://x.test**", "_<https://x.test/a>_ *<https://x.test>*"),
        (r"Open https://x.test/a\_b\-c\_", "Open <https://x.test/a_b-c_>"),
        (r"1\. snake\_case\_name \[x\] \# 2 \* 3", "1. snake_case_name [x] # 2 * 3"),
        ("[note]: kept", "[note]: kept"),
        ("<b>R&D</b>", "&lt;b&gt;R&amp;D&lt;/b&gt;"),
    ],
)
def test_markdown_becomes_mrkdwn(markdown, expected):
    assert mrkdwn.convert(markdown) == expected


def test_escaped_markers_start_no_style():
    converted = mrkdwn.convert(r"\*not bold\* and \_not slanted\_")
    assert converted.replace("\u00ad", "") == "*not bold* and _not slanted_"
    assert not re.search(r"(^| )[*_]", converted)


def test_backticks_in_code_do_not_close_it():
    assert mrkdwn.convert("~~~\n```\ninner\n````\n~~~").count("```") == 2


FRAGMENTS = [
    *("<!channel>", "<@U1>", "<!subteam^S1>", "&lt;!here&gt;", "&#60;@U1>", "[x](!here)"),
    *("[x](@U1)", "[x](<!here>)", "[<!here>](https://x.test)", "https://x.test/", "<", ">", "|"),
    *("`", "```\n", "\n", "\n\n", "- ", "> ", "**", "\\", "\n|-|\n", "# ", "a", " ", "!", "@"),
]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=12).map("".join))
def test_the_only_tags_in_any_text_are_web_links(markdown):
    assert not re.search(r"<(?!https?://|mailto:)", mrkdwn.convert(markdown))


@pytest.mark.parametrize("unit", ["R&D <x> ", "京都の話。", "word "])
def test_long_text_fits_after_conversion_and_loses_nothing(unit):
    pieces = mrkdwn.split_messages(unit * 1200)
    assert len(pieces) > 1
    assert all(len(piece.encode()) <= 4000 for piece in pieces)
    assert (
        slack_text.convert_to_plain("".join(pieces)).replace(" ", "")
        == unit.replace(" ", "") * 1200
    )


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<@U1> and <@U2|bo> and <@U3>", "@Ada and @bo and @U3"),
        ("<#C1> <#C2|random> <#C3|>", "#general #random #C3"),
        ("<!here> <!channel|channel> <!subteam^S1|@ops> <!subteam^S2>", "@here @channel @ops @S2"),
        ("<!date^1392734382^{date}|18 Feb 2014>", "18 Feb 2014"),
        ("<https://x.test/?a=1&amp;b=2> <http://x.test|x.test>", "https://x.test/?a=1&b=2 x.test"),
        (
            "<https://x.test|the plan> <mailto:a@x.test|a@x.test>",
            "the plan (https://x.test) a@x.test",
        ),
        ("&lt;@U1&gt; &amp;lt; &copy; *as typed*", "<@U1> &lt; &copy; *as typed*"),
    ],
)
def test_markup_becomes_plain_text(markup, expected):
    assert slack_text.convert_to_plain(markup, {"U1": "Ada", "C1": "general"}) == expected


@pytest.mark.parametrize("text", ["<@B> hi <@U>", " <@B|bot>: hi <@U>", "hi <@B> <@U> <@B>"])
def test_a_mention_of_the_bot_is_dropped(text):
    assert slack_text.remove_mention(text, "B") == "hi <@U>"
