"""Reading, disputing and settling the team's record, and its use in answers."""

import pytest

from bot.access import channels
from bot.actions import erasure
from bot.actions.imports import learn
from bot.actions.imports.teams import Team
from bot.chat import edits
from bot.core import services
from bot.jobs import runner
from bot.models import Backfill, Import
from memory.spaces import facts
from tests.support import exports
from tests.support.callers import Caller
from tests.support.recording import Room, entry
from tests.support.standins.slack import TEAM
from tests.support.talking import deliver, edit, on_disk

OLD, NEW = "Sessions are kept in Redis", "DynamoDB from January"


@pytest.fixture
def room(general, mind, ada, bo):
    room = Room(general, mind)
    room.decide(ada, OLD)
    room.hear(bo, said := "ok let's do it, DynamoDB from January, it is cheaper")
    room.settle(entry("decision", NEW, said, why="it is cheaper", against="Redis"))
    return room


@pytest.fixture
def cy(team):
    return team.person("Cy")


def test_the_command_shows_how_things_stand_and_words_find_what_came_after(room, ada, bo):
    room.decide(ada, "Kate owns the *auth* service", "owner")
    room.decide(bo, "Who signs the lease?", "question")
    reply = bo.say("memory decisions", room.place)
    assert reply.private
    for part in ("**Owners**", r"\*auth\*", "**Open questions**", "Why: it is cheaper", "#general"):
        assert part in reply.text
    found = bo.command("decisions sessions").text
    assert f"- “{NEW}”" in found
    assert f"Replaces “{OLD}”" in found
    assert "Kate" not in found
    assert "nothing about that" in bo.command("decisions dispute process").text


def test_a_dispute_shows_both_sides_until_the_author_or_a_moderator_settles(room, ada, bo, cy):
    id = room.find(NEW).item.id
    assert not cy.command(f"decisions dispute {id} We said March", room.place).private
    shown = bo.command("decisions").text
    assert "**disputed**" in shown
    assert "Objection: “We said March”" in shown
    assert cy.command(f"decisions settle {id} accept").problem == "forbidden"
    assert bo.command(f"decisions settle {id} keep").private
    facts.revive(services.get_catalog(), room.space)
    assert "March" not in bo.command("decisions").text
    assert bo.command(f"decisions settle {id} keep").problem == "conflict"

    cy.command(f"decisions dispute {id} DynamoDB from April")
    bo.command(f"decisions dispute {id} DynamoDB from May")
    assert ada.command(f"decisions settle {id} accept").problem == "invalid"
    april = next(each for each in room.find(NEW).objections if "April" in each.text)
    ada.command(f"decisions settle {april.id} accept")
    assert room.states() == {OLD: "replaced", NEW: "replaced", "DynamoDB from April": "current"}
    assert room.find("April").kind == "decision"
    assert cy.command(f"decisions dispute {id} No").problem == "conflict"


def test_the_same_words_object_to_two_entries_and_never_read_as_settled(room, ada, cy):
    room.decide(ada, "Kate owns the auth service", "owner")
    for words in (NEW, "Kate"):
        cy.command(f"decisions dispute {room.find(words).item.id} That is obsolete")
        assert room.find(words).state == "disputed"
    for line in ("search obsolete", "show", "catchup"):
        assert cy.command(line).text.count("**objection**") == 2
    found = Caller(cy.identity)("POST", "/memory/search", {"query": "obsolete Kate"})["results"]
    assert {hit["doubt"] for hit in found if hit["kind"] == "fact"} == {"objection", "disputed"}


def test_show_has_the_entries_that_quote_someone(room, ada, bo, cy):
    room.hear(cy, asked := "Shall we freeze deploys?")
    room.hear(bo, "yes")
    room.settle(entry("decision", "Freeze deploys", asked, "yes"))
    assert "“Freeze deploys”" in cy.command("show").text
    assert "Freeze" not in ada.command("show").text


def test_bad_disputes_are_refused_and_an_action_can_be_closed(room, ada, bo, cy):
    id = room.find(NEW).item.id
    for line, problem in [
        (f"dispute {id}", "invalid"),
        (f"dispute {id} {'x' * 401}", "invalid"),
        (f"dispute {'0' * 16} No", "not_found"),
        (f"settle {id} maybe", "invalid"),
        (f"settle {id} close", "conflict"),
    ]:
        assert bo.command(f"decisions {line}").problem == problem
    cy.command("pause")
    assert cy.command(f"decisions dispute {id} No").problem == "paused"
    room.decide(bo, "Action: Bo to book the hall", "action")
    bo.command(f"decisions settle {room.find('hall').item.id} close")
    assert room.find("hall").state == "closed"


