"""A category of facts that has outgrown one file."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from memory.index.catalog import Catalog
from memory.index.terms import extract_terms
from memory.spaces import facts, listings
from memory.upkeep import corrections
from tests.support.places import ANN, BOARD, GENERAL


def make_text(number):
    return f"Crate {number} holds {'apples and ' * 300}pears."


def list_texts(catalog):
    return [fact.text for fact in listings.list_by_kind(catalog, ANN, "fact")]


@pytest.fixture
def stated(catalog):
    return [facts.remember(catalog, ANN, make_text(number)) for number in range(25)]


def test_a_long_category_continues_in_numbered_files(catalog, files, stated):
    names = {path.name for path in files.glob("users/ann/semantic/*.md")}
    assert names == {"remembered.md", "remembered.000002.md", "remembered.000003.md"}
    assert list_texts(catalog) == [fact.text for fact in stated]
    assert set(facts.get_categories(catalog, stated).values()) == {"remembered"}


def test_a_repeat_of_a_fact_in_an_earlier_file_is_stored_once(catalog, stated):
    assert facts.remember(catalog, ANN, make_text(0)) == stated[0]
    assert corrections.undo(catalog, stated[0]) == "added"
    assert facts.remember(catalog, ANN, make_text(0)).id != stated[0].id
    assert len(list_texts(catalog)) == 25


def test_a_hand_edit_of_an_earlier_file_counts_at_once(catalog, files, stated):
    path = files / "users/ann/semantic/remembered.md"
    path.write_text(path.read_text().replace(make_text(0), "The boat is green."))
    [found] = facts.find_with_terms(catalog, ANN, extract_terms("green boat"))
    assert found.id == facts.remember(catalog, ANN, "The boat is green.").id == stated[0].id


def test_racing_writers_store_each_fact_once(catalog):
    def state_all(_):
        own = Catalog(catalog.cache.parent, None)
        return [facts.remember(own, ANN, make_text(number)).id for number in range(25)]

    with ThreadPoolExecutor() as pool:
        first, *others = pool.map(state_all, range(3))
    assert others == [first, first]
    assert list_texts(catalog) == [make_text(number) for number in range(25)]


def test_the_same_words_in_another_channel_are_another_fact(catalog):
    stated = [facts.remember(catalog, space, "We ship on Fridays.") for space in (GENERAL, BOARD)]
    assert [fact.space for fact in stated] == [GENERAL, BOARD]
    assert facts.find_with_terms(catalog, BOARD, extract_terms("ship")) == stated[1:]
