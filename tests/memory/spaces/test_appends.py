import re
import resource
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from memory import Store, StoreError
from memory.errors import Conflict
from memory.index import tenant
from memory.index.catalog import Catalog
from memory.spaces import facts, lookup, pages, transcripts
from tests.support.places import ANN, chatter, found, said, say

PADDING = " pad" * 1000
WRITER = """
import sys
from memory import Space, Store
store = Store(sys.argv[1], embeddings=None)
[session] = store.sessions(Space.person("ann"))
print(flush=True)
input()
for n in range(int(sys.argv[3])):
    store.add_message(session, f"shared {n}" + " pad" * 1000, source_id=str(n))
    print(store.add_message(session, f"{sys.argv[2]} {n}").id, flush=True)
"""


def writer(home, name, count):
    command = [sys.executable, "-c", WRITER, home, name, str(count)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def numbers(messages, name):
    return [int(item.text.split()[1]) for item in messages if item.text.startswith(name)]


@pytest.mark.e2e
def test_processes_lose_and_repeat_nothing_even_when_one_is_killed(store, tmp_path):
    session = store.start_session(ANN)
    with writer(tmp_path, "steady", 30) as steady, writer(tmp_path, "doomed", 10**6) as doomed:
        for process in (steady, doomed):
            process.stdout.readline()
        for process in (steady, doomed):
            print(file=process.stdin, flush=True)
        confirmed = {doomed.stdout.readline().strip() for _ in range(20)}
        doomed.kill()
        assert steady.wait() == 0
    store.upkeep(ANN)
    messages = store.messages(session)
    assert confirmed <= {item.id for item in messages}
    assert numbers(messages, "steady") == list(range(30))
    shared = numbers(messages, "shared")
    assert shared == list(range(max(len(shared), 30)))


def test_threads_store_each_message_once_and_in_order(tmp_path):
    stores = [Store(tmp_path, embeddings=None) for _ in range(3)] * 2
    session = stores[0].start_session(ANN)

    def write(store):
        return [store.add_message(session, f"{n}{PADDING}", source_id=str(n)) for n in range(30)]

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(write, stores)) == [stores[0].messages(session)] * 6


def test_facts_stated_at_once_are_all_kept(catalog, tmp_path):
    def state(number):
        facts.remember(Catalog(tmp_path, None), ANN, f"Fact {number % 10}")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(state, range(20)))
    stated = sorted(item.text for item in lookup.list_by_kind(catalog, [ANN], "fact"))
    assert stated == [f"Fact {n}" for n in range(10)]


def test_a_repeat_is_seen_in_a_full_segment_whose_writer_died_unannounced(catalog, files, tmp_path):
    say(catalog, ANN, "s", "first")
    journal = (files / "users/ann/changes.log").read_bytes()
    witness = Catalog(tmp_path, None)
    assert said(witness, ANN, "s") == ["first"]
    filling = say(catalog, ANN, "s", PADDING * 9, source_id="big")
    (files / "users/ann/changes.log").write_bytes(journal)
    say(catalog, ANN, "s", "next")
    assert say(witness, ANN, "s", PADDING * 9, source_id="big") == filling


@pytest.mark.parametrize("cut", [1, 9, 50])
def test_a_journal_torn_in_its_last_line_hides_no_later_write(
    catalog, files, tmp_path, monkeypatch, cut
):
    monkeypatch.setattr(tenant, "SWEEP_SECONDS", 3600)  # So that only the journal can tell.
    say(catalog, ANN, "s", "first")
    witness, journal = Catalog(tmp_path, None), files / "users/ann/changes.log"
    assert said(witness, ANN, "s") == ["first"]
    say(catalog, ANN, "s", "second")
    journal.write_bytes(journal.read_bytes()[:-cut])
    said(witness, ANN, "s")
    say(catalog, ANN, "other", "third")
    assert said(witness, ANN, "other") == ["third"]
    assert all(re.fullmatch(r"\w{12} \S+\.md", line) for line in journal.read_text().splitlines())