def test_an_objection_follows_its_message_and_its_author(room, cy, home):
    id = room.find(NEW).item.id
    deliver(message := cy.message(f"memory decisions dispute {id} We said March", room.place))
    edit(message.id, f"memory decisions dispute {id} We said April")
    assert [each.text for each in room.find(NEW).open_objections] == ["We said April"]
    edits.apply_deletion("slack", message.id)
    assert "disputed" not in cy.command("decisions").text
    cy.command(f"decisions dispute {id} We said Walpurgis")
    erasure.erase_person(cy.identity, cy.identity.person)
    assert (room.find(NEW).state, on_disk(home, "Walpurgis")) == ("current", [])


def test_answers_get_the_later_decision_and_both_sides(room, team, ada, bo, cy, prompt_for):
    cy.command(f"decisions dispute {room.find(NEW).item.id} We said March")
    lines = prompt_for(bo, "Where are sessions kept?").splitlines()
    assert any(OLD in line and "no longer true" in line for line in lines)
    assert any(f"{NEW} (why: it is cheaper)" in line and "disputed" in line for line in lines)
    assert any("We said March" in line and "objection" in line for line in lines)


def test_with_no_model_a_quotation_and_catchup_say_what_stands(room, cy, monkeypatch):
    for name in ("ROSEMARY_MODEL", "OPENAI_BASE_URL", "OPENAI_API_KEY"):
        monkeypatch.delenv(name)
    assert NEW in cy.say("Where are sessions kept?").text.partition("record now says")[2]
    decisions = cy.command("catchup").text.partition("**Decisions**")[2]
    assert (f"“{NEW}”" in decisions, "Redis" in decisions) == (True, False)


def test_the_record_says_when_it_has_only_what_was_marked(room, team, ada, cy, monkeypatch):
    def notes():
        shown = Caller(cy.identity)("GET", "/decisions")["notes"]
        assert set(shown) <= set(cy.command("decisions").notes)
        return " ".join(shown)

    assert not notes()
    secret = team.channel("secret", ada, private=True)
    for place in (room.place, secret):
        Backfill.objects.create(id=place.channel, channel=channels.register(place), added=1)
    assert "backfill learn in #general," in notes()
    Backfill.objects.update(learning=True)
    assert not notes()
    monkeypatch.delenv("ROSEMARY_MODEL")
    assert "No model is set" in notes()
    assert "a later change may be missing" in Caller(cy.identity).sees("/decisions/")


def test_catchup_gives_the_model_the_entries(room, cy, mind, model_server):
    mind.chat = lambda body: "Decisions\n- DynamoDB [3]"
    assert [source.text for source in cy.command("catchup").sources] == [NEW]


def test_an_imported_teams_record_is_estimated_and_then_learned(bring, ada, bo, mind):
    said = "Wombatville"
    id = bring(exports.slack(TEAM, ada.speaker.id, bo.speaker.id), team=Team(TEAM))["id"]
    runner.run_all()
    assert mind.read == []

    def propose(data):
        found = (each for each in data["messages"] if said in each["text"])
        quoted = ({"message": each["number"], "quote": each["text"]} for each in found)
        return [{"kind": "fact", "text": each["quote"], "quotes": [each]} for each in quoted]

    mind.record = propose
    cost = learn.estimate(Import.objects.get(id=id))
    learn.begin(Import.objects.get(id=id))
    runner.run_all()
    assert cost.calls >= len(mind.read) + len(mind.asked) > len(mind.asked)
    assert said in bo.command("decisions").text


def test_the_api_and_the_page(room, bo, cy, home):
    author, other = Caller(bo.identity), Caller(cy.identity)
    (new,) = other("GET", "/decisions?query=redis")["decisions"]
    assert (new["text"], new["why"], new["where"]) == (NEW, "it is cheaper", "#general")
    (old,) = other("GET", "/decisions?history=true&offset=1")["decisions"]
    assert (old["state"], old["replaced_by"], new["replaces"]) == (
        "replaced",
        new["id"],
        [old["id"]],
    )
    assert other("GET", "/decisions?kind=owner")["total"] == 0
    assert other.send("GET", "/decisions?kind=x").status_code == 422

    other.submit("/decisions/dispute/", id=new["id"], text="<b>March</b>")
    page = other.sees("/decisions/")
    assert "&lt;b&gt;March" in page
    assert ("Keep the entry" in page, "Keep the entry" in author.sees("/decisions/")) == (
        False,
        True,
    )
    assert other.submit("/decisions/settle/", id=new["id"], verdict="keep").status_code == 403
    author.submit("/decisions/settle/", id=new["id"], verdict="accept")
    assert other("GET", "/decisions")["decisions"][0]["text"] == "<b>March</b>"

    path = next(home.rglob("semantic/decisions.md"))
    path.write_text(path.read_text() + '- Lunch is at noon <!-- {"quotes":[3,{"at":1}]} -->\n')
    with services.get_catalog().open_index(room.space) as index:
        index.sweep()
    assert "Lunch is at noon" in other.sees("/decisions/", kind="decision", state="current")
