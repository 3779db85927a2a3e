"""Opening a search result as its conversation."""

import html
import re

from tests.support.talking import Talker


def find_id(caller, query, kind="message"):
    return caller("POST", "/memory/search", {"query": query, "kinds": [kind]})["results"][0]["id"]


def test_a_result_opens_as_its_conversation(ada):
    said = ["Who has the kayak?", "<b>Bo</b> does", "Back on Friday"]
    session = ada.session(*said)
    ada.session("Tacos at noon")
    opened = ada("GET", f"/memory/conversations/{find_id(ada, 'kayak')}")
    assert [each["content"] for each in opened["messages"]] == said
    assert (opened["session"], opened["notes"]) == (session, [])
    link = re.search(r'href="(/search/conversation/[^"]+)"', ada.sees("/search/", q="kayak"))[1]
    page = ada.sees(html.unescape(link))
    assert page.count("<article") == 3
    assert "&lt;b&gt;Bo" in page


def test_a_fact_opens_the_conversation_that_it_came_from(ada):
    Talker(ada.identity.speaker).say("Remember that the kayak is orange")
    opened = ada("GET", f"/memory/conversations/{find_id(ada, 'kayak', 'fact')}")
    assert opened["messages"][0]["content"] == "Remember that the kayak is orange"
    alone = ada("POST", "/memory/facts", {"text": "I row."})["id"]
    assert ada.send("GET", f"/memory/conversations/{alone}").status_code == 404


def test_only_a_channels_readers_can_open_its_conversation(team, caller):
    member, outsider = team.person("Ann"), team.person("Eve")
    team.channel("general", member, outsider)
    member.say("We are buying Zanzibar Ltd", team.channel("secret", member, private=True))
    id = find_id(caller(member.identity), "Zanzibar")
    for person, status in ((member, 200), (outsider, 404)):
        who = caller(person.identity)
        for response in (
            who.send("GET", f"/memory/conversations/{id}"),
            who.browser.get("/search/conversation/", {"id": id}),
        ):
            assert response.status_code == status
            assert ("Zanzibar" in response.text) == (person is member)
