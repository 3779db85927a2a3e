import shutil
import threading
import zipfile

import pytest
from django.core.management import call_command

from bot.access import people, tokens
from bot.actions import erasure, exports, forgetting, recall
from bot.actions.imports import run
from bot.core import services
from bot.errors import Refused
from bot.jobs import runner
from bot.models import Conversation, Identity, ScheduledItem
from bot.operations import backups
from memory import Space
from memory.index.catalog import Catalog
from memory.spaces import preferences, transcripts
from memory.spaces.transcripts import Message
from tests.support.talking import Talker, on_disk

pytestmark = pytest.mark.usefixtures("snapshots")


@pytest.fixture
def archive(tmp_path):
    return tmp_path / "backup.zip"


def found(talker, query):
    return [hit.item for hit in recall.search(talker.identity, query)]


def texts(talker, query):
    return [item.text for item in found(talker, query) if item.role == "user"]


def test_an_empty_home_gives_the_same_answers_and_takes_the_same_token(
    ada, archive, settings, tmp_path
):
    ada.say("My wombat is Gus")
    ada.command("remember The wombat eats at six")
    token = tokens.issue_token(ada.identity)
    ada.say("A slip")
    ada.command(f"forget {found(ada, 'slip')[0].id}")
    before = found(ada, "wombat")
    count = backups.create(archive).files

    call_command("flush", interactive=False)
    settings.HOME = tmp_path / "new"
    people.identify_local("operator", operator=True)  # The site has been started once.
    assert {"The database is restored.", f"Files restored: {count}"} <= {*backups.restore(archive)}
    assert tokens.find_token_holder(token) == ada.identity
    assert found(ada, "wombat") == before
    assert Talker.local("Bo").say("Hello").problem is None


def test_a_used_home_gets_back_what_it_lost_and_not_what_it_forgot(ada, archive, home):
    for text in ("My wombat is Gus", "My gerbil is Flo", "My llama is Sid", "My yak is Ned"):
        ada.say(text)
    backups.create(archive)
    forgetting.remove(found(ada, "wombat")[:1])
    forgetting.rewrite(found(ada, "Ned")[0], "My yak is Ted")
    ada.say("My emu is Kay")
    (segment,) = home.glob("memory/users/*/episodic/sessions/*/000001.md")
    records = segment.read_text().split("\n\n")
    segment.write_text("\n\n".join(record for record in records if "Flo" not in record))

    assert backups.KEPT in backups.restore(archive)
    said = [line for line in segment.read_text().splitlines() if line.startswith("> My")]
    assert [line.split()[-1] for line in said] == ["Flo", "Sid", "Ted", "Kay"]
    runner.run_all()
    assert on_disk(home, "wombat") == on_disk(home, "is Ned") == []
    assert backups.restore(archive)[-1] == backups.KEPT
    assert texts(ada, "gerbil")[0] == "My gerbil is Flo"


def test_a_reminder_that_was_cancelled_since_does_not_come_back(ada, archive, home):
    ada.command("remind in 1 hour to feed the wombat")
    ada.command("remind in 2 hours to feed the gerbil")
    backups.create(archive)
    ada.command(f"remind cancel {ScheduledItem.objects.order_by('due')[0].id}")
    on_disk(home / "memory", "gerbil")[0].unlink()

    backups.restore(archive)
    assert on_disk(home / "memory", "wombat") == []
    assert "gerbil" in ada.command("remind").text


def test_an_erased_person_stays_erased_even_with_the_old_database(ada, archive, home):
    bo = Talker.local("Bo")
    ada.say("My wombat is Gus")
    preferences.update(services.get_catalog(), ada.identity.space, {"name": "Wombat Fan"})
    bo.say("My gerbil is Flo")
    backups.create(archive)
    id = ada.identity.id
    erasure.erase_person(ada.identity, ada.identity.person)
    bo.command("pause")
    shutil.rmtree(home / "memory" / bo.identity.space.path)

    backups.restore(archive, database=True)
    assert on_disk(home, "wombat") == []
    assert not Identity.objects.filter(id=id).exists()
    assert texts(bo, "gerbil") == ["My gerbil is Flo"]
    assert bo.identity.person.paused


