"""Uploads, pasted text, and imports, on the site."""

import re
import tempfile
from importlib import import_module
from types import SimpleNamespace

from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection

from bot.actions import documents
from bot.actions.imports import run
from bot.jobs import runner
from bot.models import Import, Person
from tests.support import exports
from tests.support.standins.model import NOTHING_LEARNED
from tests.support.talking import in_database


def upload(caller, name, content, **fields):
    return caller.submit("/files/upload/", file=SimpleUploadedFile(name, content), **fields)


def test_a_document_sent_in_pieces_is_read_shown_and_forgotten_for_its_owner_alone(home, ada, bob):
    name, fields = "<b>kiln.md", {"purpose": "document", "upload": "1"}
    upload(ada, name, b"The kiln ", more="yes", **fields)
    assert upload(bob, name, b"is red", offset=9, **fields).status_code == 409
    assert upload(ada, name, b"is <i>blue", offset=9, **fields).json()["state"] == "ready"
    assert ada.found("kiln") == ["The kiln is <i>blue"]
    assert not list((home / "uploads").iterdir())

    path = f"/files/documents/{documents.list_documents([ada.identity.space])[0].id}/"
    assert "&lt;b&gt;kiln.md" in ada.sees("/files/")
    assert "is &lt;i&gt;blue" in ada.sees(path)
    assert "kiln" not in bob.sees("/files/")
    assert bob.submit(f"{path}forget/?space={ada.identity.space}").status_code == 404
    ada.submit(f"{path}forget/")
    assert not ada.found("kiln")


def test_a_changed_file_replaces_the_old_one_in_search_and_both_are_listed(ada):
    upload(ada, "kiln.txt", b"The kiln is blue", purpose="document")
    answer = upload(ada, "kiln.txt", b"The kiln is red", purpose="document").json()
    assert "takes the place" in answer["message"]
    assert ada.found("kiln") == ["The kiln is red"]
    assert ada.sees("/files/").count(">Replaced<") == 1


def test_a_large_piece_stays_out_of_the_systems_temporary_folder(ada, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    assert upload(ada, "a.zip", bytes(8 * 2**20), upload="1", more="yes").status_code == 200


def test_a_file_that_is_unreadable_or_too_large_is_explained(ada, monkeypatch):
    upload(ada, "a.pdf", b"%PDF-1.4", purpose="document")
    assert "The PDF is damaged" in ada.sees("/files/")
    monkeypatch.setattr(documents, "MAX_BYTES", 3)
    assert upload(ada, "a.txt", b"words", purpose="document").status_code == 413


def test_an_export_is_counted_imported_and_undone(ada, bob):
    packed = exports.zipped(exports.SAMPLES["slack"])
    assert "Messages: 4." in upload(ada, "a.zip", packed, dry="on").json()["message"]
    upload(ada, "a.zip", packed)
    assert "Importing" in ada.sees("/files/history/")
    runner.run_all()
    assert "4 new" in ada.sees("/files/history/")
    assert ada.found("Globex")

    path = f"/files/history/{run.list_imports(ada.identity).get().id}"
    assert "tokens" in ada.sees(f"{path}/learn/")
    assert bob.submit(f"{path}/undo/").status_code == 404
    ada.submit(f"{path}/undo/")
    assert not ada.found("Globex")


def test_pasted_text_is_found_and_its_result_opens_the_document(ada):
    ada.submit("/files/paste/", text="The kiln is blue", name="Pottery")
    (hit,) = ada("POST", "/memory/search", {"query": "kiln"})["results"]
    assert (hit["kind"], hit["author"]) == ("document", "Pottery")
    assert "All documents" in ada.sees("/memory/open/", id=hit["id"])


def test_rows_name_their_files_and_an_undo_says_what_a_later_import_keeps(ada):
    chats = [exports.chatgpt(word, word) for word in ("kiln", "glaze")]
    for name, held in (("<b>may.json", chats[:1]), ("june.json", chats)):
        upload(ada, name, exports.encoded(held))
        runner.run_all()
    assert re.findall(r">([^<>]+)\.json<", ada.sees("/files/history/")) == ["june", "&lt;b&gt;may"]
    assert "june" not in in_database()
    undo = f"/files/history/{run.list_imports(ada.identity).last().id}/undo/"
    ada.submit(undo)
    page = ada.sees("/files/history/")
    assert all(words in page for words in ("holds them too: 1.", "2 new"))
    assert ada.found("kiln") == ["kiln"]
    ada.submit(undo)
    assert "Already undone" in ada.sees("/files/history/")


def test_a_failed_import_stays_failed_when_it_is_learned_from(ada, model_server):
    chats = [exports.chatgpt(f"c{n}", f"I live in Town{n} these days") for n in range(3)]
    upload(ada, "cut.json", exports.encoded(chats)[:-50])
    runner.run_all()
    ada.submit(f"/files/history/{run.list_imports(ada.identity).get().id}/learn/")
    model_server.key = "revoked"
    runner.run_all()
    assert "Learning from it is held up" in ada.sees("/files/history/")
    model_server.key, model_server.reply = "stand-in-key", NOTHING_LEARNED
    runner.retry()
    runner.run_all()
    assert "Town0" in model_server.prompts()[-1]
    assert re.findall(r'class="state[^>]*>(\w+)', ada.sees("/files/history/")) == ["Failed"]


def test_an_upgrade_parts_learning_from_how_an_import_ended(ada):
    for id, error in (("whole", ""), ("cut", "It is cut short.")):
        Import.objects.create(id=id, identity=ada.identity, state="studied", error=error)
    Person.objects.update(username="ada")  # As unlinking used to leave it, with no password.
    migration = import_module("bot.migrations.0011_observed_health")
    migration.mend_rows(apps, SimpleNamespace(connection=connection))
    assert list(Import.objects.order_by("id").values_list("state", "learning")) == [
        ("failed", True),
        ("done", True),
    ]
    assert Person.objects.get().username is None


def test_a_last_piece_that_is_rate_limited_can_be_sent_again(ada, monkeypatch):
    monkeypatch.setenv("ROSEMARY_RATE_LIMIT", "1")
    fields = {"purpose": "document", "upload": "1"}
    for number in range(3):
        upload(ada, f"{number}.txt", b"Filler %d" % number, purpose="document")
    upload(ada, "kiln.md", b"The kiln ", more="yes", **fields)

    assert upload(ada, "kiln.md", b"is blue", offset=9, **fields).status_code == 429
    monkeypatch.setenv("ROSEMARY_RATE_LIMIT", "0")
    assert upload(ada, "kiln.md", b"is blue", offset=9, **fields).status_code == 200
    assert ada.found("kiln")[0] == "The kiln is blue"
