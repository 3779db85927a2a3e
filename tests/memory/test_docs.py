import re
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pytest

import memory
from tests.support.places import ANN, found

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


@pytest.mark.e2e
def test_the_python_example_prints_what_it_says_and_needs_no_django(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    [example] = blocks("python.md", "python")
    script = f"{example}\nimport sys\nassert 'django' not in sys.modules"
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert [printed] == blocks("python.md", "text")


def test_the_file_examples_are_read(store, files):
    paths = ["episodic/sessions/s/000001.md", "semantic/remembered.md"]
    for path, text in zip(paths, blocks("file-format.md", "markdown"), strict=True):
        (files / "users/ann" / path).parent.mkdir(parents=True)
        (files / "users/ann" / path).write_text(text)
    messages = store.messages(store.sessions(ANN)[0])
    assert messages[0].text == "We booked the ferry.\n\nIt leaves on 3 June."
    assert store.forget(messages[0]) == messages
    assert "The spare key is with Zoë." in found(store, [ANN], "key")
    assert store.search([ANN], "seasick")[0].item.author == "Ann"


def test_the_python_page_lists_the_public_names_and_every_method_of_the_store():
    page = (DOCS / "python.md").read_text()
    methods, values = page.split("| Method |")[1].split("## Values")
    assert set(re.findall(r"`(\w+)\(", methods)) == {n for n in vars(memory.Store) if n[0] != "_"}
    rows = dict(re.findall(r"^\| `(\w+)` \| (.*)", values, re.MULTILINE))
    assert {*rows, "Store", "StoreError"} == set(memory.__all__)
    for name, row in rows.items():
        listed = set(re.findall(r"`(\w+)`", row))
        assert listed <= {field.name for field in fields(getattr(memory, name))}