def test_a_journal_that_was_copied_read_only_and_with_crlf_still_tells(
    catalog, files, tmp_path, monkeypatch
):
    monkeypatch.setattr(tenant, "SWEEP_SECONDS", 3600)  # So that only the journal can tell.
    say(catalog, ANN, "s", "first")
    witness, journal = Catalog(tmp_path, None), files / "users/ann/changes.log"
    assert said(witness, ANN, "s") == ["first"]
    say(catalog, ANN, "other", "second")
    journal.write_bytes(journal.read_bytes().replace(b"\n", b"\r\n"))
    journal.chmod(0o400)
    say(catalog, ANN, "last", "third")
    assert said(witness, ANN, "other") + said(witness, ANN, "last") == ["second", "third"]


@pytest.mark.parametrize("link", [Path.hardlink_to, Path.symlink_to])
def test_a_backup_that_is_linked_to_the_journal_stays_as_it_was(catalog, files, tmp_path, link):
    say(catalog, ANN, "s", "first")
    journal = files / "users/ann/changes.log"
    backup = journal.rename(tmp_path / "backup.log")
    link(journal, backup)
    before = backup.read_text()
    say(catalog, ANN, "other", "second")
    assert backup.read_text() == before
    assert journal.read_text().startswith(before)
    assert "/other/" in journal.read_text()


def test_segments_and_the_journal_are_bounded_and_full_segments_rest(catalog, files):
    messages = chatter(catalog, ANN, "s", 1500)
    *full, _ = sorted((files / "users/ann/episodic/sessions/s").iterdir())
    before = [path.stat().st_mtime_ns for path in full]
    messages += [say(catalog, ANN, "s", f"more {n}") for n in range(140)]
    assert len(full) > 3
    assert max(path.stat().st_size for path in full) < transcripts.SEGMENT_CHARS + 200
    assert [path.stat().st_mtime_ns for path in full] == before
    assert 128 <= len((files / "users/ann/changes.log").read_text().splitlines()) <= 160
    assert said(catalog, ANN, "s") == [item.text for item in messages]


def test_a_batch_stores_its_own_repeats_once(catalog):
    batch = [transcripts.Message(text, source_id=text[0]) for text in ("a1", "b1", "a2")]
    assert transcripts.add(catalog, ANN, "s", batch).new == 2
    again = transcripts.add(catalog, ANN, "s", batch)
    assert (again.new, [item.text for item in again.items]) == (0, ["a1", "b1", "a1"])


def test_a_tail_torn_at_any_byte_harms_no_other_message(catalog, files):
    say(catalog, ANN, "s", "whole")
    segment = files / "users/ann/episodic/sessions/s/000001.md"
    intact = segment.stat().st_size
    say(catalog, ANN, "s", "déchiré\nà moitié", author="Zoë")
    data = segment.read_bytes()
    for length in range(intact - 2, len(data)):
        segment.write_bytes(data[:length])
        say(catalog, ANN, "s", "after")
        first, *torn, last = said(catalog, ANN, "s")
        assert (first, last) == ("whole", "after")
        assert len(torn) <= 1


def test_a_page_is_not_saved_over_a_change_made_since_it_was_read(catalog, files):
    opened = pages.write(catalog, ANN, "profile", "One", "")
    with pytest.raises(Conflict):
        pages.write(catalog, ANN, "profile", "Two", "")
    (files / "users/ann/identity/user_profile.md").write_text("Own")
    with pytest.raises(Conflict, match="changed after you opened it"):
        pages.write(catalog, ANN, "profile", "Two", opened.version)
    assert pages.read(catalog, ANN, "profile").text == "Own"


def test_a_write_that_the_disk_refuses_is_reported_and_changes_nothing(store):
    store.remember(ANN, "The boat is blue.")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(StoreError, match="could not be written"):
            store.remember(ANN, "The boat is " + "very " * 500)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert found(store, [ANN], "boat") == ["The boat is blue."]


def test_a_store_in_another_format_is_refused(store, files, tmp_path):
    assert (files / "FORMAT").read_text() == "1\n"
    (files / "FORMAT").write_text("2\n")
    with pytest.raises(StoreError, match="format '2'"):
        Store(tmp_path, embeddings=None)


def test_only_the_owner_can_read_a_new_store(tmp_path):
    Store(tmp_path / "new", embeddings=None).remember(ANN, "Mine")
    paths = [tmp_path / "new", *(tmp_path / "new/memory/users").rglob("*")]
    assert not any(path.stat().st_mode & 0o077 for path in paths)
