"""Web pages, e-mail, calendars, notebooks and subtitles."""

import json
import struct
from email.message import EmailMessage

import pytest

from tests.support import papers
from tests.support.papers import read, read_text


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ("<s>40</s><b>45</b>", "~~40~~ 45"),
        ('<span style="text-decoration:line-through">40</span>45', "~~40~~ 45"),
        ("10<sup>3</sup> on the 1<sup>st</sup>, H<sub>2</sub>O", "10^3 on the 1st, H2O"),
        ("<span>Size</span><span>12</span><span>14</span>", "Size 12 14"),
        ("<b>40</b><i>45</i> <x-tag>new</x-tag><x-tag>sale</x-tag>", "40 45 new sale"),
        ("<a>Home</a><a>about</a><button>Go</button>", "Home about Go"),
        (
            'un<b>believ</b>able <span class="c1">20</span><span class="c2">26</span>',
            "unbelievable 2026",
        ),
        ("<b>Rent</b>950, <b>Name:</b>Ida, <b>B</b>12", "Rent 950, Name: Ida, B12"),
        ('In 2020<a epub:type="noteref">3</a>', "In 2020^3"),
        ('<span class="drop">O</span>nce', "Once"),
        ("<ol start=3><li><p>Oak</p><li>Ash<ul><li>Red</ul></ol>", "3. Oak\n\n4. Ash\n  - Red"),
        ('<label>Plot</label><input value="B-17"><input type=password value=x>', "Plot B-17"),
        ("<math><mfrac><mn>1</mn><mn>2</mn></mfrac></math>", "1/2"),
        (
            "<table><tr><th>Day<th>Who<th>Hours"
            "<tr><td rowspan=2>Mon<td>Ida<td>2<tr><td><td>3</table>",
            "Day | Who | Hours\n--- | --- | ---\nMon | Ida | 2\nMon |  | 3",
        ),
        ("<table><tr><td><h1>News</h1><p>Owls</p><td>Menu</table>", "# News\n\nOwls\n\nMenu"),
    ],
)
def test_a_page_keeps_words_apart_and_whole(page, text):
    assert read_text("a.html", page) == text


def test_an_email_is_decoded_with_its_attachments_and_names_those_it_cannot_read():
    message, inner = EmailMessage(), EmailMessage()
    message["Subject"], inner["Subject"] = "Grüße", "Earlier"
    message.set_content("See HTML")
    message.add_alternative("<p>Der Schlüssel liegt hier</p>", "html", "latin-1", "base64")
    inner.set_content("Łódź", cte="quoted-printable")
    message.add_attachment(papers.pdf("Plot B"), "application", "pdf", filename="permit.pdf")
    message.add_attachment(inner)
    message.add_attachment(papers.PNG, "image", "png", filename="map.png")

    parts, note = read("no extension", message.as_bytes())
    assert parts == [
        (
            "",
            "Subject: Grüße\nAttachments: permit.pdf, attachment.eml, map.png\n\n"
            "Der Schlüssel liegt hier",
        ),
        ("attachment permit.pdf, page 1", "Plot B"),
        ("attachment attachment.eml", "Subject: Earlier\n\nŁódź"),
    ]
    assert note.startswith("Attachment map.png was not read.")


def test_a_saved_page_gives_its_words_and_not_its_styles_or_pictures():
    page = EmailMessage()
    page.set_content("<h1>Café</h1><p>Open</p>", "html", cte="quoted-printable")
    page.add_related("p { color: red }", "css")
    page.add_related(papers.PNG, "image", "png")
    assert read("a.mhtml", page.as_bytes()) == (
        [("Café", "# Café\n\nOpen")],
        "1 picture was not read.",
    )


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r", "  \n"])
def test_an_email_is_decoded_whatever_ends_its_lines(ending):
    header = f"Content-Transfer-Encoding: quoted-printable{ending}{ending.lstrip(' ')}"
    assert read_text("a.eml", f"{header}Caf=C3=A9 op={ending}en") == "Café open"


def test_a_mailbox_is_cited_by_message():
    box = "".join(f"From a@b Mon Mar  2 09:00:00 2026\nSubject: {s}\n\n>From me\n\n" for s in "AB")
    assert read("a.mbox", box).parts[1] == ("message 2", "Subject: B\n\nFrom me")


def test_an_outlook_message_is_read():
    texts = {0x0037: "Grüße", 0x1000: "The key is here", 0x0C1A: "Ida", 0x0C1F: "ida@example.com"}
    listed = b"".join(struct.pack("<HH12x", 0x1F, id) for id in texts)
    streams = {f"__substg1.0_{id:04X}001F": text.encode("utf-16-le") for id, text in texts.items()}
    data = papers.compound({"__properties_version1.0": bytes(32) + listed, **streams})
    assert read("a.msg", data) == (
        [("", "From: Ida <ida@example.com>\nSubject: Grüße\n\nThe key is here")],
        "",
    )


