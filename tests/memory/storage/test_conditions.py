"""S3 servers that differ over If-Match, and the check that `doctor` and the start make of them."""

from contextlib import ExitStack

import pytest

from memory.errors import Conflict, StoreError
from memory.storage.files import check_conditions
from memory.storage.s3 import S3Backend
from tests.support.standins.s3 import S3StandIn


@pytest.fixture
def start(monkeypatch):
    def start(**handling):
        server = stack.enter_context(S3StandIn(**handling))
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        return server, S3Backend("memory", "")

    with ExitStack() as stack:
        yield start


def test_a_server_that_wants_a_bare_etag_is_sent_one(start):
    server, backend = start(quoted="refused")
    backend.delete("gone", backend.write("gone", b"0", None))
    first = backend.write("a", b"1", None)
    second = backend.write("a", b"2", first)
    refusals = server.refusals
    backend.write("a", b"3", second)
    assert server.refusals == refusals
    with pytest.raises(Conflict):
        backend.write("a", b"stale", first)
    check_conditions(backend)
    assert server.objects == {"a": b"3", "FORMAT": b"1\n"}


def test_a_real_conflict_is_not_sent_again_in_a_form_that_the_server_ignores(start):
    server, backend = start(bare="ignored")
    first = backend.write("a", b"1", None)
    server.objects["a"] = b"another writer's"
    with pytest.raises(Conflict):
        backend.write("a", b"stale", first)
    check_conditions(backend)
    assert server.objects["a"] == b"another writer's"


@pytest.mark.parametrize(
    ("bare", "problem"), [("refused", "whose condition holds"), ("ignored", "ignores conditional")]
)
def test_a_server_that_gets_conditions_wrong_is_named(start, bare, problem):
    _, backend = start(quoted="refused", bare=bare)
    with pytest.raises(StoreError, match=problem):
        check_conditions(backend)
