"""Kinds and roles are enums inside, and plain strings to callers and in files."""

import json

from memory import Space, Store
from memory.formats.contents import KINDS
from memory.formats.items import ROLES

ANN = Space.person("ann")


def test_the_public_api_takes_and_prints_plain_strings(tmp_path):
    store = Store(tmp_path, embeddings=None)
    store.add_message(store.start_session(ANN), "The ferry is late.", role="assistant")
    fact = store.remember(ANN, "Ann dislikes the ferry.")
    [hit] = store.search([ANN], "ferry", kinds=["message"])
    assert "kind='message'" in repr(hit)
    assert "role='assistant'" in repr(hit)
    assert json.dumps([fact.kind, fact.role]) == '["fact", "user"]'
    assert f"{fact.kind} {[fact.role]}" == "fact ['user']"


def test_the_positions_that_cached_indexes_store_are_unchanged():
    kinds = "message fact summary workflow profile insight task lesson document errand"
    assert " ".join(KINDS) == kinds
    assert " ".join(ROLES) == "user assistant system tool"
