"""Imports that hold the same things."""

import pytest

from bot.actions import exports as own_exports
from bot.actions.imports import run, uploads
from bot.errors import Refused
from bot.models import Import, ImportOverlap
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


def test_a_command_that_adds_nothing_holds_its_part_unless_it_is_a_repeat(me, bring, stored):
    whole, _ = bring(make_chats("a", "b")), bring(make_chats("c"))
    part = bring(make_chats("a"))
    assert [bring(make_chats(*words))["id"] for words in ("ab", "a")] == [None, None]
    run.take_back(run.get(me, whole["id"]))
    assert sorted(item.text for item in stored()) == ["a", "c"]
    run.take_back(run.get(me, part["id"]))
    assert [item.text for item in stored()] == ["c"]


@pytest.fixture
def bring_as_released(bring):
    """Import as the version did that noted no overlaps, and return the ids."""

    def bring_all(*chats):
        ids = [bring(make_chats(*words))["id"] for words in chats]
        ImportOverlap.objects.all().delete()
        Import.objects.update(sealed="")
        return ids

    return bring_all


@pytest.mark.parametrize(
    ("chats", "order", "left"),
    [
        (["a", "ab", "abc"], "012", ["abc", "abc", ""]),
        (["a", "ab", "abc"], "120", ["abc", "a", ""]),
        (["ab", "cd"], "01", ["cd", ""]),
    ],
)
def test_an_old_import_inherits_what_its_counts_show_that_it_holds(
    me, bring_as_released, stored, chats, order, left
):
    ids = bring_as_released(*chats)
    for position, expected in zip(order, left, strict=True):
        run.take_back(run.get(me, ids[int(position)]))
        assert "".join(sorted(item.text for item in stored())) == expected


def test_an_undo_is_refused_while_an_old_import_may_hold_some_of_it(me, bring_as_released, stored):
    first, later = bring_as_released("ab", "bc")
    with pytest.raises(Refused, match=later):
        run.take_back(run.get(me, first))
    assert len(stored()) == 3
    for id in (later, first):
        run.take_back(run.get(me, id))
    assert not stored()
