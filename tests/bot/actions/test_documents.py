"""Reading files of each kind."""

import pytest

from bot.actions import documents, forgetting
from bot.jobs import runner
from memory.documents import extraction
from tests.support import papers
from tests.support.exports import encoded
from tests.support.talking import Talker, on_disk

TEXTS = {
    "a.txt": ("A café by the kiln", [("a.txt", "A café by the kiln")]),
    "a.md": (
        "# Trip\n## Food\nA café\n```\n# no heading\n```\n## Sleep\nTent",
        [
            ("a.md, Food", "# Trip\n## Food\nA café\n```\n# no heading\n```"),
            ("a.md, Sleep", "## Sleep\nTent"),
        ],
    ),
    "a.CSV": (
        'Spring list\nplace;note\n\ncafé;"dear; good"',
        [("a.CSV, rows 1-4", "Spring list\nplace; note\nplace: café; note: dear; good")],
    ),
    "a.json": ('{"place": "caf\\u00e9"}', [("a.json, line 1", '{"place": "café"}')]),
    "a.yaml": ("# note\nplace: café", [("a.yaml, lines 1-2", "# note\nplace: café")]),
    "a.xml": ("<place>café</place>", [("a.xml, line 1", "<place>café</place>")]),
    "a.html": (
        "<script>x()</script><h2>Food</h2><p>A <b>caf&eacute;</b>\n here<!-- unseen --></p>",
        [("a.html, Food", "## Food\n\nA café here")],
    ),
}


@pytest.fixture
def parts(stored):
    return lambda: [(item.author, item.text) for item in stored("document")]


@pytest.mark.parametrize("name", TEXTS)
def test_text_is_split_at_its_structure_however_it_was_saved(name, me, parts):
    text, expected = TEXTS[name]
    for way in [(), *((e, "\r\n") for e in ("utf-8-sig", "utf-16", "utf-16-le", "cp1252"))]:
        document = documents.add_file(me, name, encoded(text, *way)).document
        assert parts() == expected, way
        documents.forget(me, document)


def test_a_pdf_is_cited_by_page_and_says_which_pages_had_no_text(me, parts):
    result = documents.add_file(me, "lease.pdf", papers.pdf("Rent is due", "", "No ferrets"))
    assert parts() == [("lease.pdf, page 1", "Rent is due"), ("lease.pdf, page 3", "No ferrets")]
    assert documents.describe_result(result) == "lease.pdf is saved. Pages with no text: 2."
    assert Talker.local("me").say("Are ferrets allowed?").sources[0].author == "lease.pdf, page 3"


@pytest.mark.parametrize(
    ("old", "new", "note"),
    [
        (b"/Type /Page\n", b"/Type /Pagx\n", "The PDF is damaged: 1 of its 2 pages were found."),
        (b"Rent", b"Tent", "Damaged pages, which may lack text: 1."),
        (b"Rent", b"Rent", ""),
    ],
)
def test_a_pdf_that_is_damaged_inside_says_so_and_keeps_the_rest(old, new, note, me, found):
    data = papers.pdf("Rent is due", "No ferrets", compressed=True).replace(old, new, 1)
    assert documents.add_file(me, "lease.pdf", data).document.note == note
    assert found("ferrets")


@pytest.mark.parametrize(
    ("text", "encoding", "guess"),
    [
        ("会議は来週の月曜日、東京の本社で行います。", "shift_jis", "CP932"),
        ("会议定于下周一在北京总部举行。", "gbk", "GB18030"),
        ("회의는 다음 주 월요일 서울 본사에서 열립니다.", "euc_kr", "CP949"),
        ("Zoë’s “naïve” résumé, from Tromsø", "cp1252", "Windows-1252"),
    ],
)
def test_text_in_an_older_encoding_is_read_and_the_guess_is_named(text, encoding, guess, me, parts):
    result = documents.add_file(me, "a.txt", text.encode(encoding))
    assert parts() == [("a.txt", text)]
    assert f"read as {guess}:" in documents.describe_result(result)


def test_a_stray_byte_does_not_make_utf8_another_encoding(me, parts):
    documents.add_file(me, "a.txt", "東京の本社 caf".encode() + b"\xe9")
    assert parts() == [("a.txt", "東京の本社 café")]


