"""What every storage back end must do."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from memory import Space, StoreError
from memory.errors import Conflict
from memory.index.catalog import Catalog
from memory.search import ranking
from memory.search.query import Query
from memory.spaces import transcripts
from memory.spaces.transcripts import Message
from memory.storage.files import Files
from memory.storage.local import LocalBackend
from memory.upkeep import forgetting

ADA = Space.person("ada")


@pytest.fixture(params=["local", pytest.param("s3", marks=pytest.mark.servers)])
def backend(request, tmp_path):
    if request.param == "local":
        return LocalBackend(tmp_path / "memory")
    return request.getfixturevalue("bucket")


@pytest.mark.parametrize(
    "data", [b"", "tea \U0001f375\r\n".encode(), bytes(range(256)) * 4000], ids=len
)
def test_bytes_come_back_with_their_version(backend, data):
    key = "users/ada/semantic/café + 100% tea?.md"
    assert backend.read(key) is backend.get_version(key) is None
    version = backend.write(key, data, None)
    assert (backend.read(key).data, backend.read(key).version) == (data, version)
    assert backend.get_version(key) == version
    assert backend.list_versions("users/ada") == {key: version}


def test_a_write_holds_only_for_the_version_that_was_read(backend):
    first = backend.write("a/b", b"one", None)
    second = backend.write("a/b", b"two", first)
    for key, stale in [("a/b", None), ("a/b", first), ("a/gone", second)]:
        with pytest.raises(Conflict):
            backend.write(key, b"three", stale)
    assert backend.read("a/b").data == b"two"
    assert backend.read("a/gone") is None


def test_so_does_a_deletion(backend):
    first = backend.write("a/b/c", b"one", None)
    second = backend.write("a/b/c", b"two", first)
    with pytest.raises(Conflict):
        backend.delete("a/b/c", first)
    backend.delete("a/b/c", second)
    with pytest.raises(Conflict):
        backend.delete("a/b/c", second)
    assert backend.list_versions("a") == {}


def test_listings_keep_to_their_folder(backend):
    keys = ["FORMAT", "users/ada/a", "users/ada/deep/er/b", "users/adam/c"]
    for key in [*keys, ".git/HEAD"]:
        backend.write(key, b"x", None)
    assert sorted(backend.list_versions("")) == keys
    assert sorted(backend.list_versions("users/ada")) == keys[1:3]
    assert backend.list_folders("users") == ["ada", "adam"]
    assert (backend.list_versions("teams"), backend.list_folders("teams")) == ({}, [])


def test_racing_writers_lose_no_update(backend):
    def count(files):
        for _ in range(10):
            files.update("users/ada/count", lambda text: str(int(text or 0) + 1))

    with ThreadPoolExecutor() as pool:
        list(pool.map(count, [Files(backend, 2**20) for _ in range(4)]))
    assert backend.read("users/ada/count").data == b"40"


def test_what_one_machine_stores_or_forgets_the_next_search_on_another_sees(backend, tmp_path):
    one, other = (Catalog(tmp_path / name, None, backend=backend) for name in "ab")

    def found():
        return [hit.item.text for hit in ranking.search(other, [ADA], Query("wombat"))]

    assert found() == []
    (item,) = transcripts.add(one, ADA, "s", [Message("My wombat is Gus")]).items
    assert found() == ["My wombat is Gus"]
    forgetting.forget(one, [item])
    assert found() == []


def test_a_store_of_a_newer_format_is_refused_and_left_alone(backend, tmp_path):
    version = backend.write("FORMAT", b"2\n", None)
    with pytest.raises(StoreError, match=r"format '2'.*upgrade"):
        Catalog(tmp_path, None, backend=backend)
    assert backend.list_versions("") == {"FORMAT": version}
