"""A file that is given again, the same or changed."""

from bot.access import audience, channels
from bot.actions import documents, forgetting
from bot.core import services
from bot.events import Attachment
from memory.documents import library, reading
from memory.documents.library import Document
from memory.documents.splitting import Part
from tests.support.talking import deliver, on_disk

NOTES = b"# Kiln\nThe kiln is blue.\n# Glaze\nThe glaze is celadon."
CHANGED = NOTES.replace(b"celadon", b"tenmoku")
RTF = rb"{\rtf1 The cr\'e8che opens early}"


def post(talker, place, data, name="notes.md"):
    file = Attachment(name, len(data), lambda: data)
    deliver(talker.message("", place, attachments=(file,)))


def list_current(place):
    found = documents.list_documents([channels.get_space(place)])
    return [each for each in found if not each.replaced_by]


def test_a_forgotten_passage_comes_back_with_an_upload(me, stored):
    document = documents.add_file(me, "notes.md", NOTES).document
    kiln, glaze = documents.read_contents(document)[0]
    forgetting.remove([kiln])
    assert documents.add_file(me, "notes.md", NOTES).changes == (reading.RESTORED,)
    back, same = documents.read_contents(document)[0]
    assert (back.text, same) == (kiln.text, glaze)
    assert not documents.add_file(me, "notes.md", NOTES).changes
    assert len(stored("document")) == 2


def test_a_forgotten_passage_stays_out_of_a_file_that_is_posted_again(me, stored):
    document = documents.add_file(me, "notes.md", NOTES).document
    forgetting.remove(documents.read_contents(document)[0][:1])
    result = documents.add(me, Document(me.space, "", "notes.md", "attachment", link="x"), NOTES)
    assert documents.describe_result(result).endswith(library.LEFT_OUT)
    assert len(stored("document")) == 1


def test_a_document_stored_as_source_is_read_again(me, stored, home):
    old = Document(me.space, library.compute_id(RTF), "a.rtf", "upload", speaker=me.id)
    library.store(services.get_catalog(), old, [Part("line 1", RTF.decode())])
    assert documents.add_file(me, "a.rtf", RTF).changes == (reading.READ_AGAIN,)
    assert [item.text for item in stored("document")] == ["The crèche opens early"]
    assert not on_disk(home / "memory", "rtf1")


def test_a_passage_edited_by_hand_outlasts_an_upload(me, home, stored):
    documents.add_file(me, "notes.md", NOTES)
    (path,) = (home / "memory").rglob("documents/*/000001.md")
    path.write_text(path.read_text().replace("blue", "green"))
    assert not documents.add_file(me, "notes.md", NOTES).changes
    assert "green" in path.read_text()


def test_a_changed_file_takes_the_place_of_the_old_one_which_is_kept(me, found):
    def glazes():
        return [item.text.split()[-1] for item in found("glaze") if "glaze" in item.text]

    old = documents.add_file(me, "notes.md", NOTES).document
    assert documents.add_file(me, "notes.md", CHANGED).changes == (reading.REPLACES,)
    assert glazes() == ["tenmoku."]
    assert "celadon" in documents.read_contents(old)[0][1].text
    matches, _ = forgetting.find_matches(me, audience.get_private_reach(me), "celadon", 5)
    assert [item.author for item in matches] == ["notes.md, Glaze"]

    documents.add_file(me, "notes.md", NOTES)
    assert glazes() == ["celadon."]


def test_only_one_persons_like_files_of_one_name_are_versions(ada, bo, general):
    post(ada, general, NOTES)
    post(bo, general, CHANGED)
    post(ada, general, b"Minutes: nobody came.")
    post(ada, general, NOTES + b"!", "notes.md.txt")
    assert len(list_current(general)) == 4
    post(ada, general, NOTES + b"\nIt is shiny.")
    assert len(list_current(general)) == 4
    assert library.compute_id(NOTES) not in {each.id for each in list_current(general)}


def test_pasted_texts_of_one_name_are_not_versions(me):
    documents.add_text(me, "The kiln is blue")
    assert not documents.add_text(me, "The kiln is hot").changes
