"""What a Slack message holds besides its text."""

import random

import pytest

from memory.formats import slack_quotes, slack_text
from memory.formats.quotes import compose

BOT = {"bot_id": "B1"}


def rich(*elements):
    return {
        "type": "rich_text",
        "elements": [{"type": "rich_text_section", "elements": [*elements]}],
    }


def words(text):
    return {"type": "text", "text": text}


def section(text, **parts):
    return {"type": "section", "text": {"type": "mrkdwn", "text": text}, **parts}


def read(message):
    text, _ = compose(slack_quotes.extract_text(message), slack_quotes.extract_quotes(message))
    return slack_text.convert_to_plain(text)


TABLE = {
    "type": "table",
    "rows": [
        [{"type": "raw_text", "text": "Desk"}, rich(words("Ext"), words("ension"))],
        [None, {"type": "raw_number", "value": 212}],
    ],
}
FORWARD = {"is_share": True, "is_msg_unfurl": True, "author_name": "bo", "files": [{"id": "F2"}]}
UNFURL = {"is_msg_unfurl": True, "text": "Secret", "blocks": [TABLE], "files": [{"id": "F3"}]}
ALERT = {
    "fallback": "Failed",
    "title": "Build 7",
    "title_link": "https://ci.example/7",
    "fields": [{"title": "Exit", "value": 137}],
    "footer": "CI",
}
BLOCKS = [
    {"type": "header", "text": {"type": "plain_text", "text": "Deploy <failed>"}},
    section("a &amp; b", fields=[{"type": "mrkdwn", "text": "Region: eu"}]),
    {"type": "actions", "elements": [{"type": "button", "text": words("Retry")}]},
]
CASES = {
    "a person's rich text": ({"text": "Hi", "blocks": [rich(words("Hello"))]}, "Hi"),
    "only blocks": ({"blocks": [rich(words("Hi "), {"user_id": "U1"})]}, "Hi @U1"),
    "blocks that repeat the text": (BOT | {"text": "*Up*", "blocks": [section("Up")]}, "*Up*"),
    "blocks that hold more": (
        BOT | {"text": "Alert", "blocks": BLOCKS},
        "Alert\n\nEmbedded: “Deploy <failed>\na & b\nRegion: eu”",
    ),
    "a legacy attachment": (
        {"attachments": [ALERT]},
        "Embedded: “Build 7 (https://ci.example/7)\nExit: 137\nCI”",
    ),
    "only a fallback": ({"attachments": [{"fallback": "Down"}]}, "Embedded: “Down”"),
    "a table": ({"blocks": [TABLE]}, "Table: “Desk | Extension\n | 212”"),
    "a pasted table": (
        {"text": "Desks", "attachments": [{"fallback": "[no preview]", "blocks": [TABLE]}]},
        "Desks\n\nTable: “Desk | Extension\n | 212”",
    ),
    "a forward": (
        {"text": "Keep", "attachments": [FORWARD | {"text": "Kiln", "attachments": [UNFURL]}]},
        "Keep\n\nForwarded from bo: “Kiln”",
    ),
    "a forward in blocks": (
        {"attachments": [FORWARD | {"message_blocks": [{"message": {"blocks": [section("Up")]}}]}]},
        "Forwarded from bo: “Up”",
    ),
    "a permalink's preview": ({"text": "See", "attachments": [UNFURL]}, "See"),
}


@pytest.mark.parametrize("case", CASES)
def test_a_message_is_read_whole(case):
    message, expected = CASES[case]
    assert read(message) == expected


def test_a_forwards_files_count_and_a_previews_do_not():
    message = {"files": [{"id": "F1"}], "attachments": [FORWARD, UNFURL]}
    assert [file["id"] for file in slack_quotes.list_files(message)] == ["F1", "F2"]


def test_a_field_of_the_wrong_shape_loses_nothing_else():
    chance = random.Random(1)

    def damage(value):
        if chance.random() < 0.15:
            return chance.choice([None, 7, True, "x", [], {}, [[None]], {"type": []}])
        if isinstance(value, dict):
            return {key: damage(each) for key, each in value.items()}
        return [damage(each) for each in value] if isinstance(value, list) else value

    for message, _ in [*CASES.values()] * 50:
        damaged = {key: damage(value) for key, value in message.items()}
        assert read(damaged | {"text": "Mine"}).startswith("Mine")
