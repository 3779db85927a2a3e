"""Dry runs, resuming, undoing, refusals and the command."""

import json
import zipfile

import pytest

from bot.access import people
from bot.actions import forgetting
from bot.actions.imports import learn, run
from bot.errors import Refused
from bot.jobs import runner
from memory.errors import InvalidInput, NotFound
from memory.importers import bundle
from memory.index import postings, snapshot
from memory.model import estimate_tokens
from tests.support import exports
from tests.support.exports import SAMPLES, encoded, zipped
from tests.support.harness import Rosemary
from tests.support.talking import Talker, on_disk

CHATS = [exports.chatgpt(f"c{n}", f"question{n}", f"answer{n}", "more", "done") for n in range(5)]


def files(home):
    return sorted(path for path in (home / "memory/users").glob("*/*/**/*") if path.is_file())


@pytest.mark.parametrize("format", SAMPLES)
def test_a_dry_run_foretells_an_import_and_an_undo_leaves_nothing(format, home, me, bring, found):
    dry = bring(SAMPLES[format], dry=True)
    assert not files(home)
    real = bring(SAMPLES[format])
    assert dry | {"id": real["id"]} == real
    assert found("Wombatville")
    assert bring(SAMPLES[format])["new"] == 0

    assert run.take_back(run.get(me, real["id"])) >= real["new"]
    runner.run_all()
    assert not found("Wombatville")
    assert not on_disk(home, "wombatvil")
    assert not on_disk(home, "Helix")
    assert bring(SAMPLES[format])["new"] == real["new"]


def test_an_import_that_was_stopped_goes_on_and_is_undone_as_one(me, saved, stored):
    path = saved({"conversations.json": CHATS})
    first = run.start(me, path, watcher=lambda tally: True)
    second = run.start(me, path)

    assert (first["new"], second["new"], second["id"]) == (4, 16, first["id"])
    assert len(stored()) == 20
    with pytest.raises(NotFound):
        run.get(people.identify_local("someone else"), first["id"])
    run.take_back(run.get(me, first["id"]))
    assert stored() == []


def test_undoing_a_later_export_keeps_the_earlier_one_and_what_was_said_since(me, bring, stored):
    bring({"conversations.json": [exports.chatgpt("c1", "older")]})
    later = bring({"conversations.json": [exports.chatgpt("c1", "older", "The kiln is blue")]})
    assert "kiln is blue" in Talker.local("me").say("Which kiln is blue?").text

    run.take_back(run.get(me, later["id"]))
    assert sorted(item.text for item in stored()) == ["", "Which kiln is blue?", "older"]


@pytest.mark.parametrize("format", SAMPLES)
def test_what_was_forgotten_stays_gone_when_it_is_imported_again(format, home, bring, found):
    bring(SAMPLES[format])
    forgetting.remove(found("Wombatville")[:1])
    again = bring(SAMPLES[format])
    runner.run_all()
    assert (again["new"], again["reasons"]["things that were forgotten"]) == (0, 1)
    assert not on_disk(home, "wombatvil")


def test_secrets_are_not_stored(home, bring):
    said = "My password is hunter2x"
    bring({"conversations.json": [exports.chatgpt("c1", said, title=said)]})
    bring({"MEMORY.md": said, "USER.md": said})
    assert len(on_disk(home / "memory", "[redacted]")) == 4
    assert not on_disk(home, "hunter2x")


def test_neither_an_import_nor_the_upkeep_after_it_calls_the_model(bring, model_server):
    for sample in [{"conversations.json": CHATS}, *SAMPLES.values()]:
        bring(sample)
    runner.run_all()
    assert model_server.requests == []


def test_learning_is_estimated_then_done_once_and_undone_with_the_import(
    me, bring, stored, model_server
):
    said = "I work at Globex as a welder"
    bring({"conversations.json": [exports.chatgpt("c0", "I live in Wombatville these days")]})
    record = run.get(me, bring({"conversations.json": [exports.chatgpt("c1", said, "Good")]})["id"])
    fact = {"message": 1, "quote": said, "fact": "me works at Globex as a welder", "action": "add"}
    model_server.reply = {"facts": [fact], "items": [], "insights": []}
    cost = learn.estimate(record)
    assert (cost.messages, cost.calls, model_server.requests) == (1, 1, [])

    learn.begin(record)
    runner.run_all()
    assert estimate_tokens(model_server.prompts()[0]) < cost.tokens
    assert "Wombatville" not in model_server.prompts()[0]
    assert [item.at.year for item in stored("fact")] == [2023]
    assert learn.estimate(record).calls == 0
    run.take_back(record)
    assert stored("fact") == []


