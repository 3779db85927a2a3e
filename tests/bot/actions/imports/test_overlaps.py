"""Imports that hold the same things."""

import pytest

from bot.actions import exports as own_exports
from bot.actions.imports import run, uploads
from bot.errors import Refused
from bot.models import ImportOverlap
from tests.support import exports
from tests.support.exports import SAMPLES
from tests.support.talking import on_disk


def make_chats(*words):
    return {"conversations.json": [exports.chatgpt(word, word) for word in words]}


@pytest.fixture
def upload(me, saved):
    """Import as the site does, which keeps a record even if nothing is new."""

    def upload(path, wait=True):
        path = saved(path) if isinstance(path, dict) else path
        staged = uploads.stage(me, "", 0, [path.read_bytes()], uploads.MAX_BYTES)
        record = uploads.submit(me, "export.zip", staged)
        assert not wait or uploads.import_waiting(me.space, 3600)
        return record.id

    return upload


@pytest.mark.parametrize(
    ("order", "left"),
    [("012", ["bcd", "bd", ""]), ("210", ["abc", "ab", ""]), ("102", ["abd", "bd", ""])],
)
def test_each_undo_takes_only_what_no_other_import_holds(me, bring, stored, order, left):
    ids = [bring(make_chats(*words))["id"] for words in ("ab", "bc", "bd")]
    for position, expected in zip(order, left, strict=True):
        run.take_back(run.get(me, ids[int(position)]))
        assert "".join(sorted(item.text for item in stored())) == expected
    assert not ImportOverlap.objects.exists()


@pytest.mark.parametrize("format", SAMPLES)
def test_a_second_copy_inherits_everything_and_can_be_undone(format, home, me, upload, found):
    first, second = upload(SAMPLES[format]), upload(SAMPLES[format])
    assert run.take_back(run.get(me, first)) == 0
    assert found("Wombatville")
    assert run.get(me, second).report["new"] > 0
    run.take_back(run.get(me, second))
    assert not found("Wombatville")
    assert not on_disk(home / "memory", "wombatvil") + on_disk(home / "memory", "Helix")


def test_a_restored_export_keeps_what_the_undone_import_had_put_in_it(me, upload, stored, tmp_path):
    first = upload(make_chats("kiln"))
    with (tmp_path / "own.zip").open("wb") as file:
        own_exports.write(me, file)
    upload(tmp_path / "own.zip")
    run.take_back(run.get(me, first))
    assert [item.text for item in stored()] == ["kiln"]


def test_an_undo_waits_for_an_upload_that_may_hold_the_same(me, upload, stored):
    first = upload(make_chats("kiln"))
    upload(make_chats("kiln", "glaze"), wait=False)
    with pytest.raises(Refused, match="still running"):
        run.take_back(run.get(me, first))
    assert len(stored()) == 1
