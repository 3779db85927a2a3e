"""Taking everything out, and bringing it back."""

import io
import zipfile

import pytest

from bot.access import audience, people
from bot.actions import documents, exports, forgetting, pages, recall
from bot.actions.imports import run
from bot.core import services
from bot.jobs import runner
from memory.errors import InvalidInput
from memory.spaces import facts, revisions
from tests.support.exports import SAMPLES
from tests.support.talking import Talker, on_disk


@pytest.fixture
def exported(me, bring, tmp_path):
    for sample in SAMPLES.values():
        bring(sample)
    talker = Talker.local("me")
    talker.say("My bicycle is green")
    talker.command("remember I keep bees")
    Talker.local("neighbour").say("My locker code is quokka77")
    runner.run_all()
    with (tmp_path / "out.zip").open("wb") as output:
        exports.write(me, output)
    return tmp_path / "out.zip"


def snapshot(home, who):
    folder = home / "memory" / who.space.path
    files = {
        str(p.relative_to(folder)): p.read_bytes() for p in folder.glob("*/**/*") if p.is_file()
    }
    queries = ("Wombatville", "bees", "bicycle", "Helix")
    reach = audience.get_private_reach(who)
    return files, [[recall.serialise_hit(h, reach) for h in recall.search(who, q)] for q in queries]


def test_an_export_gives_an_empty_installation_the_same_files_and_results(
    home, settings, me, exported
):
    before = snapshot(home, me)
    settings.HOME = home.with_name("empty")
    report = run.start(me, exported)

    assert report["format"] == "rosemary"
    assert snapshot(settings.HOME, me) == before
    assert all(before[1])
    assert not on_disk(settings.HOME, "quokka77")
    assert run.start(me, exported)["new"] == 0
    run.take_back(run.get(me, report["id"]))
    assert not on_disk(settings.HOME, "Wombatville")
    assert not list(settings.HOME.rglob("session.md"))


def test_an_export_merges_into_another_persons_memory_as_theirs(exported, stored):
    Talker.local("new name").command("remember I play the oboe")
    who = people.identify_local("new name")
    run.start(who, exported)
    facts = {(item.text, item.speaker) for item in stored("fact", who)}
    assert facts == {("I keep bees", who.id), ("I play the oboe", who.id)}


def test_an_export_leaves_out_replies_from_a_channel_that_one_has_left(home, team):
    ada, bo = team.person("Ada"), team.person("Bo")
    board = team.channel("board", bo, ada, private=True)
    bo.say("The merger is with Globex", board)
    assert "Globex" in ada.say("Who is the merger with?").text

    def taken():
        exports.write(ada.identity, packed := io.BytesIO())
        with zipfile.ZipFile(packed) as archive:
            return b"".join(map(archive.read, archive.namelist()))

    assert b"Globex" in taken()
    team.slack.members[board.channel].remove(ada.speaker.id)
    team.refresh()
    assert b"Globex" not in taken()


def export_to(path, who):
    with path.open("wb") as output:
        exports.write(who, output)
    return path


def test_an_old_export_brings_back_nothing_made_from_what_was_forgotten(home, me, stored, tmp_path):
    Talker.local("me").say("I keep a quokka")
    said = next(item for item in stored() if item.role == "user")
    fact = facts.remember(
        services.get_catalog(), me.space, "Keeps a quokka", sources=[said.citation]
    )
    old = export_to(tmp_path / "old.zip", me)
    revisions.remove(
        services.get_catalog(), [fact.citation]
    )  # As a newer rollup replaces an older.
    forgetting.remove([said])
    run.start(me, old)
    assert not on_disk(home / "memory", "quokka")


