"""Deleting much, while others use the same index."""

from concurrent.futures import ThreadPoolExecutor

from memory.index.catalog import Catalog
from memory.search import ranking
from memory.search.query import Query
from memory.spaces import lookup
from memory.storage.local import LocalBackend
from memory.upkeep import forgetting
from tests.support.places import BOARD, GENERAL, chatter, holding, reply, said, say


def test_others_search_and_write_during_a_purge(files, tmp_path):
    waiting, hits = [], []

    def search_and_write():
        hits.extend(ranking.search(catalog, [BOARD], Query("Globex")))
        say(catalog, BOARD, "s", "Agreed.")

    class Interrupted(LocalBackend):
        def list_versions(self, folder):
            versions = super().list_versions(folder)
            if waiting and folder == GENERAL.tenant:
                pool.submit(waiting.pop()).result(30)
            return versions

    catalog = Catalog(tmp_path, None, backend=Interrupted(files))
    say(catalog, BOARD, "s", "We buy Globex.")
    chatter(catalog, GENERAL, "s", lookup.MAX_READ_LOCKED + 1)
    assert len(forgetting.forget_session(catalog, GENERAL, "s")) == lookup.MAX_READ_LOCKED + 1
    with ThreadPoolExecutor() as pool:
        waiting.append(search_and_write)
        forgetting.finish(catalog, GENERAL)

    assert [hit.item.text for hit in hits] == ["We buy Globex."]
    assert said(catalog, BOARD, "s") == ["We buy Globex.", "Agreed."]
    assert not holding(tmp_path, "crate")


def test_items_are_found_however_many_lookups_came_before(catalog):
    items = chatter(catalog, GENERAL, "s", 80)
    for item in items:
        assert lookup.read_stored(catalog, [item.citation]) == [item]
    answer = reply(catalog, GENERAL, "s", "Yes.", details={"answers": items[70].id})
    assert set(forgetting.forget(catalog, items[69:71])) == {*items[69:71], answer}
    assert lookup.read_stored(catalog, [i.citation for i in items]) == items[:69] + items[71:]
