"""Many processes at once, and processes that are killed."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from memory import Space
from memory.index.catalog import Catalog
from memory.spaces import transcripts
from memory.storage.local import LocalBackend
from tests.support.harness import Rosemary

pytestmark = [pytest.mark.e2e, pytest.mark.slow]

ROOT = Path(__file__).parents[2]
WRITER = """
import sys
from config import startup
startup.start()
from bot.core import services
from memory import Space
from memory.spaces.transcripts import Message, add
print(flush=True)
input()
for n in range(25):
    own = Message(f"{sys.argv[1]} {n}" + " ok" * 300)
    for message in own, Message(f"all {n}", source_id=str(n)):
        add(services.get_catalog(), Space.person("ada"), "s", [message])
"""


@pytest.mark.parametrize("where", ["local", pytest.param("s3", marks=pytest.mark.servers)])
def test_eight_processes_writing_one_session_lose_and_double_nothing(where, request, tmp_path):
    rosemary = Rosemary(tmp_path / "home", {"DATABASE_URL": None})
    backend = LocalBackend(rosemary.home / "memory")
    if where == "s3":
        backend = request.getfixturevalue("bucket")
        rosemary.env |= request.getfixturevalue("s3").env() | {"ROSEMARY_STORAGE": str(backend)}
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    options |= {"env": rosemary.environment(), "cwd": rosemary.cwd}
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, n], **options) for n in "abcdefgh"]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        print(file=writer.stdin, flush=True)
    assert [writer.communicate() and writer.returncode for writer in writers] == [0] * 8

    ada, catalog = Space.person("ada"), Catalog(tmp_path, None, backend=backend)
    said = [
        item.text.split() for item in transcripts.read(catalog, ada, "s", [ada], limit=999).items
    ]
    for name in [*"abcdefgh", "all"]:
        assert [int(words[1]) for words in said if words[0] == name] == list(range(25))


def test_kills_in_each_kind_of_work_lose_double_and_bring_back_nothing():
    command = [sys.executable, "-m", "benchmarks.running.kills", "--each", "5"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    report = json.loads(done.stdout)
    assert set(report["kills"].values()) == {5}
    assert report["checked"]["forgotten"]
