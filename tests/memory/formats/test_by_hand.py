"""Facts and steps as people type them."""

import pytest

from memory import Space
from memory.formats import steps
from memory.spaces import listings, preferences
from memory.upkeep import integrity

ANN = Space.person("ann")
KINDS = ("search", "ask", "remind")


def save(files, name, text):
    path = files / ANN.path / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def read_facts(catalog, files, text):
    save(files, "semantic/home.md", text)
    return {item.text for item in listings.list_by_kind(catalog, ANN, "fact")}


def find_problems(catalog):
    return [problem.text for problem in integrity.find_problems(catalog)]


def test_a_fact_is_read_with_any_bullet_or_none(catalog, files):
    marks = ["- ", "-\xa0", "-", "– ", "—", "•", "*", "1.", "2)\u2003", "", "\xa0 - ", "> "]
    text = "".join(f"{mark}Key {n} is red.\n\n" for n, mark in enumerate(marks))
    assert read_facts(catalog, files, text) == {f"Key {n} is red." for n in range(len(marks))}
    assert find_problems(catalog) == []


def test_what_only_looks_like_a_bullet_is_kept(catalog, files):
    lines = {"-5 °C bursts the pipe", "3.5 litres of oil", "**Bins** go out", "*Never* on Monday"}
    assert read_facts(catalog, files, "\n".join([*lines, "#garden is Bo's"])) == {
        *lines,
        "#garden is Bo's",
    }


def test_titles_rules_and_comments_are_no_facts(catalog, files):
    text = (
        "---\ntags:\n  - flat\n---\n# Home\n\nShed\n====\n<!-- a\nnote -->\n***\n-\n- One\n  two\n"
    )
    assert read_facts(catalog, files, text) == {"One two"}
    assert find_problems(catalog) == []


def test_metadata_that_an_editor_broke_up_is_named_and_never_read(catalog, files):
    text = '- Safe\n- Torn <!-- {"id":"a","quote":"the\nsecret\nplan"} -->\n"x" {"id":"b"}\nKept\n'
    assert read_facts(catalog, files, text) == {"Safe", "Kept"}
    (problem,) = find_problems(catalog)
    assert problem.startswith("Lines 2, 3, 4 and 5 of users/ann/semantic/home.md are not")


def test_doctor_names_the_lines_outside_any_workflow(catalog, files):
    save(files, "procedural/workflows.md", "# Mine\n\n##packing\n1. Go\n\n##\xa0trip\n1. Go\n")
    assert [i.text for i in listings.list_by_kind(catalog, ANN, "workflow")] == ["trip\n1. Go"]
    (problem,) = find_problems(catalog)
    assert problem.startswith("Lines 3 and 4 of")


@pytest.mark.parametrize(
    "marks",
    [
        ("1. ", "2.\xa0", "3. "),
        ("1.", "2.", "3."),
        ("– ", "– ", "– "),
        ("-", "•\t", "* [ ] "),
        ("", "", ""),
        ("1. ", "", "3. "),
        ("1. ", "2. ", ""),
        ("  1) ", "  2) ", "  3) "),
        ("Step 1: ", "Step 2: ", "Step 3: "),
        ("1. ", "\u200b2. ", "\ufeff3. "),
        ("1: ", "2 ", "3. "),
        ("a) ", "b) ", "- "),
    ],
)
def test_steps_are_read_with_any_bullet_or_none(marks):
    texts = ["Search: passport", "Ask: Which city?", "Write a packing list."]
    body = "\n".join(map("".join, zip(marks, texts, strict=True)))
    assert steps.split(body, KINDS) == ("", texts)


def test_a_step_keeps_its_later_lines_and_prose_has_no_steps():
    first = "Write it up.\nKeep it short.\n   - no jargon\n```\n- code\nAsk: code\n```"
    second = "Ask: Is there anything at all that you would like to add for the office in\nLondon?"
    assert steps.split(f"For Fridays.\n1. {first}\n2. {second}", KINDS) == (
        "For Fridays.",
        [first, second],
    )
    assert steps.split("Plan my trip.\nThen pack.", KINDS) == ("", [])


def test_doctor_names_a_preference_that_is_not_used(catalog, files):
    save(files, "identity/preferences.json", '{"name": "Ann\xa0👩\u200d💻", "timezone": "Mars"}')
    assert preferences.read(catalog, ANN) == {"name": "Ann\xa0👩\u200d💻"}
    (problem,) = find_problems(catalog)
    assert "time zone is unknown" in problem
