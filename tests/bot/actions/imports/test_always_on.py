"""The always-on agent's database: what its model made goes with what it was made from."""

import sqlite3
from contextlib import closing

import pytest

from bot.actions import documents, forgetting
from bot.actions.imports import run
from memory.errors import InvalidInput
from tests.support.talking import on_disk

KILN = (1, "# Kiln\nIt fires on Fridays\n# Glaze\nThe glaze is celadon", "Firing with celadon")
BEES = (2, "The bees swarm in May", "Bees")
BOTH = ("[1, 2]", "Celadon and swarms", "Spring is hectic")


@pytest.fixture
def database(tmp_path):
    def write(memories, consolidations=()):
        path = tmp_path / "memory.db"
        path.unlink(missing_ok=True)
        with closing(sqlite3.connect(path)) as database, database:
            database.execute("CREATE TABLE memories (id, raw_text, summary)")
            database.execute("CREATE TABLE consolidations (source_ids, summary, insight)")
            database.executemany("INSERT INTO memories VALUES (?, ?, ?)", memories)
            database.executemany("INSERT INTO consolidations VALUES (?, ?, ?)", consolidations)
        return path

    return write


def glaze(stored):
    return [part for part in stored("document") if "The glaze" in part.text]


def test_forgetting_a_passage_takes_the_summary_and_the_insight(home, me, database, found, stored):
    path = database([KILN, BEES], [BOTH])
    assert [run.start(me, path, dry=dry)["new"] for dry in (True, False, False)] == [3, 3, 0]
    assert found("hectic")[0].kind == "insight"

    forgetting.remove(glaze(stored))
    assert run.start(me, path)["new"] == 0
    assert not on_disk(home / "memory", "celadon") + on_disk(home / "memory", "hectic")
    assert found("Fridays")
    assert found("bees")


def test_a_later_copy_brings_no_insight_on_what_was_forgotten(me, database, found, stored):
    run.start(me, database([KILN]))
    forgetting.remove(glaze(stored))
    report = run.start(me, database([KILN, BEES], [BOTH, ("[9]", "", "An orphan")]))
    assert (report["new"], report["skipped"]) == (1, 2)
    assert not found("hectic orphan")


def test_an_undo_takes_the_insights_and_summaries_too(home, me, database):
    path = database([KILN, BEES], [BOTH])
    run.take_back(run.get(me, run.start(me, path)["id"]))
    assert not on_disk(home / "memory", "celadon") + on_disk(home / "memory", "hectic")
    assert run.start(me, path)["new"] == 3


def test_a_memory_that_was_also_given_by_hand_keeps_its_summary_after_an_undo(me, database, found):
    report = run.start(me, database([KILN]))
    documents.add_file(me, "kiln.md", KILN[1].encode())
    run.take_back(run.get(me, report["id"]))
    assert KILN[2] in [item.text for item in found(KILN[2])]


def test_a_damaged_database_is_named_and_text_in_a_blob_is_kept(me, database, found):
    path = database([(1, b"The bees swarm in May", "Bees")])
    whole = path.read_bytes()
    for damaged in (whole[:5000], whole.replace(b"raw_text", b"raw\xfftext")):
        path.write_bytes(damaged)
        with pytest.raises(InvalidInput, match=r"memory\.db can't be read"):
            run.start(me, path)
    path.write_bytes(whole)
    run.start(me, path)
    assert found("swarm")
