import shutil

import pytest

from memory import Space, Store
from memory.index.catalog import Catalog
from memory.spaces import pages
from tests.support.places import ANN, chatter, found, said, say


def test_each_write_is_seen_by_the_next_read_elsewhere(catalog, store, tmp_path):
    other = Catalog(tmp_path, None)
    for number in range(20):
        pages.write(catalog, ANN, "profile", f"Edition {number:02}")
        assert pages.read(other, ANN, "profile").text == f"Edition {number:02}"
        assert found(store, [ANN], "edition") == [f"Edition {number:02}"]


def test_a_reader_that_the_journal_has_left_behind_catches_up(catalog, store):
    store.remember(ANN, "Pears keep well.")
    assert len(found(store, [ANN], "pears")) == 1
    say(catalog, ANN, "early", "Pears are ripe.")
    for number in range(130):
        pages.write(catalog, ANN, "profile", str(number))
    assert len(found(store, [ANN], "pears")) == 2


def test_caches_keep_to_their_bytes_and_lose_nothing(tmp_path):
    catalog = Catalog(tmp_path, None, cache_bytes=200_000)
    people = [Space.person(f"p{number}") for number in range(25)]
    for person in people:
        chatter(catalog, person, "s", 50)
    assert all(len(said(catalog, person, "s")) == 50 for person in people)
    assert 0 < catalog.files.cache.bytes + catalog.indexes.bytes <= 200_000
    assert sum(index.nbytes for index in catalog.indexes.values()) <= 200_000
    assert len(catalog.indexes.values()) < len(people)


def flip_a_bit(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.unlink()
    path.write_bytes(data)


def empty(path):
    path.unlink()
    path.touch()


@pytest.mark.parametrize("damage", [flip_a_bit, empty, lambda path: shutil.rmtree(path.parents[2])])
def test_a_damaged_or_deleted_cache_loses_nothing(store, tmp_path, damage):
    store.remember(ANN, "Pears keep well.")
    store.upkeep(ANN)
    damage(tmp_path / "cache/users/ann/index")
    for reader in (store, Store(tmp_path, embeddings=None)):
        assert found(reader, [ANN], "pears") == ["Pears keep well."]
    store.upkeep(ANN)


def test_a_saved_index_gives_way_to_restored_files(store, files, tmp_path):
    store.remember(ANN, "Pears keep well.")
    shutil.copytree(files, tmp_path / "backup")
    store.remember(ANN, "Pears bruise.")
    store.upkeep(ANN)
    shutil.rmtree(files)
    shutil.copytree(tmp_path / "backup", files)
    for reader in (store, Store(tmp_path, embeddings=None)):
        assert found(reader, [ANN], "pears") == ["Pears keep well."]
