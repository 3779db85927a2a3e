import shutil

import pytest

from memory import StoreError
from memory.storage.local import LocalBackend
from memory.storage.mirror import SyncLog, find_at_risk, mirror


@pytest.fixture
def source(tmp_path):
    source = LocalBackend(tmp_path / "source")
    for number in range(20):
        source.write(f"users/u{number}/a.md", b"tea", None)
    return source


def test_a_copy_that_failed_resumes_and_follows_what_changed_since(source, tmp_path):
    target = LocalBackend(tmp_path / "target")
    obstacle = tmp_path / "target/users/u19/a.md"
    obstacle.mkdir(parents=True)
    with pytest.raises(StoreError):
        mirror(source, target, SyncLog(tmp_path / "ledger"))
    obstacle.rmdir()
    copied = sorted(target.list_versions(""))
    source.delete(copied[0], source.get_version(copied[0]))
    source.write(copied[1], b"coffee", source.get_version(copied[1]))

    ledger = SyncLog(tmp_path / "ledger")
    assert find_at_risk(source, target, ledger) == []
    done = mirror(source, target, ledger)
    assert (done.files, done.copied, done.settled) == (19, 20 - len(copied) + 1, True)
    assert (target.read(copied[0]), target.read(copied[1]).data) == (None, b"coffee")


def test_files_that_someone_else_put_in_the_target_are_at_risk(source, tmp_path):
    target, ledger = LocalBackend(tmp_path / "target"), SyncLog()
    mirror(source, target, ledger)
    target.write("users/u1/a.md", b"newer", target.get_version("users/u1/a.md"))
    target.write("users/other/a.md", b"theirs", None)
    assert find_at_risk(source, target, ledger) == ["users/other/a.md", "users/u1/a.md"]


def test_the_only_copy_is_at_risk_once_the_source_has_been_deleted(source, tmp_path):
    target, ledger = LocalBackend(tmp_path / "target"), SyncLog()
    source.write("FORMAT", b"1\n", None)
    mirror(source, target, ledger)
    shutil.rmtree(tmp_path / "source/users")
    assert len(find_at_risk(source, target, ledger)) == 20
