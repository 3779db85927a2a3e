from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from memory.index.catalog import Catalog
from memory.spaces import sessions, transcripts
from memory.upkeep import compaction, forgetting
from memory.upkeep.compaction import compact
from tests.support.places import ANN, LONG_AGO, chatter, found, holding, said, say

LOG = "users/ann/episodic/compaction_log.md"


def covered(catalog, session="s"):
    parts = sessions.list_summaries(catalog, ANN, session)
    rollup = sessions.read_rollup(catalog, ANN, session)
    return [id for part in parts if part != rollup for _, id in part.sources]


def test_an_idle_session_is_summarised_archived_and_still_searchable(catalog, store, files):
    messages = chatter(catalog, ANN, "s", 5)
    report = compact(catalog, ANN, None)
    assert (report.summarised, report.archived) == (5, 1)
    assert "Ann: Crate 0 holds apples." in sessions.list_summaries(catalog, ANN, "s")[0].text
    assert messages[3].text in found(store, [ANN], "crate 3")
    assert "session s: summarised 5 messages by extraction" in (files / LOG).read_text()
    assert store.sessions(ANN)[0].archived
    say(catalog, ANN, "s", "Back again.")
    assert not store.sessions(ANN)[0].archived


def test_an_active_session_is_summarised_once_long_and_keeps_its_latest(catalog):
    messages = chatter(catalog, ANN, "s", 39, at=datetime.now(UTC))
    report = compact(catalog, ANN, None)
    assert (report.summarised, report.archived) == (0, 0)
    assert report.next_due > datetime.now(UTC)
    say(catalog, ANN, "s", "One more.")
    compact(catalog, ANN, None)
    assert covered(catalog) == [item.id for item in messages[:30]]


def test_the_model_writes_the_summary_and_is_then_left_alone(catalog, files, model, model_server):
    model_server.reply = "<think>Hm.</think>Ann has apples."
    chatter(catalog, ANN, "s", 5)
    compact(catalog, ANN, model)
    log = (files / LOG).read_text()
    compact(catalog, ANN, model)
    assert [part.text for part in sessions.list_summaries(catalog, ANN, "s")] == ["Ann has apples."]
    [request] = model_server.prompts()
    assert "Crate 4 holds apples." in request
    assert (files / LOG).read_text() == log
    assert "apples" not in log


@pytest.mark.parametrize("fault", [lambda s: s.fail(500), lambda s: s.cut(1, cleanly=True)])
def test_a_failed_batch_is_reported_and_tried_again(catalog, files, model, model_server, fault):
    model_server.reply = "Ann has apples."
    chatter(catalog, ANN, "s", 5)
    fault(model_server)
    report = compact(catalog, ANN, model)
    assert (len(report.failures), report.archived, covered(catalog)) == (1, 0, [])
    assert "session s: failed" in (files / LOG).read_text()
    assert compact(catalog, ANN, model).archived == 1
    assert not list(files.rglob("failures.txt"))


def test_a_batch_that_always_fails_gets_bounded_attempts(catalog, model, model_server):
    model_server.reply = ""
    chatter(catalog, ANN, "s", 5)
    for _ in range(6):
        compact(catalog, ANN, model)
    assert len(model_server.requests) == compaction.ATTEMPTS
    assert len(covered(catalog)) == 5


def test_a_rambling_summary_is_capped(catalog, model, model_server):
    model_server.reply = "apples " * 600
    chatter(catalog, ANN, "s", 5)
    compact(catalog, ANN, model)
    assert len(sessions.list_summaries(catalog, ANN, "s")[0].text) < 2100


def test_talking_and_forgetting_go_on_during_a_slow_summary(catalog, files, model, model_server):
    model_server.reply = lambda body: body["messages"][-1]["content"]
    secret = say(catalog, ANN, "s", "The word is zircon.", at=LONG_AGO)
    chatter(catalog, ANN, "s", 5)
    stall = model_server.stall()
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(compact, catalog, ANN, model)
        assert stall.reached.wait(30)
        say(catalog, ANN, "s", "Still here.")
        forgetting.forget(catalog, [secret])
        stall.release()
        running.result()
    assert not holding(files, "zircon")
    assert said(catalog, ANN, "s")[-1] == "Still here."


def test_runs_at_once_cover_each_message_once_in_bounded_files(catalog, files, tmp_path):
    messages = chatter(catalog, ANN, "s", 2000)
    assert not compact(catalog, ANN, None, seconds=-1).finished
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda _: compact(Catalog(tmp_path, None), ANN, None), range(2)))
    assert covered(catalog) == [item.id for item in messages]
    sizes = [path.stat().st_size for path in files.rglob("summary-*.md")]
    assert len(sizes) > 1
    assert max(sizes) < transcripts.SEGMENT_CHARS + 5000


def test_the_log_drops_its_oldest_lines_and_no_one_elses(catalog, files):
    chatter(catalog, ANN, "s", 1)
    old = "".join(f"- 2020-01-01T00:00:00Z session s{n}: archived\n" for n in range(600))
    (files / LOG).write_text(f"- 2 things to check\n{old}")
    compact(catalog, ANN, None)
    note, *lines = (files / LOG).read_text().splitlines()
    assert (note, len(lines)) == ("- 2 things to check", compaction.LOG_LINES)
    assert lines[-1].endswith("session s: archived")
