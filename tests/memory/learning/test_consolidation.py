from bot.access import audience
from bot.actions import facts
from bot.jobs import runner
from tests.support.mind import cards, known
from tests.support.talking import on_disk

INSIGHT = "Ada trains for the Lisbon marathon despite a sore knee."


def consolidated(ada, mind, *insights, item=None):
    ada.command("remember I train for the Lisbon marathon every morning before breakfast")
    ada.command("remember My knee is sore")
    ada.command("remember I like oolong")
    mind.consolidate = lambda data: {"items": [item] if item else [], "insights": list(insights)}
    return facts.consolidate(ada.identity)


def insight(text=INSIGHT, sources=(1, 2)):
    links = [{"source": 1, "target": 2, "type": "causes"}, {"source": 1, "target": 9}]
    return {"text": text, "sources": list(sources), "connections": links}


def test_related_facts_become_one_insight_with_sources_and_typed_connections(ada, mind):
    assert consolidated(ada, mind, insight(sources=(1, 2, 3)), insight())["Insights"] == 1
    (card,) = cards(ada, kinds=["insight"])
    receipt = facts.get_receipt(audience.get_private_reach(ada.identity), card.item.id)
    assert (card.item.text, len(receipt.sources)) == (INSIGHT, 2)
    assert [(a.text[:7], kind, b.text[:7]) for a, kind, b in receipt.connections] == [
        ("I train", "causes", "My knee")
    ]
    asked = len(mind.server.requests)
    runner.run_all()
    assert len(mind.server.requests) == asked


def test_an_insight_that_its_sources_do_not_bear_out_is_dropped(ada, mind):
    traits = insight("Ada's marathon and knee show a compulsive, masochistic personality.")
    consolidated(ada, mind, traits, insight(sources=(1,)), insight(sources=(1, 77)), {"text": 5})
    assert known(ada, kinds=["insight"]) == []


def test_items_get_a_checked_summary_entities_and_topics(ada, mind):
    summary = "Trains for the Lisbon marathon."
    item = {"number": 1, "summary": summary, "entities": ["Lisbon", "Oslo"], "topics": ["Sport"]}
    consolidated(ada, mind, item=item)
    (card,) = cards(ada, topic="sport")
    assert (card.summary, card.entities) == (summary, ["Lisbon"])


def test_with_no_model_they_are_extracted(ada):
    ada.command("remember I train for the Lisbon marathon")
    (card,) = cards(ada, entity="lisbon")
    assert "marathon" in card.topics


def test_an_insight_goes_with_a_source_that_is_forgotten_or_superseded(ada, mind, home):
    consolidated(ada, mind, insight())
    mind.consolidate = lambda data: {"items": [], "insights": []}
    mind.hears(ada, "My knee is not sore")
    assert known(ada, kinds=["insight"]) == []
    assert on_disk(home, "despite") == []
