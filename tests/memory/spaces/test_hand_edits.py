import time

import pytest

from memory import StoreError
from memory.index.catalog import Catalog
from memory.spaces import facts, lookup, preferences
from memory.storage.local import LocalBackend
from memory.upkeep import forgetting
from tests.support.places import ANN, BOARD, GENERAL, found, holding, reply, said, say

FACTS = "users/ann/semantic/remembered.md"
SEGMENT = "users/ann/episodic/sessions/s/000001.md"
EDITORS = {
    "plain": str.encode,
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "stars": lambda text: text.replace("\n- ", "\n* ").encode(),
    "no final newline": lambda text: text.rstrip().encode(),
    "formatter": lambda text: text.replace("-->\n>", "-->\n\n>").encode(),
    "wrapping": lambda text: text.replace("boat is ", "boat is\n  ").encode(),
}


@pytest.mark.parametrize("save", EDITORS.values(), ids=EDITORS)
def test_an_edit_is_read_and_outlives_later_writes(catalog, files, save):
    blue = facts.remember(catalog, ANN, "The boat is blue.")
    doomed = facts.remember(catalog, ANN, "The boat is stolen.")
    say(catalog, ANN, "s", "I live in Oslo.")
    typed = (files / FACTS).read_text().replace("blue", "green")
    (files / FACTS).write_bytes(save(f"{typed}\nA stray note.\n\n- Zoë has the key.\n"))
    typed = (files / SEGMENT).read_text().replace("Oslo", "Tromsø")
    (files / SEGMENT).write_bytes(save(f"A stray note.\n\n{typed}### Ann, 2024-01-02\n> Typed.\n"))

    facts.remember(catalog, ANN, "The oars are new.")
    say(catalog, ANN, "s", "Later.")
    forgetting.forget(catalog, [doomed])

    kept = lookup.list_by_kind(catalog, [ANN], "fact")
    assert [f.text for f in kept] == [
        "The boat is green.",
        "A stray note.",
        "Zoë has the key.",
        "The oars are new.",
    ]
    assert kept[0].id == blue.id
    assert said(catalog, ANN, "s") == ["I live in Tromsø.", "Typed.", "Later."]
    assert len(holding(files, "a stray note")) == 2
    assert not holding(files, "stolen")


def test_new_changed_and_deleted_files_are_searched_without_a_restart(store, files):
    store.remember(ANN, "The gate code is 1111.")
    store.add_message(store.start_session(ANN), "The gate squeaks.")
    assert len(found(store, [ANN], "gate")) == 2
    next(files.rglob("000001.md")).unlink()
    (files / FACTS).write_text((files / FACTS).read_text().replace("1111", "2222"))
    (files / "users/ann/semantic/garden.md").write_text("1. The gate is red.")
    expected = {"The gate code is 2222.", "The gate is red."}
    deadline = time.monotonic() + 20
    while set(found(store, [ANN], "gate")) != expected and time.monotonic() < deadline:
        time.sleep(0.05)
    assert set(found(store, [ANN], "gate")) == expected


def test_an_edit_saved_during_a_write_survives_with_it(files, tmp_path):
    edits = ["- Typed meanwhile.\n"]

    class Interrupted(LocalBackend):
        def write(self, key, data, expect, **options):
            if key == FACTS and expect and edits:
                (files / FACTS).write_text((files / FACTS).read_text() + edits.pop())
            return super().write(key, data, expect, **options)

    catalog = Catalog(tmp_path, None, backend=Interrupted(files))
    for text in ("One.", "Two."):
        facts.remember(catalog, ANN, text)
    kept = [fact.text for fact in lookup.list_by_kind(catalog, [ANN], "fact")]
    assert kept == ["One.", "Typed meanwhile.", "Two."]


@pytest.mark.parametrize(
    ("old", "new"),
    [('"drew_on":', '"drew_on"'), ("} -->", "}"), (" <!-- {", " {"), (", 20", ", 00x")],
)
def test_a_reply_with_damaged_metadata_is_kept_and_shown_to_nobody(catalog, store, files, old, new):
    reply(catalog, GENERAL, "s", "We buy Globex.", drew_on=frozenset([BOARD]))
    [segment] = files.rglob("000001.md")
    segment.write_text(segment.read_text().replace(old, new))
    say(catalog, GENERAL, "s", "Lunch?")
    assert found(store, [GENERAL], "Globex") == []
    assert "Globex" in segment.read_text()


def test_a_date_at_the_edge_of_the_calendar_breaks_nothing(catalog, store, files):
    say(catalog, ANN, "s", "Fine.")
    with (files / SEGMENT).open("a") as segment:
        segment.write("### Ann, 0001-01-01T00:00+09:00\n> Ancient.\n")
    assert [session.messages for session in store.sessions(ANN)] == [1]


def test_mistyped_preferences_are_neither_used_nor_overwritten(catalog, files):
    preferences.update(catalog, ANN, {"name": "Ann"})
    path = files / "users/ann/identity/preferences.json"
    path.write_text('{"name": "Ann", "timezone": 5, "theme": "dark"}')
    assert preferences.read(catalog, ANN) == {"name": "Ann", "theme": "dark"}
    path.write_text('{"name": "Ann",')
    with pytest.raises(StoreError, match="mend it"):
        preferences.update(catalog, ANN, {"language": "fr"})
    assert path.read_text() == '{"name": "Ann",'
