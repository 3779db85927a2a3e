"""Block Kit, for messages with buttons and for the Home tab."""

from collections.abc import Sequence

from bot.events import Button
from bot.platforms.slack.api import Json

SECTION_CHARS = 3000
ACTION = "command"


def build_message(text: str, buttons: Sequence[Button]) -> list[Json] | None:
    """Return the blocks, or None without buttons, as text alone needs none."""
    return [*build_sections(text), build_actions(buttons)] if buttons else None


def build_sections(text: str) -> list[Json]:
    pieces = []
    while len(text) > SECTION_CHARS:
        breaks = (text.rfind(mark, 1, SECTION_CHARS) for mark in ("\n", " "))
        cut = next((at for at in breaks if at > 0), SECTION_CHARS)
        pieces.append(text[:cut])
        text = text[cut:]
    # Unless it is verbatim, Slack makes links and mentions of what looks like one.
    return [
        {"type": "section", "text": {"type": "mrkdwn", "text": piece, "verbatim": True}}
        for piece in [*pieces, text]
        if piece.strip()
    ]


def build_actions(buttons: Sequence[Button]) -> Json:
    elements = [
        {
            "type": "button",
            "text": {"type": "plain_text", "text": button.label},
            "action_id": f"{ACTION}-{number}",
            "value": button.command,
            **({"style": "danger"} if button.danger else {}),
        }
        for number, button in enumerate(buttons)
    ]
    return {"type": "actions", "elements": elements}


def build_header(title: str) -> Json:
    return {"type": "header", "text": {"type": "plain_text", "text": title}}
