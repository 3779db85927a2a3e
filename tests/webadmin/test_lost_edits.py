"""Stale pages and secrets: nothing is lost without a word."""

import html
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from bot.core import services
from memory.errors import Conflict
from memory.spaces import facts
from memory.upkeep import corrections

SECRET = "The wifi password is sunflower"


def read_form(page, action):
    """The named values of the form that posts there, as a tab that stays open holds them."""
    form = re.search(rf'<form[^>]* hx-post="{action}".*?</form>', page, re.DOTALL)[0]
    return {k: html.unescape(v) for k, v in re.findall(r'name="(\w+)" value="([^"]*)"', form)}


def list_facts(caller):
    return [(each["text"], each["pinned"]) for each in caller("GET", "/memory/facts")["facts"]]


@pytest.fixture
def fact(ada):
    return ada("POST", "/memory/facts", {"text": "I keep bees."})


def test_undo_in_two_tabs_undoes_one_change(ada, fact):
    ada.submit("/memory/pin/", id=fact["id"], pinned="yes")
    tab = read_form(ada.sees("/memory/open/", id=fact["id"]), "/memory/undo/")
    ada.submit("/memory/undo/", **tab)
    ada.submit("/memory/undo/", **tab)
    page = ada.sees("/memory/open/", id=fact["id"])
    assert "Already undone" in page
    assert list_facts(ada) == [("I keep bees.", False)]

    tab = read_form(page, "/memory/undo/")
    ada.submit("/memory/undo/", **tab)
    assert list_facts(ada) == []
    assert "Already undone" in ada.submit("/memory/undo/", **tab).json()["message"]


def test_undo_spares_a_correction_that_the_caller_has_not_seen(ada, fact):
    path = f"/memory/facts/{fact['id']}"
    seen = ada("PATCH", path, {"text": "I keep wasps."})["version"]
    latest = ada("PATCH", path, {"text": "I keep hens."})["version"]
    for stale in (f"version={seen}", "change=added"):
        assert ada.send("POST", f"{path}/undo?{stale}").status_code == 409
    assert ada("POST", f"{path}/undo?change=corrected&version={latest}") == {"undone": "corrected"}
    assert list_facts(ada) == [("I keep wasps.", False)]


def test_undos_at_one_moment_take_only_the_pin(ada):
    catalog = services.get_catalog()
    fact = facts.remember(catalog, ada.identity.space, "I keep bees.")
    corrections.pin(catalog, fact, True)

    def undo(_):
        with suppress(Conflict):
            corrections.undo(catalog, fact, "pinned")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(undo, range(4)))
    assert list_facts(ada) == [("I keep bees.", False)]
    assert corrections.find_undoable(catalog, fact) == "added"


def test_a_fact_edited_in_two_tabs_shows_both_versions(ada, fact):
    tab = read_form(ada.sees("/memory/open/", id=fact["id"]), "/memory/correct/")
    ada.submit("/memory/pin/", id=fact["id"], pinned="yes")  # This is no rival to an edit.
    assert ada.submit("/memory/correct/", text="I keep wasps.", **tab).status_code == 200
    assert ada.submit("/memory/correct/", text="I keep wasps.", **tab).status_code == 200
    second = ada.submit("/memory/correct/", text="I keep hens.", **tab)
    assert second.status_code == 409
    assert re.findall(r"I keep (\w+)", second.text) == ["wasps", "hens"]
    assert list_facts(ada) == [("I keep wasps.", True)]
    ada.submit(
        "/memory/correct/", text="I keep both.", **read_form(second.text, "/memory/correct/")
    )
    assert list_facts(ada) == [("I keep both.", True)]


def test_the_api_refuses_a_stale_version_and_changes_nothing(ada, fact):
    path = f"/memory/facts/{fact['id']}"
    ada("PATCH", path, {"text": "I keep wasps.", "version": fact["version"]})
    late = {"text": "I keep hens.", "pinned": True, "version": fact["version"]}
    assert ada.send("PATCH", path, late).json()["code"] == "conflict"
    assert list_facts(ada) == [("I keep wasps.", False)]


def test_a_rewording_that_was_overtaken_after_its_read_is_refused(ada):
    catalog = services.get_catalog()
    fact = facts.remember(catalog, ada.identity.space, "I keep bees.")
    corrections.reword(catalog, fact, "I keep wasps.")
    with pytest.raises(Conflict):
        corrections.reword(catalog, fact, "I keep hens.")
    assert list_facts(ada) == [("I keep wasps.", False)]


def test_preferences_saved_twice_from_one_page_keep_an_edit_made_meanwhile(ada):
    path = "/notebook/preferences/"
    tab = read_form(ada.sees(path), path)
    ada("PUT", "/memory/preferences", {"language": "French"})
    for name in ("Countess", "Lady"):
        saved = read_form(ada.submit(path, **tab | {"name": name}).text, path)
        tab |= {key: value for key, value in saved.items() if key.startswith("was_")}
    assert ada("GET", "/memory/preferences") == {"language": "French", "name": "Lady"}


@pytest.mark.parametrize(("text", "told"), [(SECRET, True), ("The wifi is slow", False)])
def test_the_site_says_when_a_secret_was_not_kept(ada, fact, text, told):
    for path in ("/memory/remember/", "/memory/correct/"):
        ada.submit(path, id=fact["id"], text=text)
        assert ("was not kept" in ada.sees("/memory/")) == told
    assert ("was not kept" in ada.submit("/notebook/profile/", text=text).text) == told
    session = f"/sessions/{ada.session('Hello')}/"
    ada.submit(f"{session}rename/", title=text)
    assert ("was not kept" in ada.sees(session)) == told
    ada.submit("/agenda/remind/", words=f"in 1 hour that {text}")
    assert ("was not kept" in ada.sees("/agenda/")) == told


@pytest.mark.parametrize(("text", "told"), [(SECRET, True), ("The wifi is slow", False)])
def test_the_api_says_when_a_secret_was_not_kept(ada, fact, text, told):
    for request in (
        ("POST", "/memory/facts", {"text": text}),
        ("PATCH", f"/memory/facts/{fact['id']}", {"text": text}),
        ("PUT", "/memory/profile", {"content": text}),
        ("POST", "/memory/workflows", {"name": "Guests", "content": text}),
        ("POST", "/tasks", {"input": text}),
        ("POST", "/reminders", {"when": "in 1 hour", "text": text}),
    ):
        answer = ada(*request)
        assert ("was not kept" in str(answer.get("notes"))) == told, request
        assert "sunflower" not in str(answer)
