"""What a program can't do, and that the next one still runs."""

import select
import socket

import pytest

from bot.assistant.deep_recall import sandbox


@pytest.fixture
def run(monkeypatch):
    monkeypatch.setenv("PLANTED", "zanzibar")
    with sandbox.start({"double": lambda number: 2 * number}) as run:
        yield run
        assert run("print('still', 'here')") == "still here"


def test_a_program_has_its_functions_the_promised_modules_and_its_variables(run):
    assert run("import re, json, collections\nn = double(len(re.findall('a', 'banana')))")
    assert run("json.dumps(collections.Counter([n, n]).most_common(1))") == "'[[6, 2]]'"
    assert run("n +").startswith("Error")
    assert run("print(n)\ndouble()").startswith("6\nError")


def test_it_reaches_no_file_variable_or_socket(run, tmp_path):
    (secret := tmp_path / "secret").write_text("zanzibar")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        for program in (
            f"open({str(secret)!r}).read()",
            f"open({str(tmp_path / 'new')!r}, 'w').write('x')",
            f"from pathlib import Path\nPath({str(secret)!r}).read_text()",
            f"import os\nos.listdir({str(tmp_path)!r})",
            "import os\nos.environ['PLANTED']",
            "import os\nos.getenv('PLANTED')",
            f"import socket\nsocket.create_connection({listener.getsockname()})",
            "import subprocess",
            "import bot.core.services",
            "double.__globals__",
        ):
            printed = run(program)
            assert printed.startswith("Error"), program
            assert "zanzibar" not in printed
        assert select.select([listener], [], [], 0)[0] == []
    assert list(tmp_path.iterdir()) == [secret]


@pytest.mark.parametrize(
    ("program", "complaint"),
    [
        ("while True:\n    pass", "TimeoutError"),
        ("import time\ntime.sleep(60)", "TimeoutError"),
        ("kept = []\nwhile True:\n    kept.append('x' * 10**7)", "MemoryError"),
        ("def down():\n    down()\ndown()", "RecursionError"),
        ("while True:\n    double(1)", "suspension"),
        ("while True:\n    print('x' * 100)", "Too much was printed"),
        ("1\n" * sandbox.PROGRAM_CHARS, "too long"),
    ],
    ids=["loop", "sleep", "memory", "recursion", "calls", "output", "length"],
)
def test_it_is_stopped_at_each_limit(monkeypatch, program, complaint):
    if complaint in {"TimeoutError", "Too much was printed"}:
        monkeypatch.setattr(sandbox, "SECONDS", 0.5)
    with sandbox.start({"double": lambda number: 2 * number}) as run:
        printed = run(program)
        assert complaint in printed
        assert len(printed) < sandbox.OUTPUT_CHARS + 400
        assert run("double(2)") == "4"