def test_a_long_conversation_spans_segments_in_order(home, bring, stored):
    turns = [f"turn {n} " + "word " * 400 for n in range(60)]
    bring({"conversations.json": [exports.chatgpt("c1", *turns[:40])]})
    bring({"conversations.json": [exports.chatgpt("c1", *turns)] * 2})
    assert [item.text for item in stored()] == turns
    assert max(path.stat().st_size for path in files(home)) < 40_000


def test_a_file_cut_short_keeps_what_was_read_and_says_so(bring, stored):
    with pytest.raises(InvalidInput, match=r"cut short \(line \d+\)\. The 16 items before"):
        bring({"conversations.json": encoded(CHATS)[:-50]})
    assert len(stored()) == 16


GOOD = SAMPLES["chatgpt"]
REFUSED = {
    "leaves the archive": GOOD | {"../../evil.json": "[]"},
    "nested over 3 deep": GOOD | {"a.zip": zipped({"b.zip": zipped({"c.zip": zipped(GOOD)})})},
    "it is empty": {},
    "holds no conversations": {"conversations.json": []},
    "not valid JSON": {"conversations.json": "[{oops, and more of it}]"},
    "nested too deeply": {"conversations.json": "[" * 100_000},
    "ZIP or its conversations.json": {"chat.html": "<html><title>ChatGPT Data Export</title>"},
    "not an export": {"holiday.jpg": b"\xff\xd8\xff"},
    "holds nothing to import": {"conversations.json": [exports.chatgpt("c1", "")]},
}


@pytest.mark.parametrize("cause", REFUSED)
def test_bad_input_is_refused_with_its_cause_and_changes_nothing(cause, home, me, bring):
    with pytest.raises(InvalidInput, match=cause):
        bring(REFUSED[cause])
    assert not files(home)
    assert not run.list_imports(me)


@pytest.mark.parametrize(
    "limit", ["MAX_BYTES", "MAX_UNPACKED_BYTES", "MAX_ENTRIES", "RATIO_FROM_BYTES"]
)
def test_input_past_a_limit_is_refused(limit, home, bring, monkeypatch):
    monkeypatch.setattr(bundle, limit, 1)
    with pytest.raises(InvalidInput, match="over"):
        bring(GOOD | {"padding": bytes(1_000_000)})
    assert not files(home)


def test_someone_who_has_paused_cannot_import(me, bring):
    people.set_paused(me, True)
    with pytest.raises(Refused, match="paused"):
        bring(GOOD)


@pytest.mark.e2e
@pytest.mark.slow
def test_the_commands_carry_a_memory_to_another_installation(tmp_path, saved):
    old, new = Rosemary(tmp_path / "old"), Rosemary(tmp_path / "new")
    report = json.loads(old.run("import", saved(GOOD), "--user", "ada", "--json").stdout)
    assert (report["format"], report["human_messages"], report["new"]) == ("chatgpt", 1, 2)

    path = old.cwd / old.run("export", "--user", "ada").stdout.strip()
    assert zipfile.is_zipfile(path)
    assert "New: 2" in new.run("import", path, "--user", "ada").stdout
    assert "Wombatville" in new.stored()


def test_an_index_built_in_pieces_on_disk_finds_the_same(home, me, bring, found, monkeypatch):
    chats = [
        exports.chatgpt(f"c{n}", f"kiln{n % 3} glaze{n} wheel", f"clay{n % 7}") for n in range(40)
    ]
    monkeypatch.setattr(postings, "IN_MEMORY", 30)
    monkeypatch.setattr(postings, "MERGED_AT_ONCE", 7)
    monkeypatch.setattr(snapshot, "SLICE_BYTES", 100)
    bring({"conversations.json": chats})
    forgetting.remove(found("glaze5")[:1])
    runner.run_all()
    in_pieces = (home / "cache" / me.space.path / "index").read_bytes()
    results = [found(words) for words in ("kiln1", "clay3", "wheel glaze39")]

    monkeypatch.setattr(postings, "IN_MEMORY", 10**6)
    monkeypatch.setattr(postings, "MERGED_AT_ONCE", 10**6)
    runner.reindex()
    assert b"glaze5\0" not in in_pieces
    assert all(results)
    assert [found(words) for words in ("kiln1", "clay3", "wheel glaze39")] == results
