import sqlite3
from contextlib import closing

import pytest

from tests.support.harness import Rosemary

pytestmark = [pytest.mark.e2e, pytest.mark.slow]


def mistake(rosemary, *args):
    done = rosemary.run(*(args or ["token", "ada"]), check=False)
    assert done.returncode != 0
    assert done.stdout == ""
    assert len(done.stderr.splitlines()) == 1, done.stderr
    return done.stderr


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_dotenv_saved_on_windows_is_read(rosemary, encoding):
    (rosemary.cwd / ".env").write_bytes("ROSEMARY_LOG_LEVEL=très${X}\r\nA=b\r\n".encode(encoding))
    assert "'très${X}'" in mistake(rosemary)


def test_a_dotenv_in_an_unknown_encoding_is_named(rosemary):
    (rosemary.cwd / ".env").write_bytes("A=b\n".encode("utf-16-le"))
    assert f"{rosemary.cwd / '.env'} is not text" in mistake(rosemary)


def test_the_environment_beats_the_working_directory_which_beats_the_home(rosemary):
    rosemary.env["ROSEMARY_HOME"] = None
    rosemary.env["HOME"] = rosemary.cwd
    (rosemary.home / ".env").write_text("ROSEMARY_LOG_LEVEL=third")
    (rosemary.cwd / ".env").write_text(f"ROSEMARY_HOME={rosemary.home}")
    assert "'third'" in mistake(rosemary)
    (rosemary.cwd / ".env").write_text(f"ROSEMARY_HOME={rosemary.home}\nROSEMARY_LOG_LEVEL=second")
    assert "'second'" in mistake(rosemary)
    rosemary.env["ROSEMARY_LOG_LEVEL"] = "first"
    assert "'first'" in mistake(rosemary)


def test_a_line_that_is_no_setting_is_named_but_not_shown(rosemary):
    (rosemary.cwd / ".env").write_text("A=b\n\nDISCORD_BOT_TOKEN: hunter2\n")
    warning = rosemary.run("token", "ada").stderr
    assert warning.startswith(f"Line 3 of {rosemary.cwd / '.env'}")
    assert "hunter2" not in warning


@pytest.mark.parametrize("url", ["example.com", "https://example.com/memory", "http://a:port"])
def test_a_bad_public_address_gets_one_sentence(rosemary, url):
    rosemary.env["ROSEMARY_URL"] = url
    assert "ROSEMARY_URL must be" in mistake(rosemary)


def test_a_home_that_is_a_file_gets_one_sentence(tmp_path):
    (tmp_path / "home").touch()
    assert "set ROSEMARY_HOME" in mistake(Rosemary(tmp_path / "home", migrated=False))


def test_a_damaged_database_gets_one_sentence_and_is_left_alone(rosemary):
    (rosemary.home / "db.sqlite3").write_text("not a database " * 100)
    assert "backup" in mistake(rosemary)
    assert (rosemary.home / "db.sqlite3").read_text() == "not a database " * 100


def test_a_database_from_a_newer_version_is_refused(rosemary):
    with closing(sqlite3.connect(rosemary.home / "db.sqlite3")) as database, database:
        database.execute(
            "INSERT INTO django_migrations (app, name, applied) "
            "VALUES ('bot', '9999_x', '2040-01-01')"
        )
    assert "upgrade" in mistake(rosemary)


def test_memory_in_a_newer_format_is_refused_for_good(rosemary):
    (rosemary.home / "memory").mkdir()
    (rosemary.home / "memory/FORMAT").write_text("2\n")
    done = rosemary.run("worker", check=False)
    assert (done.returncode, "upgrade Rosemary" in done.stderr) == (78, True)


def test_a_bad_name_gets_one_sentence(rosemary):
    assert "name" in mistake(rosemary, "token", " ").lower()
