"""Files and caches that were damaged, and a disk that is full."""

import errno
import os
import shutil

import pytest

from bot.actions import recall
from bot.core import services
from bot.jobs import runner
from bot.operations import checkup
from memory.formats import layout
from memory.index.catalog import Catalog
from memory.search import ranking
from memory.search.query import Query
from tests.support.talking import on_disk


def problems(repair=False):
    return [finding.text for finding in checkup.check(repair) if not finding.ok]


def after_restart(home, talker, query):
    hits = ranking.search(Catalog(home, None), [talker.identity.space], Query(query))
    return [hit.item.text for hit in hits if query in hit.item.text and hit.item.role == "user"]


def test_a_store_in_ordinary_use_is_sound(ada):
    ada.say("# A heading\n\n### And one that looks like a record")
    ada.command("remember Tea at six")
    runner.run_all()
    assert problems() == []


@pytest.mark.parametrize("damage", [b"", os.urandom(500), None], ids=["empty", "noise", "deleted"])
def test_an_index_is_rebuilt_from_the_files(ada, home, damage):
    ada.say("My wombat is Gus")
    runner.reindex()
    for path in [*home.glob("cache/*/*/index"), *home.glob("memory/users/*/changes.log")]:
        path.unlink()
        if damage is not None:
            path.write_bytes(damage)
    assert after_restart(home, ada, "wombat") == ["My wombat is Gus"]
    assert ["--repair" in text for text in problems()] == [True] * (damage is not None)
    assert problems(repair=True) == problems() == []


def test_the_cache_can_be_deleted_under_a_running_process(ada, home):
    ada.say("My wombat is Gus")
    runner.reindex()
    shutil.rmtree(home / "cache")
    assert "Gus" in ada.say("Who is my wombat?").text
    assert runner.run_all()[-1] == "Upkeep is up to date."


def test_mangled_files_are_named_without_their_words_and_the_rest_still_works(ada, home):
    for text in ("My wombat is Gus", "My gerbil is Flo"):
        ada.say(text)
    folder = home / "memory" / ada.identity.space.path
    (segment,) = folder.glob("episodic/sessions/*/000001.md")
    segment.write_bytes(segment.read_bytes().replace(b'{"id"', b'{\xff"id', 1))
    shutil.copytree(segment.parent, segment.parent.with_name("copy"))
    (folder / "identity").mkdir()
    (folder / layout.PREFERENCES).write_text("{'name': wombat")

    report = "\n".join(problems(repair=True))
    assert f"Lines 1 and 2 of {segment.relative_to(home / 'memory')}" in report
    assert "preferences.json" in report
    assert "stored twice" in report
    assert "wombat" not in report
    assert "Flo" in ada.say("Who is my gerbil?").text
    assert b"My wombat is Gus" in segment.read_bytes()


def test_doctor_completes_what_a_crash_left(ada, home):
    ada.say("My wombat is Gus")
    item = recall.search(ada.identity, "wombat")[0].item
    services.get_catalog().files.write(item.space / layout.FORGETTING, f"mark {item.id}\n", None)
    shutil.copytree(home / "memory", home / "unpacked/memory")
    assert len(problems()) == 2
    assert problems(repair=True) == []
    assert on_disk(home, "wombat") == []


def test_on_a_full_disk_a_message_is_refused_and_nothing_is_harmed(ada, home, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    ada.say("My wombat is Gus")
    with monkeypatch.context() as disk:
        disk.setattr(os, "fsync", full)
        reply = ada.say("My gerbil is Flo")
        assert recall.search(ada.identity, "wombat")
    assert reply.problem == "storage_failed"
    assert "no space left" in reply.text
    assert on_disk(home, "gerbil") == problems() == []
    assert ada.say("My llama is Sid").problem is None
