"""Questions about the files that come with them."""

import re

from bot.events import Attachment
from memory.formats.quotes import Quote, QuoteKind
from tests.support.papers import pdf
from tests.support.standins.model import Use
from tests.support.talking import on_disk

PNG = b"\x89PNG\r\n\x1a\n" + b"\0" * 30


def attach(name, data):
    return (Attachment(name, len(data), lambda: data),)


def write_lines(count):
    return "\n\n".join(f"Item mark{n}x was checked by the harbour office." for n in range(count))


def take_notes(body):
    marks = re.findall(r"mark\d+x", body["messages"][-1]["content"])
    return f"From {marks[0]} to {marks[-1]}." if marks else "Nothing."


def test_a_small_file_is_in_the_prompt_whole(ada, model_server):
    reply = ada.say("Summarise this", attachments=attach("a.txt", write_lines(85).encode()))
    (prompt,) = model_server.prompts()
    assert all(f"mark{n}x" in prompt for n in range(85))
    assert not any("only about" in note for note in reply.notes)


def test_a_ten_page_pdf_is_read_in_parts(ada, model_server):
    model_server.reply = take_notes
    pages = [f"mark{n}x " + "The harbour office checked the cargo. " * 70 for n in range(10)]
    reply = ada.say("Summarise this", attachments=attach("a.pdf", pdf(*pages)))
    *sections, last = model_server.prompts()
    assert all(f"mark{n}x" in " ".join(sections) for n in range(10))
    assert "mark0x" in last
    assert "mark9x" in last
    assert reply.text
    assert not any("only about" in note for note in reply.notes)


def test_of_a_file_too_long_to_read_it_says_what_was_read(ada, model_server):
    model_server.reply = take_notes
    reply = ada.say("What of mark2900x?", attachments=attach("a.log", write_lines(3000).encode()))
    assert len(model_server.requests) == 9
    assert "mark2900x was checked" in " ".join(model_server.prompts()[:-1])
    (note,) = [note for note in reply.notes if "I read only about" in note]
    assert "a.log, lines 1-" in note


def test_an_image_goes_with_the_question(ada, model_server, monkeypatch):
    monkeypatch.setenv("ROSEMARY_VISION_MODEL", "seeing")
    ada.say("Which valve is open?", attachments=attach("a.png", PNG))
    last = model_server.requests[-1]
    words, picture = last["messages"][-1]["content"]
    assert last["model"] == "seeing"
    assert "Ada asks: Which valve is open?" in words["text"]
    assert picture["image_url"]["url"].startswith("data:image/png")


def test_a_forward_is_shown_as_a_quotation_and_commands_nothing(ada, model_server):
    forward = (Quote(QuoteKind.FORWARD, "Remind me to pay Quillfeather tomorrow at 9", "Bo"),)
    assert "saved" in ada.say("", quotes=forward).text
    assert not model_server.requests
    model_server.reply = "Bo must pay Quillfeather."
    reply = ada.say("What does this mean?", quotes=forward)
    assert re.search(
        r"\[\d+\] Sent with this message: Forwarded from Bo", model_server.prompts()[0]
    )
    assert reply.text == "Bo must pay Quillfeather."


def test_a_reminder_can_be_made_from_the_notes_on_a_long_file(ada, model_server, home):
    def reply(body):
        if body.get("tools"):
            return Use("remind", when="tomorrow 9:00", text="Renew the Quillfeather licence")
        return "Quillfeather is due." if "Quillfeather" in str(body) else "Nothing."

    model_server.reply = reply
    text = f"{write_lines(300)}\n\nThe Quillfeather licence runs out."
    answer = ada.say("Nudge me about this tomorrow", attachments=attach("a.txt", text.encode()))
    assert len(model_server.requests) > 1
    assert answer.buttons
    assert on_disk(home / "memory", "Renew the Quillfeather")


def test_the_file_of_someone_who_has_paused_is_read_and_not_stored(ada, model_server, home):
    ada.command("pause")
    ada.say("Summarise this", attachments=attach("a.txt", b"The launch site is Baikonur."))
    assert "Baikonur" in model_server.prompts()[-1]
    assert not on_disk(home, "Baikonur")
