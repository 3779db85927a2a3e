import asyncio
import shutil

import pytest

from bot.access import channels
from bot.actions import documents, erasure
from bot.chat import dispatch, edits, resync
from bot.core import services
from bot.events import Attachment
from bot.models import Receipt
from memory.formats.quotes import Quote, QuoteKind
from memory.index.catalog import Catalog
from memory.upkeep import restoring
from tests.support.talking import deliver, edit, on_disk


def make_file(id, name="notes.txt", words="The vault code is quokka."):
    return Attachment(name, len(words), words.encode, id)


def post(talker, place, *files, text=""):
    deliver(message := talker.message(text, place, attachments=files))
    return message


def in_files(home, words):
    return [path for path in on_disk(home, words) if "cache" not in path.parts]


@pytest.mark.parametrize("old", [False, True])
def test_an_edit_takes_only_the_removed_file(ada, general, home, old):
    kept = make_file("F2", "other.txt", "Lunch is wombat pie.")
    message = post(ada, general, make_file("F1"), kept)
    if old:
        Receipt.objects.update(file="", link="")
    edit(message.id, "", attachments=(kept,))
    assert not in_files(home, "quokka")
    assert in_files(home, "wombat")


def test_a_deleted_file_goes_and_its_message_stays(ada, general, home):
    post(ada, general, make_file("F1"), text="Here is the axolotl list")
    edits.apply_file_deletion("slack", "F1")
    assert not in_files(home, "The vault code")
    assert in_files(home, "axolotl")


@pytest.mark.parametrize("way", ["message", "file", "erase"])
@pytest.mark.parametrize("first_goes", [True, False])
def test_a_file_posted_twice_goes_with_the_last(ada, bo, general, home, way, first_goes):
    posts = [
        (ada, "F1", "narwhal.txt", post(ada, general, make_file("F1", "narwhal.txt"))),
        (bo, "F2", "ocelot.txt", post(bo, general, make_file("F2", "ocelot.txt"))),
    ]
    going, staying = posts if first_goes else reversed(posts)

    def withdraw(talker, file, name, message):
        if way == "message":
            edits.apply_deletion("slack", message.id)
        elif way == "file":
            edits.apply_file_deletion("slack", file)
        else:
            erasure.erase_person(talker.identity, talker.identity.person)

    withdraw(*going)
    talker, _, name, message = staying
    (document,) = documents.list_documents([channels.get_space(general)])
    (part,), _ = documents.read_contents(document)
    assert (document.speaker, document.link) == (talker.identity.id, message.link)
    assert (part.speaker, part.link, part.author) == (talker.identity.id, message.link, name)
    assert not in_files(home, going[2])
    withdraw(*staying)
    assert not in_files(home, "quokka")


def test_a_restore_brings_back_no_name_of_a_deleted_file(ada, bo, general, home, tmp_path_factory):
    posts = [post(ada, general, make_file("F1")), post(bo, general, make_file("F2", "ocelot.txt"))]
    backup = tmp_path_factory.mktemp("backup")
    shutil.copytree(home / "memory", backup / "memory")
    for message in posts:
        edits.apply_deletion("slack", message.id)
    restoring.restore(Catalog(backup, None), services.get_catalog())
    assert not in_files(home, "ocelot") + in_files(home, "quokka")


def test_an_edit_follows_the_quotes(ada, general, home):
    deliver(message := ada.message("Look", general))
    edit(message.id, "Look", quotes=(Quote(QuoteKind.EMBED, "quokka prices"),))
    assert in_files(home, "quokka prices")
    edit(message.id, "Look")
    assert not in_files(home, "quokka")
    assert not in_files(home, '"own"')


@pytest.mark.parametrize("old", [False, True])
def test_a_message_with_only_a_file_is_rechecked_after_downtime(ada, general, home, old):
    message = post(ada, general, make_file("F1"))
    if old:
        Receipt.objects.update(file="", link="")

    async def reconnect():
        checked = asyncio.Event()

        async def recheck(id, link):
            assert (id, link) == (message.id, message.link)
            await dispatch.handle_deletion("slack", id)
            checked.set()

        async with resync.run_in_background("slack", recheck, 0):
            await asyncio.wait_for(checked.wait(), 30)

    asyncio.run(reconnect())
    assert not in_files(home, "quokka")
