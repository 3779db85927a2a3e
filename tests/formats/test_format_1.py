"""A home as format 1 wrote it, which every version must open. Never change the folder `1`."""

import pytest

from tests.support.kept_homes import serve_kept_home

pytestmark = [pytest.mark.e2e, pytest.mark.slow]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with serve_kept_home("1", tmp_path_factory.mktemp("old") / "home") as site:
        yield site


@pytest.fixture
def call(site):
    return site.call


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        ("message", "The ferry to Tromsø leaves at nine.\n### Not a heading\r\n"),
        ("fact", "I work at Globex"),
        ("insight", "despite a sore knee"),
        ("summary", "ferry"),
        ("document", "The kiln is fired on Sundays."),
        ("task", "ERR-4471"),
        ("lesson", "Clear the layer cache"),
        ("workflow", "Write a packing list."),
        ("profile", "Ada keeps axolotls."),
    ],
)
def test_each_kind_of_item_is_found(call, kind, words):
    found = call("/memory/search", {"query": words, "kinds": [kind]})["results"]
    assert words in found[0]["text"]


def test_facts_keep_their_history_and_preferences_their_values(call):
    facts = {fact["text"]: fact for fact in call("/memory/facts?history=true")["facts"]}
    old, new = facts["I work at Initech"], facts["I work at Globex"]
    assert (new["replaces"], new["until"], old["until"]) == ([old["id"]], None, new["at"])
    assert call("/memory/preferences")["timezone"] == "Europe/Oslo"


def test_what_was_forgotten_stays_out(site, call):
    again = {"role": "user", "content": "The safe is behind the tapestry.", "source_id": "gone"}
    assert call(f"/sessions/{site.access['session']}/messages", again)["new"] == 0


def test_a_reminder_is_still_set(call):
    assert "water the ferns" in call("/chat", {"message": "memory remind"})["reply"]


def test_a_channel_keeps_its_messages_from_those_outside_it(site, call):
    assert "We deploy on Thursdays." in site.rosemary.stored()
    assert call("/memory/search", {"query": "deploy Thursdays"})["results"] == []
