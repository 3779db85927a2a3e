"""The inbox, and uploads that are imported in the background."""

import pytest

from bot.actions import inbox
from bot.actions.imports import run, uploads
from bot.core import services
from bot.jobs import runner
from memory.documents import inbox as folders
from memory.upkeep import erasure
from tests.support import exports, papers
from tests.support.talking import Talker, on_disk


@pytest.fixture
def folder(me, tmp_path, monkeypatch):
    monkeypatch.setenv("ROSEMARY_INBOX", str(tmp_path / "inbox"))
    monkeypatch.setattr(folders, "SETTLE_SECONDS", 0)
    (tmp_path / "inbox/me/deep").mkdir(parents=True)
    return tmp_path / "inbox/me"


@pytest.fixture
def texts(stored):
    def after_upkeep():
        runner.run_all()
        return sorted(item.text for item in stored("document"))

    return after_upkeep


def states(me):
    return {document.name: document.state for document in inbox.list_statuses(me)}


def test_only_finished_regular_files_are_read_and_each_has_a_status(
    me, folder, tmp_path, texts, monkeypatch
):
    (tmp_path / "outside.txt").write_text("not for memory")
    (folder / "link.txt").symlink_to(tmp_path / "outside.txt")
    (folder / "linked").symlink_to(tmp_path)
    for name in (".a.txt.swp", "~$a.docx", "a.txt~", "a.pdf.crdownload", "#a#"):
        (folder / name).write_text("temporary")
    for name in ("a.txt", "deep/copy.txt"):
        (folder / name).write_text("The kiln is blue")

    with monkeypatch.context() as slow:
        slow.setattr(folders, "SETTLE_SECONDS", 600)
        inbox.read(me.space, 5, wait=False)
        assert set(states(me).values()) == {"waiting"}
    assert texts() == ["The kiln is blue"]
    assert states(me) == {
        "a.txt": "ready",
        "deep/copy.txt": "ready",
        "link.txt": "failed",
        "linked": "failed",
    }


def test_a_changed_file_replaces_its_old_version_and_may_change_back(folder, texts):
    for text in ("The kiln is blue", "The kiln is red", "The kiln is blue"):
        (folder / "a.txt").write_text(text)
        assert texts() == [text]
    (folder / "a.txt").unlink()
    assert texts() == ["The kiln is blue"]


def test_forgetting_leaves_the_original_names_it_and_never_reads_it_again(
    home, me, folder, texts, found
):
    (folder / "a.txt").write_text("The kiln is blue")
    texts()
    reply = Talker.local("me").command(f"forget {found('kiln')[0].id}")
    assert str(folder / "a.txt") in reply.notes[0]
    assert (folder / "a.txt").read_text() == "The kiln is blue"

    (folder / "copy.txt").write_text("The kiln is blue")
    (folder / "a.txt").write_text("The kiln is blue, and hot")
    assert texts() == []
    assert states(me) == {"a.txt": "forgotten", "copy.txt": "forgotten"}
    assert not on_disk(home, "kiln")


def test_erasing_a_space_is_not_undone_by_its_inbox(me, folder, texts):
    (folder / "a.txt").write_text("The kiln is blue")
    assert texts()
    erasure.erase_space(services.get_catalog(), me.space)
    assert texts() == []


def test_a_model_that_cannot_see_is_asked_once_and_one_that_is_down_again(
    me, folder, texts, model_server, monkeypatch
):
    (folder / "a.png").write_bytes(papers.PNG)
    model_server.fail(400)
    assert texts() == texts() == []
    assert len(model_server.requests) == 1
    assert "would not read the image" in inbox.list_statuses(me)[0].note

    monkeypatch.setenv("ROSEMARY_VISION_MODEL", "eyes")
    model_server.fail(503)
    assert (texts(), texts()) == ([], ["OK."])


def test_an_upload_is_imported_in_slices_and_our_copy_is_removed(home, me, stored, monkeypatch):
    monkeypatch.setattr(run, "PROGRESS_SECONDS", 0)
    monkeypatch.setattr(uploads, "LONGEST_SLICE_SECONDS", 0)  # Or a slow start earns a long slice.
    chats = [exports.chatgpt(f"c{n}", f"question {n}") for n in range(30)]
    good, bad = (
        uploads.submit(me, "download", uploads.stage(me, "", 0, [content], uploads.MAX_BYTES))
        for content in (exports.zipped({"conversations.json": chats}), papers.PNG)
    )
    slices = 1
    while not uploads.import_waiting(me.space, 0):
        slices += 1

    assert slices > 1
    assert len(stored()) == run.get(me, good.id).report["new"] == 30
    assert "not an export" in run.get(me, bad.id).error
    assert not list((home / "uploads").iterdir())


def test_a_file_that_is_renamed_and_then_changed_leaves_no_old_version(folder, texts):
    (folder / "a.txt").write_text("The kiln is blue")
    texts()
    (folder / "a.txt").rename(folder / "b.txt")
    texts()
    (folder / "b.txt").write_text("The kiln is red")
    assert texts() == ["The kiln is red"]


def test_a_forgotten_passage_stays_out_when_an_edit_adds_to_it(home, folder, texts, found):
    notes = "# Kiln\nIt is blue.\n\n# Health\nThe biopsy is on Monday. Nobody is to know."
    (folder / "a.md").write_text(notes)
    texts()
    Talker.local("me").command(f"forget {found('biopsy')[0].id}")
    (folder / "a.md").write_text(f"{notes} I walk daily.")
    assert [text.split() for text in texts()] == [
        ["#", "Health", "I", "walk", "daily."],
        ["#", "Kiln", "It", "is", "blue."],
    ]
    assert not on_disk(home, "biopsy")


def test_a_version_that_cannot_be_read_leaves_the_last_good_one(me, folder, texts, found):
    def save(data):
        (folder / "a.pdf").write_bytes(data)
        return texts()

    save(papers.pdf("The kiln is blue"))
    assert save(b"") == save(b"%PDF-1.4 cut") == ["The kiln is blue"]
    assert inbox.list_statuses(me)[0].note.endswith("earlier version is kept.")
    assert save(papers.pdf("The kiln is red")) == save(b"") == ["The kiln is red"]
    Talker.local("me").command(f"forget {found('kiln')[0].id}")
    assert save(papers.pdf("The kiln is red, and hot")) == []
