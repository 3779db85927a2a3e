"""Block Kit, for messages with buttons, the Home tab and the form for a question."""

from collections.abc import Sequence

from bot.events import Button
from bot.platforms.slack.api import Json

SECTION_CHARS = 3000
ACTION = "command"
QUESTION = "question"


def build_message(text: str, buttons: Sequence[Button]) -> list[Json] | None:
    """Return the blocks, or None without buttons, as text alone needs none."""
    return [*build_sections(text), build_actions(buttons)] if buttons else None


def build_ending(footer: Sequence[str], buttons: Sequence[Button]) -> list[Json]:
    """Return what goes under a streamed answer: its small print and its buttons."""
    small = [
        {"type": "context", "elements": [section["text"]]}
        for text in footer
        for section in build_sections(text)
    ]
    return [*small, build_actions(buttons)] if buttons else small


def build_sections(text: str) -> list[Json]:
    pieces = []
    while len(text) > SECTION_CHARS:
        breaks = (text.rfind(mark, 1, SECTION_CHARS) for mark in ("\n", " "))
        cut = next((at for at in breaks if at > 0), SECTION_CHARS)
        pieces.append(text[:cut])
        text = text[cut:]
    return [
        {"type": "section", "text": _build_text(piece), "expand": True}
        for piece in [*pieces, text]
        if piece.strip()
    ]


def build_actions(buttons: Sequence[Button]) -> Json:
    elements = [
        {
            "type": "button",
            "text": _build_label(button.label),
            "action_id": f"{ACTION}-{number}",
            "value": button.command,
            **({"style": "danger"} if button.danger else {}),
        }
        for number, button in enumerate(buttons)
    ]
    return {"type": "actions", "elements": elements}


def drop_buttons(message: Json) -> list[Json]:
    """Return the message's other blocks."""
    return [block for block in message.get("blocks") or () if block.get("type") != "actions"]


def build_header(title: str) -> Json:
    return {"type": "header", "text": _build_label(title)}


def build_question_form(callback: str, about: str, example: str) -> Json:
    """Return a modal with one optional field. Slack hands `about` back with the answer."""
    field = {
        "type": "plain_text_input",
        "action_id": QUESTION,
        "multiline": True,
        "placeholder": _build_label(example),
    }
    block = {"type": "input", "block_id": QUESTION, "optional": True, "element": field}
    return {
        "type": "modal",
        "callback_id": callback,
        "private_metadata": about,
        "title": _build_label("Ask about this"),
        "submit": _build_label("Ask"),
        "blocks": [block | {"label": _build_label("Your question. Only you see the answer.")}],
    }


def read_question(form: Json) -> str:
    return str(form["state"]["values"][QUESTION][QUESTION].get("value") or "").strip()


def _build_text(mrkdwn: str) -> Json:
    # Unless it is verbatim, Slack makes links and mentions of what looks like one.
    return {"type": "mrkdwn", "text": mrkdwn, "verbatim": True}


def _build_label(text: str) -> Json:
    return {"type": "plain_text", "text": text}