def test_a_word_document_keeps_its_headings_tables_and_footers(me, parts):
    documents.add_file(me, "a.docx", papers.docx("Rent", "It is due", ["May", "900"], "R&amp;D"))
    assert parts() == [("a.docx", "R&D"), ("a.docx, Rent", "# Rent\n\nIt is due\n\nMay | 900")]


def test_a_long_document_is_kept_whole_once_and_without_its_secrets(home, me, found, parts):
    lines = [f"line{n} of the log" for n in range(4000)] + ["password: hunter2x"]
    assert documents.add_file(me, "a.log", "\n".join(lines).encode()).new
    assert not documents.add_file(me, "copy.log", "\n".join(lines).encode()).new
    assert "\n".join(text for _, text in parts()).split("\n")[:-1] == lines[:-1]
    assert found("line3999")[0].author.endswith("-4001")
    assert not on_disk(home, "hunter2x")


UNREADABLE = {
    "PDF has no text": ("scan.pdf", papers.pdf("")),
    "locked with a password": ("a.pdf", papers.pdf("words", password="x")),
    "PDF is damaged": ("a.pdf", papers.pdf("words")[:200]),
    "Word document is damaged": ("a.docx", b"PK\x03\x04 and no more"),
    "kind of file can't be read": ("a.exe", bytes(range(256))),
    "No model is set that can read images": ("a.png", papers.PNG),
    "No model is set that can transcribe": ("a.mp3", b"ID3"),
    "It is empty": ("a.txt", b""),
    "over 100 characters": ("a.txt", b"word " * 30),
}


@pytest.mark.parametrize("cause", UNREADABLE)
def test_a_file_that_cannot_be_read_is_listed_with_the_cause(cause, me, parts, monkeypatch):
    monkeypatch.setattr(extraction, "MAX_CHARS", 100)
    documents.add_file(me, *UNREADABLE[cause])
    (document,) = documents.list_documents([me.space])
    assert (document.state, parts()) == ("failed", [])
    assert cause in document.note


def test_pictures_and_recordings_go_through_the_model(me, model_server, parts, monkeypatch):
    monkeypatch.setenv("ROSEMARY_VISION_MODEL", "eyes")
    assert "would not transcribe" in documents.add_file(me, "a.mp4", b"film").document.note
    model_server.reply, model_server.transcript = "A red kiln", "Call the potter"
    documents.add_file(me, "photo", papers.PNG)
    documents.add_file(me, "a.mp4", b"film")

    assert sorted(parts()) == [("a.mp4", "Call the potter"), ("photo", "A red kiln")]
    _, looked, heard = model_server.requests
    assert looked["model"] == "eyes"
    assert looked["messages"][0]["content"][1]["image_url"]["url"].startswith("data:image/png;")
    assert heard == {"model": b"whisper-1", "file": b"film"}


def test_a_forgotten_document_leaves_no_name_but_can_be_given_again(home, me, found):
    documents.add_text(me, "The kiln is blue", "pottery")
    forgetting.remove(found("kiln"))
    runner.run_all()
    assert not on_disk(home, "kiln") + on_disk(home, "pottery")
    assert documents.add_text(me, "The kiln is blue").new
    assert found("kiln")


def test_a_document_is_described_by_extraction_and_then_by_the_model(home, me, found, request):
    text = "# Kiln\nThe kiln is fired by Ottilie Bramblewood.\n# Glaze\nThe glaze is celadon."
    document = documents.add_text(me, text, "pottery").document
    assert documents.read_contents(document)[1].entities == ["Ottilie Bramblewood"]

    summary = "Ottilie fires the kiln, with celadon glaze."
    answer = {
        "summary": summary,
        "entities": ["Ottilie", "Invented"],
        "topics": ["Pots"],
        "importance": 4,
    }
    model = request.getfixturevalue("model_server")
    model.reply = answer
    runner.run_all()
    runner.run_all()
    assert vars(documents.read_contents(document)[1]) == answer | {
        "entities": ["Ottilie"],
        "topics": ["pots"],
    }
    assert len(model.requests) == 1

    forgetting.remove([documents.read_contents(document)[0][1]])
    assert not on_disk(home / "memory", "celadon")
    assert [item.author for item in found("kiln")] == ["pottery, Kiln"]
