"""Replies that are reached by a roundabout way, and the markers that they leave."""

import shutil

import pytest

from memory.index.catalog import Catalog
from memory.spaces import lookup, replies, sessions, transcripts
from memory.upkeep import compaction, corrections, forgetting, restoring
from tests.support.places import ANN, LONG_AGO, chatter, holding, reply, said, say


def answer(store, session, question, text):
    context = store.context(session, question)
    asked = store.add_message(session, question)
    return asked, store.add_message(session, text, role="assistant", context=context)


def test_a_reply_given_its_context_goes_with_its_question(store, tmp_path):
    session = store.start_session(ANN)
    asked, _ = answer(store, session, "My bike is called Quixote", "Quixote is a fine name.")
    answer(store, session, "Good morning", "Hello.")
    store.forget(asked)
    store.upkeep(ANN)
    assert not holding(tmp_path, "quixote")
    assert [item.text for item in store.messages(session)] == ["Good morning", "Hello."]


def test_a_reply_given_its_context_is_stored_without_the_numbers(store):
    parked = store.add_message(store.start_session(ANN), "I parked on level 3")
    _, stored = answer(store, store.start_session(ANN), "Where did I park?", "On level 3 [1].")
    assert (stored.text, stored.sources) == ("On level 3.", (parked.citation,))


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_a_word_said_twice_goes_from_replies_that_record_nothing(catalog, tmp_path, order):
    sent = []
    for text in ("My bike is called Quixote", "Quixote has a flat"):
        sent.append(say(catalog, ANN, "a", text))
        reply(catalog, ANN, "a", "Give my regards to Quixote.")
        reply(catalog, ANN, "a", "Anything else?")
    for position in order:
        forgetting.forget(catalog, [sent[position]])
    forgetting.finish(catalog, ANN)
    assert not holding(tmp_path, "quixote")
    assert said(catalog, ANN, "a").count("Anything else?") == 2


def test_a_reply_that_used_a_rollup_is_reached_after_the_next_one(catalog):
    def talk(rounds):
        for _ in range(rounds):
            chatter(catalog, ANN, "a", 2)
            compaction.compact(catalog, ANN, None)

    secret = say(catalog, ANN, "a", "My bike is called Quixote", at=LONG_AGO)
    talk(6)
    first = sessions.read_rollup(catalog, ANN, "a")
    details = replies.make_details(ANN, [first], [first], [])
    reply(catalog, ANN, "b", "It is called Quixote.", first, details=details)
    talk(4)
    assert len(sessions.read_rollup(catalog, ANN, "a").sources) > len(first.sources)
    forgetting.forget(catalog, [secret])
    assert said(catalog, ANN, "b") == [""]


def test_a_reply_is_reached_though_what_it_used_was_withdrawn(catalog, store):
    secret = say(catalog, ANN, "a", "My bike is called Quixote", at=LONG_AGO)
    derived = store.remember(ANN, "Ann is fond of Quixote")
    details = replies.make_details(ANN, [derived], [derived], [])
    for text in ("You like Quixote.", "Ride on."):
        reply(catalog, ANN, "b", text, derived, details=details)
    corrections.withdraw(catalog, [derived])
    forgetting.forget(catalog, [secret])
    assert said(catalog, ANN, "b") == ["", "Ride on."]


@pytest.fixture
def parked(catalog):
    """A message, which a reply in session b used."""
    item = say(catalog, ANN, "a", "I parked on level 3", at=LONG_AGO)
    asked = say(catalog, ANN, "b", "Where did I park?", at=LONG_AGO)
    details = replies.make_details(ANN, [item], [item], []) | {"answers": asked.id}
    reply(catalog, ANN, "b", "On level 3.", item, details=details, at=LONG_AGO)
    return item


@pytest.mark.parametrize(("text", "left"), [(None, ""), ("I parked on level 3!", "On level 3.")])
def test_restoring_a_backup_adds_no_marker(catalog, parked, tmp_path, tmp_path_factory, text, left):
    backup = tmp_path_factory.mktemp("backup")
    shutil.copytree(tmp_path / "memory", backup / "memory")
    if text:
        forgetting.correct(catalog, parked, text)
    else:
        forgetting.forget(catalog, [parked])
    restoring.restore(Catalog(backup, None), catalog)
    assert said(catalog, ANN, "b") == ["Where did I park?", left]


def test_a_marker_is_never_recalled_and_goes_with_its_question(catalog, store, parked):
    forgetting.forget(catalog, [parked])
    asked, marker = transcripts.read(catalog, ANN, "b", [ANN]).items
    session = store.start_session(ANN)
    for question in ("What did we discuss on 1 May 2023?", "Where did I park the car?"):
        assert marker not in [hit.item for hit in store.search([ANN], question)]
        assert marker not in store.context(session, question).shown
    store.forget(asked)
    assert lookup.read_stored(catalog, [marker.citation]) == []