def test_a_calendar_is_unfolded_and_its_times_are_written_out():
    data = (
        b"BEGIN:VCALENDAR\r\nBEGIN:VEVENT\r\nSUMMARY:Caf\xc3\r\n \xa9\\, upstairs\r\n"
        b"DTSTART;TZID=Europe/Oslo:20260302T090000\r\nRRULE:FREQ=MONTHLY;BYDAY=-1MO\r\n"
        b"EXDATE:20260330T070000Z\r\nCATEGORIES:Food,Fun\r\n"
        b"ATTENDEE;CN=Ida:mailto:ida@example.com\r\nEND:VEVENT\r\n"
        b"BEGIN:VEVENT\r\nSUMMARY:Away\r\nDTEND;VALUE=DATE:20260305\r\nEND:VEVENT\r\nBEGIN:VEV"
    )
    assert read("a.ics", data) == (
        [
            (
                "Café, upstairs",
                "Event: Café, upstairs\n"
                "Starts: Monday 2 March 2026 (2026-03-02) 09:00 Europe/Oslo\n"
                "Repeats: monthly, on the last Monday\n"
                "Except on: Monday 30 March 2026 (2026-03-30) 07:00 UTC\n"
                "Invited: Ida <ida@example.com>\nCategories: Food; Fun",
            ),
            ("Away", "Event: Away\nLast day: Wednesday 4 March 2026 (2026-03-04)"),
        ],
        "It is cut short, so its end is missing.",
    )


def test_an_address_card_is_unfolded_and_loses_its_photo():
    card = "BEGIN:VCARD\nFN:Ida Thistle\n wood\nTEL;TYPE=cell:555\nPHOTO:AAAA\n AAAA\nEND:VCARD"
    assert read_text("a.vcf", card) == "Name: Ida Thistlewood\nPhone cell: 555"


def test_a_notebook_gives_its_cells_and_their_text_output():
    outputs = [{"text": ["12\n"]}, {"data": {"image/png": "AAAA", "text/plain": "<Figure>"}}]
    cells = [
        {"cell_type": "markdown", "source": ["# Count\n", "Rooks"]},
        {"cell_type": "code", "source": "print(n)", "outputs": outputs},
    ]
    assert read("a.ipynb", json.dumps({"cells": cells})) == (
        [
            ("cell 1 (Count)", "# Count\nRooks"),
            ("cell 2 (Count)", "```\nprint(n)\n```\nOutput:\n12"),
        ],
        "Cells whose pictures were not read: 2.",
    )


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "a.srt",
            "1\n00:00:01,000 --> 00:00:02,000\nIda: <i>Two</i>\nowls\n\n"
            "2\n00:01:05,000 --> 00:01:06,000\n42\n",
        ),
        (
            "a.vtt",
            "WEBVTT\n\nfirst\n00:01.000 --> 00:02.000 line:0\n<v Ida>Two owls</v>\n\nNOTE hush\n\n"
            "second\n01:05.000 --> 01:06.000\n42\n",
        ),
    ],
)
def test_subtitles_are_cited_by_time(name, text):
    assert read(name, text).parts == [("0:00:01-0:01:05", "Ida: Two owls\n42")]


def test_a_picture_written_into_text_is_left_out():
    assert read("a.md", f"![map](data:image/png;base64,{'A' * 400})") == (
        [("", "![map](data:image/png;base64,…)")],
        "1 embedded file was not read.",
    )


def test_a_page_counts_its_pictures_and_frames():
    note = read("a.html", '<p>Owls<img src="a.png"><iframe src="b.html"></iframe>').note
    assert note == "1 picture was not read. 1 frame was not read."


@pytest.mark.parametrize(("name", "opening"), [("a.srt", ""), ("a.vtt", "WEBVTT\n\n")])
def test_subtitles_keep_numbers_repeats_and_signs(name, opening):
    said = ["The code is\n1984", "No", "No", "a < b and c > d", "Room\n12"]
    cues = (f"{n}\n00:00:{n}0.000 --> 00:00:{n}2.000\n{t}\n" for n, t in enumerate(said, 1))
    text = read_text(name, opening + "\n".join(cues))
    assert text.split("\n") == [each.replace("\n", " ") for each in said]


def test_an_email_keeps_parts_with_no_name_and_their_declared_encoding():
    message = EmailMessage()
    message.set_content("See these")
    message.add_attachment("Paweł", "csv", "iso-8859-2", filename="a.csv")
    message.add_attachment(papers.pdf("Plot B"), "application", "pdf", disposition="inline")
    data = message.as_bytes()
    for name, saved in {"a.eml": data, "a.emlx": b"%d\n%b<plist/>" % (len(data), data)}.items():
        parts, note = read(name, saved)
        assert ([text for _, text in parts[1:]], note) == (["Paweł", "Plot B"], "")


def test_a_line_that_opens_with_from_does_not_start_another_message():
    body = "From here we leave at 10:30 sharp\nBye"
    box = f"From a@b Mon Mar  2 09:00:00 2026\nSubject: A\n\n{body}"
    assert read("a.mbox", box).parts == [("message 1", f"Subject: A\n\n{body}")]


def test_an_event_says_who_declined_and_never_ends_before_it_starts():
    days = "DTSTART;VALUE=DATE:20260304\nDTEND;VALUE=DATE:20260304"
    event = f"BEGIN:VEVENT\n{days}\nATTENDEE;PARTSTAT=DECLINED:mailto:jo@example.com\nEND:VEVENT"
    assert read_text("a.ics", f"BEGIN:VCALENDAR\n{event}\nEND:VCALENDAR").endswith(
        "Last day: Wednesday 4 March 2026 (2026-03-04)\nInvited: jo@example.com (declined)"
    )
