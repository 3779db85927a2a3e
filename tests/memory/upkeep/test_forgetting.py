import shutil
from itertools import count

import pytest

from memory import Store, StoreError
from memory.index.catalog import Catalog
from memory.spaces import facts, lookup, pages, sessions, workflows
from memory.storage.local import LocalBackend
from memory.upkeep import compaction, forgetting
from tests.support.places import (
    ANN,
    BOARD,
    GENERAL,
    LONG_AGO,
    chatter,
    found,
    holding,
    reply,
    said,
    say,
)


@pytest.fixture
def secret(catalog, store):
    """A message whose word has spread to replies, summaries and saved indexes in two tenants."""
    secret = say(catalog, GENERAL, "s", "The gem is zircon.", at=LONG_AGO)
    reply(catalog, GENERAL, "s", "Noted.", details={"answers": secret.id}, at=LONG_AGO)
    say(catalog, GENERAL, "s", "What was it?", at=LONG_AGO)
    reply(catalog, GENERAL, "s", "You said zircon.", at=LONG_AGO)
    reply(catalog, GENERAL, "s", "Lunch is at noon.", at=LONG_AGO)
    cited = reply(catalog, ANN, "dm", "It is zircon.", secret, at=LONG_AGO)
    reply(catalog, ANN, "dm", "As I said, zircon.", at=LONG_AGO)
    reply(catalog, ANN, "later", "Still zircon.", cited, at=LONG_AGO)
    for space in (GENERAL, ANN):
        store.upkeep(space)
    return secret


def test_forgetting_leaves_no_byte_and_keeps_the_rest(secret, catalog, store, tmp_path):
    assert len(holding(tmp_path / "cache", "zircon")) == 2
    (tmp_path / "memory/.writing/7.part").write_text("A crash left zircon here.")
    assert secret in store.forget(secret)
    assert found(store, [GENERAL, ANN], "zircon") == []
    store.upkeep(GENERAL)
    assert not holding(tmp_path, "zircon")
    assert said(catalog, GENERAL, "s") == ["What was it?", "", "Lunch is at noon."]
    assert len(sessions.list_summaries(catalog, GENERAL, "s")[0].sources) == 2
    assert store.forget(secret) == []


class Crash(BaseException):
    pass


class Dying(LocalBackend):
    """Dies at one write, whether of a file or of the journal."""

    def __init__(self, root, writes):
        super().__init__(root)
        self.left = writes

    def write(self, *arguments, **options):
        self.count_down()
        return super().write(*arguments, **options)

    def extend(self, *arguments):
        self.count_down()
        return super().extend(*arguments)

    def count_down(self):
        self.left -= 1
        if self.left < 0:
            raise Crash


@pytest.mark.slow
def test_upkeep_completes_forgetting_after_a_crash_at_any_write(secret, tmp_path, tmp_path_factory):
    for writes in count(1):
        home = shutil.copytree(tmp_path, tmp_path_factory.mktemp("crash") / "home")
        try:
            forgetting.forget(Catalog(home, None, backend=Dying(home / "memory", writes)), [secret])
        except Crash:
            compaction.compact(Catalog(home, None), GENERAL, None)
            assert not holding(home, "zircon"), writes
            assert holding(home, "lunch is at noon")
        else:
            break
    assert writes > 10


def test_a_reply_whose_source_went_while_it_was_written_is_not_kept(store, files):
    fact = store.remember(ANN, "The gem is zircon.")
    session = store.start_session(ANN)
    context = store.context(session, "What is the gem?")
    store.forget(fact)
    store.add_message(session, "It is zircon.", role="assistant", context=context)
    assert not holding(files, "zircon")


def test_forgetting_reads_no_unrelated_session(catalog, files, tmp_path):
    fact = facts.remember(catalog, ANN, "The gem is zircon.")
    reply(catalog, ANN, "related", "Zircon.", fact)
    reply(catalog, ANN, "unrelated", "Hello.", say(catalog, ANN, "unrelated", "Hi."))
    Store(tmp_path, embeddings=None).upkeep(ANN)
    read = []

    class Watched(LocalBackend):
        def read(self, key):
            read.append(key)
            return super().read(key)

    assert len(forgetting.forget(Catalog(tmp_path, None, backend=Watched(files)), [fact])) == 2
    assert not [key for key in read if "unrelated" in key]


def test_a_correction_keeps_the_receipt_and_drops_the_old_words(secret, catalog, store, tmp_path):
    forgetting.correct(catalog, secret, "The gem is basalt.")
    store.upkeep(GENERAL)
    corrected = lookup.find_by_id(catalog, [GENERAL], secret.id)
    assert (corrected.text, corrected.at) == ("The gem is basalt.", secret.at)
    assert not holding(tmp_path, "zircon")
    assert "basalt" in sessions.list_summaries(catalog, GENERAL, "s")[0].text


def test_an_edit_that_changes_no_word_removes_nothing(secret, catalog):
    before = said(catalog, GENERAL, "s")
    forgetting.correct(catalog, secret, secret.text)
    assert said(catalog, GENERAL, "s") == before


def test_a_fact_cannot_be_corrected_to_nothing(catalog):
    fact = facts.remember(catalog, ANN, "The boat is blue.")
    with pytest.raises(StoreError):
        forgetting.correct(catalog, fact, " ")
    assert lookup.list_by_kind(catalog, [ANN], "fact") == [fact]


def test_a_forgotten_session_leaves_no_folder_title_or_author(secret, catalog, store, tmp_path):
    sessions.rename(catalog, GENERAL, "s", "About zircon")
    say(catalog, GENERAL, "s", "Hi.", author="Zircon Fan")
    chatter(catalog, BOARD, "s", 1)
    store.upkeep(GENERAL)
    forgetting.forget_session(catalog, GENERAL, "s")
    store.upkeep(GENERAL)
    assert not holding(tmp_path, "zircon")
    assert store.sessions(GENERAL) == []
    assert len(said(catalog, BOARD, "s")) == 1


def test_a_paragraph_or_workflow_goes_alone_and_can_be_written_again(catalog, store):
    pages.write(catalog, ANN, "profile", "I keep bees.\n\nI owe zircon.\n")
    workflows.save(catalog, ANN, "Polish", "Use zircon.")
    for hit in store.search([ANN], "zircon"):
        store.forget(hit.item)
    again = workflows.save(catalog, ANN, "Polish", "Use wax.")
    store.upkeep(ANN)
    assert pages.read(catalog, ANN, "profile").text.strip() == "I keep bees."
    assert workflows.list_all(catalog, ANN) == [again]


def test_upkeep_rids_the_cache_of_what_was_deleted_by_hand(store, files, tmp_path):
    store.remember(ANN, "The gem is zircon.")
    store.upkeep(ANN)
    (files / "users/ann/semantic/remembered.md").unlink()
    store.upkeep(ANN)
    assert not holding(tmp_path, "zircon")
