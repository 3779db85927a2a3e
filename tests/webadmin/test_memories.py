import io
import json
import re
import zipfile

from bot.models import Identity
from tests.support.replies import body_of
from tests.support.talking import on_disk


def cards(page):
    return re.findall(r'class="gist"[^>]*>([^<]*)', page)


def test_cards_are_filtered_and_open_to_their_history(ada):
    porto, bees = "I was born in Porto.", "I keep bees."
    for text in (porto, bees):
        ada.submit("/memory/remember/", text=text)
    id = next(f["id"] for f in ada("GET", "/memory/facts")["facts"] if f["text"] == bees)
    ada.submit("/memory/pin/", id=id)
    for filters, expected in [
        ({}, {porto, bees}),
        ({"tier": "long"}, {bees}),
        ({"entity": "porto"}, {porto}),
        ({"q": "BEES"}, {bees}),
        ({"kind": "insight"}, set()),
        ({"importance": 5}, set()),
        ({"until": "2020-01-01"}, set()),
        ({"where": "teams/t/channels/c"}, set()),
    ]:
        assert set(cards(ada.sees("/memory/", **filters))) == expected, filters
    ada.submit("/memory/correct/", id=id, text="I keep wasps.")
    page = ada.sees("/memory/open/", id=id)
    assert all(words in page for words in ("I keep wasps.", "Pinned", "Undo “corrected”"))
    ada.submit("/memory/undo/", id=id)
    assert bees in ada.sees("/memory/open/", id=id)


def test_consolidating_learns_a_fact_with_its_receipt(ada, model_server):
    said = "I am allergic to walnuts"
    fact = {"message": 1, "quote": said, "fact": "Ada is allergic to walnuts.", "importance": 5}
    answers = {"facts": [fact | {"category": "personal_details"}], "items": [], "insights": []}
    model_server.reply = json.dumps(answers)
    ada.session(f"{said}, by the way.")
    assert ada.submit("/memory/consolidate/").status_code == 200
    assert cards(ada.sees("/memory/")) == ["Ada is allergic to walnuts."]
    (learned,) = ada("GET", "/memory/facts")["facts"]
    page = ada.sees("/memory/open/", id=learned["id"])
    assert f"“{said}" in page
    assert f"id={learned['sources'][0]}" in page


def test_consolidating_says_that_it_needs_a_model(ada):
    assert "needs a model" in ada.submit("/memory/consolidate/").json()["message"]


def test_a_task_found_by_search_opens(ada):
    task = ada("POST", "/tasks", {"input": "The build fails with ERR-4471."})
    assert "ERR-4471" in ada.sees("/memory/open/", id=task["id"])


def test_a_person_exports_and_then_erases(ada, bob, home):
    ada.session("I keep axolotls.")
    bob.session("I keep bees.")
    archive = zipfile.ZipFile(io.BytesIO(body_of(ada.browser.post("/account/export/"))))
    exported = b"".join(map(archive.read, archive.namelist()))
    assert (b"axolotls" in exported, b"bees" in exported) == (True, False)
    assert ada.submit("/account/erase/", confirm="no").status_code == 422
    assert ada.found("axolotls")
    ada.submit("/account/erase/", confirm="erase")
    assert on_disk(home, "axolotls") == []
    assert ada.browser.get("/").url == "/sign-in/"
    assert bob.found("bees")


def test_only_the_operator_erases_someone_else(ada, bob, operator, home):
    ada.session("I keep axolotls.")
    fields = {"person": ada.identity.id, "confirm": "erase"}
    assert bob.submit("/operator/erase/", **fields).status_code == 403
    assert ada.identity.id in operator.sees("/operator/erase/", **fields)
    assert ada.found("axolotls")
    operator.submit("/operator/erase/", **fields)
    assert on_disk(home, "axolotls") == []
    assert not Identity.objects.filter(id=ada.identity.id).exists()


def test_token_use_is_shown_against_the_budget(ada, operator, model_server, monkeypatch):
    monkeypatch.setenv("ROSEMARY_DAILY_TOKENS_PER_PERSON", "50000")
    ada("POST", "/chat", {"message": "Hello"})
    used = re.search(r"used ([1-9][\d,]*) of your 50,000", ada.sees("/account/"))[1]
    assert re.search(f"Ada</bdi><span[^>]*>{used} of 50,000", operator.sees("/operator/status/"))
