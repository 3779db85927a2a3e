"""What the search page counts as a result."""

import re

from bot.actions import matches
from tests.support.talking import Talker


def list_found(page):
    return re.findall(r'class="found".*?id=(\w+)', page.partition('id="loose"')[0])


def test_nonsense_matches_nothing_and_what_ranks_first_is_set_apart(ada):
    ada.session("The boat is called Halcyon.", "We sail in June.", "Bring a coat.")
    page = ada.sees("/search/", q="zxqwv")
    assert "Nothing matches" in page
    assert not list_found(page)
    page = ada.sees("/search/", q="Halcyon")
    assert "1 result in" in page
    assert "We sail in June" in page.partition("loosely related</summary>")[2]
    results = ada("POST", "/memory/search", {"query": "Halcyon"})["results"]
    assert [each["relevant"] for each in results] == [True, False, False]


def test_every_match_is_on_exactly_one_page(ada, monkeypatch):
    ada.session(*(f"Walrus number {n} swam by." for n in range(64)))
    ada.session(*(f"Invoice {n} is paid." for n in range(80)))
    pages = [ada.sees("/search/", q="walrus", offset=at) for at in (0, 30, 60)]
    assert "64 results" in pages[0]
    assert "q=walrus&amp;offset=30" in pages[0]
    assert [len(list_found(page)) for page in pages] == [30, 30, 4]
    assert len({id for page in pages for id in list_found(page)}) == 64
    assert list_found(ada.sees("/search/", q="walrus", offset=900)) == list_found(pages[2])
    monkeypatch.setattr(matches, "MOST", 40)
    assert "At least 40 results" in ada.sees("/search/", q="walrus")
    assert "More match" in Talker(ada.identity.speaker).command("search walrus").text


def test_small_talk_is_found_by_its_own_words(ada):
    ada.session("Thanks, that was kind.")
    assert "1 result in" in ada.sees("/search/", q="thanks")
    assert "that was kind" in Talker(ada.identity.speaker).command("search thanks").text


def test_sessions_are_found_by_title_within_the_reach_and_the_filters(ada, bob):
    id = ada.session("Tiles arrive on Monday.")
    ada.submit(f"/sessions/{id}/rename/", title="Kitchen renovation")
    ada.session("Soil.", title="Garden renovation")
    page = ada.sees("/search/", q="renovating kitchen")
    assert "1 session with that in the title" in page
    assert f'href="/sessions/{id}/">Kitchen renovation' in page
    assert "2 sessions with" in ada.sees("/search/", q="renovation")
    assert "Kitchen" not in bob.sees("/search/", q="renovation")
    assert "Kitchen" not in ada.sees("/search/", q="renovation", until="2001-01-01")
