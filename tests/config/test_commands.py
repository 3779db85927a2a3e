import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support.harness import Rosemary, free_port
from tests.support.standins.model import ModelStandIn

pytestmark = [pytest.mark.e2e, pytest.mark.slow]

MANAGE = Path(__file__).parents[2] / "manage.py"


@pytest.fixture(scope="module")
def talked(tmp_path_factory):
    """An installation with no model, and what it answered."""
    rosemary = Rosemary(tmp_path_factory.mktemp("talked") / "home")
    lines = "The boat is called \x1b[2JHalcyon\x07 ⛵\r\n\n/memory new\nWhich boat?"
    return rosemary, rosemary.run("chat", "--user", "ada", input=lines).stdout


def search(rosemary, user):
    return json.loads(rosemary.run("search", "boat", "--user", user, "--json").stdout)["results"]


def test_with_no_model_chat_quotes_what_it_found_and_says_so(talked):
    _, answers = talked
    assert "Halcyon ⛵" in answers
    assert "no model" in answers.lower()
    assert "ada" in answers


def test_stored_text_cannot_control_the_terminal(talked):
    rosemary, answers = talked
    results = rosemary.run("search", "boat", "--user", "ada").stdout
    assert "Halcyon" in results
    assert not {"\x1b", "\x07"} & set(answers + results)


def test_search_as_json_keeps_the_exact_text_and_shows_nobody_elses(talked):
    rosemary, _ = talked
    texts = [found["text"] for found in search(rosemary, "ada")]
    assert "The boat is called \x1b[2JHalcyon\x07 ⛵" in texts
    assert search(rosemary, "grace") == []


def test_a_mistyped_person_is_named_and_not_created(talked):
    rosemary, _ = talked
    searched = rosemary.run("search", "boat", "--user", "Ada")
    assert "There is no person called 'Ada'. Did you mean 'ada'?" in searched.stderr
    exported = rosemary.run("export", "--user", "Ada", check=False)
    assert exported.returncode == 1
    assert "There is no person called 'Ada'" in exported.stderr


def test_reindex_and_upkeep_lose_nothing(talked):
    rosemary, _ = talked
    shutil.rmtree(rosemary.home / "cache", ignore_errors=True)
    assert int(rosemary.run("reindex").stdout.split()[1]) >= 2
    assert rosemary.run("upkeep").stdout.strip()
    assert any("Halcyon" in found["text"] for found in search(rosemary, "ada"))


def test_chat_prints_the_answer_as_it_arrives_and_only_once(rosemary):
    with ModelStandIn("Aardvarks eat termites.") as model:
        rosemary.env |= model.env
        stall = model.stall(after=1)
        with subprocess.Popen(
            [*rosemary.command, "chat"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=rosemary.environment(),
            cwd=rosemary.cwd,
        ) as chat:
            chat.stdin.write(b"What do aardvarks eat?\n")
            chat.stdin.close()
            start = b""
            while b"Aardvarks" not in start and (more := chat.stdout.read1()):
                start += more
            stall.release()
            rest = chat.stdout.read()
    assert b"termites" not in start
    assert (start + rest).count(b"Aardvarks") == 1
    assert b"Aardvarks eat termites.\n" in start + rest
    assert chat.returncode == 0


def test_several_first_runs_at_once_each_print_only_a_token(tmp_path):
    rosemary = Rosemary(tmp_path / "home", migrated=False)
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda _: rosemary.run("token", "ada"), range(3)))
    assert [len(run.stdout.split()) for run in runs] == [1, 1, 1]
    assert len({run.stdout for run in runs}) == 3
    assert {run.stderr for run in runs} == {""}


def test_doctor_fails_only_when_something_is_wrong(rosemary):
    with ModelStandIn() as model:
        rosemary.env |= model.env
        said = rosemary.run("doctor").stdout
        assert "problem" not in said
        assert "warning  The model did not call a tool" in said
    rosemary.env |= {
        "SLACK_BOT_TOKEN": "xoxb-lonely",
        "SLACK_API_URL": f"http://127.0.0.1:{free_port()}/",
    }
    rosemary.home.chmod(0o755)
    done = rosemary.run("doctor", check=False)
    problems = "".join(line for line in done.stdout.splitlines() if line.startswith("problem"))
    assert done.returncode == 1
    assert "SLACK_APP_TOKEN" in problems
    assert "model" in problems.lower()
    assert "chmod 700" in problems


def test_manage_py_offers_our_subcommands_and_djangos(tmp_path):
    manage = Rosemary(tmp_path / "home", command=[sys.executable, MANAGE])
    manifest = manage.run("manifest")
    assert json.loads(manifest.stdout)["settings"]["socket_mode_enabled"]
    assert "manifest_json=" in manifest.stderr
    assert "[X] 0001_initial" in manage.run("showmigrations", "bot").stdout
