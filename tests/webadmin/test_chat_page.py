"""What the chat page shows of answers that failed or are under way, and what Ask may draw on."""

import json
import re
from datetime import timedelta

import pytest
from django.utils import timezone

from bot.chat import pipeline
from bot.events import Incoming
from bot.models import Receipt
from tests.support.replies import body_of
from tests.support.scripts import in_turn, program
from tests.support.standins.model import Use
from tests.support.talking import on_disk
from webadmin import turns


def post(caller, path, **fields):
    return [json.loads(line) for line in body_of(caller.submit(path, **fields)).splitlines()]


def list_stored(caller, session):
    found = caller("GET", f"/sessions/{session}/messages")["messages"]
    return [(each["content"].strip(), each["failed"]) for each in found]


def find_retry(page):
    return re.findall('data-retry="(.+?)"', page)


def test_memory_new_tells_the_page_to_leave_its_session(ada):
    first = post(ada, "/say/", message="I like figs.")[-1]["session"]
    assert "address" not in post(ada, "/say/", message="/memory help", session=first)[-1]
    last = post(ada, "/say/", message="/memory new", session=first)[-1]
    assert (last["session"], last["address"]) == ("", "/chat/")
    assert post(ada, "/say/", message="And plums.")[-1]["session"] != first


def test_why_explains_the_chat_that_it_is_sent_in(ada):
    def ask_why(session):
        return post(ada, "/say/", message="/memory why", session=session)[-1]["html"]

    ada.session("The boat is called Halcyon.")
    ada.session("The kiln is in Zanzibar.")
    boat = post(ada, "/say/", message="What is the boat called?")[-1]["session"]
    kiln = post(ada, "/say/", message="Where is the kiln?")[-1]["session"]
    assert re.findall("Halcyon|Zanzibar", ask_why(boat)) == ["Halcyon"]
    assert re.findall("Halcyon|Zanzibar", ask_why(kiln)) == ["Zanzibar"]
    assert "no answer here" in ask_why("")


def test_a_broken_answer_is_marked_and_retry_replaces_it(ada, bob, home, model_server):
    model_server.reply = "Quinces and medlars are late."
    model_server.cut(after=2)
    session = post(ada, "/say/", message="Which fruit is late?")[0]["session"]
    page = ada.sees(f"/chat/{session}/")
    assert "broke off" in page
    assert "broke off" in ada.sees(f"/sessions/{session}/")
    assert list_stored(ada, session)[1] == ("Quinces and", True)
    (question,) = find_retry(page)
    assert bob.submit("/say/", retry=question).status_code == 404

    model_server.reply = "Sloes."
    post(ada, "/say/", retry=question)
    assert list_stored(ada, session) == [("Which fruit is late?", False), ("Sloes.", False)]
    assert "Quinces" not in model_server.prompts()[-1]
    assert not [path for path in on_disk(home, "Quinces") if path.suffix == ".md"]
    assert "data-failure" not in ada.sees(f"/chat/{session}/")
    assert "answered since" in post(ada, "/say/", retry=question)[-1]["html"]
    assert len(list_stored(ada, session)) == 2


def test_a_question_with_no_answer_says_so_and_only_the_last_can_be_retried(ada, model_server):
    model_server.fail(401, times=2)
    first = post(ada, "/say/", message="Where is the oar?")[0]
    second = post(ada, "/say/", message="Where is the sail?", session=first["session"])[0]
    page = ada.sees(first["address"])
    assert page.count("This has no answer") == 2
    assert page.count('aria-label="Forget this"') == 2
    assert find_retry(page) == [second["question"]]
    assert "moved on" in post(ada, "/say/", retry=first["question"])[-1]["html"]


def test_an_answer_under_way_is_not_called_failed_until_its_process_has_died(ada, model_server):
    updates = pipeline.respond(Incoming(ada.identity.speaker, turns.WEB, "Where is the oar?"))
    path = f"/chat/{next(updates).session}/"
    assert "data-pending" in ada.sees(path)
    assert not find_retry(ada.sees(path))
    Receipt.objects.update(due=timezone.now() - timedelta(seconds=1))
    assert find_retry(ada.sees(path))
    list(updates)
    assert not Receipt.objects.exists()


@pytest.mark.parametrize("words", ["memory pause", "/memory pause", "/memory erase everything"])
def test_ask_carries_out_no_command(ada, words):
    ada.session("The boat is called Halcyon.")
    post(ada, "/ask/", q=words)
    assert "Memory is paused" not in ada.sees("/")
    assert ada.found("Halcyon")


@pytest.fixture
def fleet(team, caller):
    """Ann can read a boat's name in each place. Only Halcyon is Bo's, in #harbour, this week."""
    ann, bo = team.person("Ann"), team.person("Bo")
    harbour, dock = team.channel("harbour", ann, bo), team.channel("dock", ann, bo)
    for place in (harbour, dock):
        ann.command("listen on", place)
    long_ago = timezone.now() - timedelta(days=40)
    bo.say("The boat is called Petrel.", harbour, addressed=False, at=long_ago)
    bo.say("The boat is called Halcyon.", harbour, addressed=False)
    ann.say("The boat is called Skua.", harbour, addressed=False)
    bo.say("The boat is called Tern.", dock, addressed=False)
    ann.command("remember My boat is called Gannet.")
    reader = caller(ann.identity)
    reader.submit("/notebook/profile/", text="My boat is called Fulmar.")
    where = re.search('value="([^"]+)">#harbour', reader.sees("/search/"))[1]
    since = (timezone.now() - timedelta(days=7)).date()
    return reader, {"where": where, "author": "Bo", "since": since}


def list_boats(text):
    return set(re.findall("Petrel|Halcyon|Skua|Tern|Gannet|Fulmar", text))


def test_ask_and_dig_deep_keep_to_the_filters_on_every_path(fleet, model_server):
    reader, filters = fleet
    ways = [
        ("What is the boat called?", "", Use("search", query="boat")),
        ("What is the boat called?", "", Use("read_conversation", record="1")),
        (
            "What is the boat called?",
            "",
            Use("read_period", when="any", channel="any", person="any"),
        ),
        ("What happened in the last 90 days?", "", "Boats."),
        ("What did I miss?", "", "Boats [1]."),
        ("boats", "on", program("print(search('boat'), messages('boat'), around(1))")),
    ]
    for question, deep, first in ways:
        before = len(model_server.requests)
        model_server.reply = in_turn(first, "It has a name.")
        post(reader, "/ask/", q=question, deep=deep, **filters)
        assert list_boats(str(model_server.prompts()[before:])) == {"Halcyon"}, (question, first)
    model_server.reply = "It has a name."
    post(reader, "/ask/", q="What is the boat called?")
    assert len(list_boats(model_server.prompts()[-1])) == 6
    post(reader, "/ask/", q="What is the boat called?", kind="fact")
    assert list_boats(model_server.prompts()[-1]) == {"Gannet"}


def test_with_no_model_ask_quotes_only_from_within_the_filters(fleet):
    reader, filters = fleet
    html = post(reader, "/ask/", q="What is the boat called?", **filters)[-1]["html"]
    assert list_boats(html) == {"Halcyon"}
    assert pipeline.FILTERED in html
    for question in (
        "What did Ann say about the boat?",
        "What did I say about the boat?",
        "What was said about the boat in #dock?",
        "Summarise the last 90 days",
        "Catch me up",
    ):
        html = post(reader, "/ask/", q=question, **filters)[-1]["html"]
        assert list_boats(html) <= {"Halcyon"}, question
    assert reader.submit("/ask/", q="boat", where="teams/a/channels/b").status_code == 404