def test_a_resumed_import_keeps_what_was_forgotten_and_written_again(
    home, settings, me, found, tmp_path, monkeypatch
):
    pages.save_workflow(me, "Release", "Tag the quokka")
    forgetting.remove(found("quokka"))
    pages.save_workflow(me, "Release", "Tag the quokka")
    path = export_to(tmp_path / "out.zip", me)
    settings.HOME = home.with_name("empty")
    monkeypatch.setattr(run, "PROGRESS_SECONDS", 0)
    run.start(me, path, watcher=lambda _: any(settings.HOME.rglob("tombstones.txt")))
    run.start(me, path)
    assert found("quokka")


def unpacked(who):
    exports.write(who, packed := io.BytesIO())
    with zipfile.ZipFile(packed) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_a_damaged_record_is_named_and_brings_back_nothing_forgotten(home, me, bring, found):
    Talker.local("me").command("remember I keep a quokka")
    Talker.local("me").command("remember I keep bees")
    files = unpacked(me)
    (name,) = (name for name in files if name.endswith("remembered.md"))
    forgetting.remove(found("quokka"))
    (home / name).unlink()

    report = bring(files | {name: files[name].replace(b'"author"', b"author", 1), "stray.md": "x"})
    assert list(report["reasons"]) == [
        "unreadable: line 3 of semantic/remembered.md is not understood.",
        "files outside the export's memory folders",
    ]
    assert on_disk(home / "memory", "bees")
    assert not on_disk(home / "memory", "quokka")


def test_a_whole_export_mends_what_a_damaged_one_left_out(home, settings, me, bring):
    documents.add_text(me, "The kiln is blue", "pottery")
    documents.add_text(me, "The bees swarm", "hives")
    files = unpacked(me)
    (name,) = (name for name in files if b"kiln" in files[name])
    settings.HOME = home.with_name("empty")
    with pytest.raises(InvalidInput, match="json is damaged"):
        bring(files | {"rosemary-export.json": {"rosemarx": 1}})
    assert bring(files | {name: bytes(50)})["skipped"] == 1
    misnamed = {key.removesuffix("000001.md") if key == name else key: files[key] for key in files}
    assert bring(misnamed, dry=True)["skipped"] == 1
    runner.run_all()
    bring(files)
    assert {document.name for document in documents.list_documents([me.space])} == {
        "pottery",
        "hives",
    }


def test_show_and_export_hold_ones_own_part_in_the_channels_in_reach(home, team, bring):
    ada, bo, namesake = team.person("Ada"), team.person("Bo"), team.person("Ada")
    eng, board = (
        team.channel("eng", bo, ada, namesake),
        team.channel("board", bo, ada, private=True),
    )
    bo.command("listen on", eng)
    for text in ("The kiln is hot", "## The kiln is cold"):
        ada.say(text, eng, addressed=False)
    bo.say("The wheel is broken", eng, addressed=False)
    ada.say("memory remember I fire pots on Fridays", eng)
    bo.say("memory remember Ada owns the glaze room", eng)
    bo.say("memory remember Adam owns the van", eng)
    namesake.say("memory remember Ada is new here", eng)
    ada.say("The merger is with Globex", board)

    shown = ada.command("show").text
    assert "3 messages of yours and 2 facts" in shown
    assert "#eng (2), #board (1)" in shown
    assert "glaze room" in shown
    assert "0 messages" not in shown
    ada.say("I keep bees")
    files = unpacked(ada.identity)
    taken = b"".join(files.values()).decode()
    assert all(word in taken for word in ("is hot", "is cold", "Fridays", "glaze room", "Globex"))
    assert not any(word in taken + shown for word in ("wheel", "van", "new here"))
    assert list(bring(files)["reasons"]) == [
        "files of what was said in channels, which are only for reading"
    ]

    team.slack.members[board.channel].remove(ada.speaker.id)
    team.refresh()
    assert "board" not in ada.command("show").text
    assert b"Globex" not in b"".join(unpacked(ada.identity).values())
    ada.command(f"forget {recall.search(ada.identity, 'kiln hot')[0].item.id}")
    assert b"is hot" not in b"".join(unpacked(ada.identity).values())
    assert "1 message of yours" in ada.command("show").text