@pytest.mark.parametrize("database", [False, True])
def test_erasing_holds_for_what_has_no_tombstone(ada, archive, home, database):
    bo = Talker.local("Bo")
    ada.say("My gerbil is Flo")
    ada.command("remember The wombat eats at six")
    preferences.update(services.get_catalog(), bo.identity.space, {"name": "Wombat Fan"})
    backups.create(archive)
    on_disk(home / "memory" / ada.identity.space.path, "wombat")[0].unlink()
    for person in (ada, bo):
        erasure.erase_person(person.identity, person.identity.person)

    backups.restore(archive, database=database)
    assert on_disk(home, "wombat") == []
    assert not Identity.objects.exists()
    assert not Conversation.objects.exists()


@pytest.mark.parametrize("database", [False, True])
def test_what_an_erased_person_said_in_a_lost_channel_stays_out(team, archive, home, database):
    ada, bo = team.person("Ada"), team.person("Bo")
    general = team.channel("general", ada, bo)
    ada.say("My wombat is Gus", general)
    ada.command("remind in 1 hour to feed the wombat", general)
    bo.say("My gerbil is Flo", general)
    backups.create(archive)
    shutil.rmtree(home / "memory/teams")
    erasure.erase_person(ada.identity, ada.identity.person)

    backups.restore(archive, database=database)
    assert on_disk(home / "memory", "wombat") == []
    assert on_disk(home / "memory", "gerbil")


def test_importing_the_export_of_someone_once_erased_erases_nobody(ada, archive, tmp_path):
    bo = Talker.local("Bo")
    token = tokens.issue_token(bo.identity)
    backups.create(archive)
    erasure.erase_person(ada.identity, ada.identity.person)
    ada.say("My wombat is Gus")
    with (tmp_path / "out.zip").open("wb") as output:
        exports.write(ada.identity, output)
    run.start(bo.identity, tmp_path / "out.zip")

    backups.restore(archive, database=True)
    assert texts(bo, "wombat") == ["My wombat is Gus"]
    assert tokens.find_token_holder(token) == bo.identity


def test_a_paused_person_who_is_erased_gets_no_account_back(ada, archive):
    ada.say("My wombat is Gus")
    ada.command("pause")
    token = tokens.issue_token(ada.identity)
    backups.create(archive)
    erasure.erase_person(ada.identity, ada.identity.person)

    backups.restore(archive, database=True)
    assert tokens.find_token_holder(token) is None
    assert not Identity.objects.exists()
    assert ada.identity.person.paused


def test_an_account_made_again_after_erasing_survives_a_move_to_a_new_database(ada, archive):
    ada.say("My wombat is Gus")
    erasure.erase_person(ada.identity, ada.identity.person)
    token = tokens.issue_token(ada.identity)
    backups.create(archive)

    call_command("flush", interactive=False)
    backups.restore(archive)
    assert tokens.find_token_holder(token) == ada.identity


def test_a_backup_made_during_writing_holds_an_unbroken_history(home, archive, tmp_path):
    space, catalog, stop, written = (
        Space.person("ada"),
        services.get_catalog(),
        threading.Event(),
        [],
    )

    def write():
        while not stop.is_set() or len(written) < 20:
            transcripts.add(catalog, space, "s", [Message(f"{len(written)} {'word ' * 1000}")])
            written.append(True)

    stop.set()
    write()
    stop.clear()
    writer = threading.Thread(target=write)
    writer.start()
    try:
        backups.create(archive)
    finally:
        stop.set()
        writer.join()
    zipfile.ZipFile(archive).extractall(tmp_path / "copy")
    page = transcripts.read(Catalog(tmp_path / "copy", None), space, "s", [space], limit=10**6)
    assert page.total >= 20
    assert [int(item.text.split()[0]) for item in page.items] == list(range(page.total))


def test_a_damaged_backup_changes_nothing(ada, archive, home):
    ada.say("My wombat is Gus")
    backups.create(archive)
    shutil.rmtree(home / "memory/users")
    whole = archive.read_bytes()
    at = whole.index(b"000001.md") + 30
    for data in (b"", whole[:-40], whole[:at] + bytes(20) + whole[at + 20 :]):
        archive.write_bytes(data)
        with pytest.raises(Refused, match="damaged"):
            backups.restore(archive)
    assert on_disk(home, "wombat") == []
