"""Each format's traps, and input as people really save it."""

import json
import sqlite3
from collections import Counter
from contextlib import closing
from datetime import UTC, datetime

import pytest

from bot.access import people
from bot.actions.imports import run
from memory.errors import InvalidInput
from tests.support import exports
from tests.support.exports import SAMPLES, claude_turn, encoded, zipped
from tests.support.talking import on_disk


def test_every_public_sample_gives_its_expected_answers(shared_data, home, found, stored):
    samples = json.loads((shared_data / "exports/expected.json").read_text())["samples"]
    for name, expected in samples.items():
        who, path = people.identify_local(name), shared_data / "exports" / name
        report = run.start(who, path)
        for figure in ("format", "conversations", "human_messages"):
            assert report[figure] == expected[figure], name
        spoken = [item for item in stored(who=who) if item.role == "user"]
        by_speaker = Counter(item.speaker for item in spoken)
        assert sorted(by_speaker.values()) == sorted(expected["by_author"].values()), name
        for phrase in expected["phrases"]:
            assert any(phrase["text"] in item.text for item in found(phrase["text"], who)), name
        for words in expected.get("not_said_by_a_human", ()):
            assert not any(words in item.text for item in spoken), name
        for key in ("abandoned_branch_only", "not_a_fact_about_the_user"):
            assert not any(
                on_disk(home / "memory" / who.space.path, w) for w in expected.get(key, ())
            )
        assert run.start(who, path)["new"] == 0, name
    assert not on_disk(home, "xoxe-")


@pytest.mark.parametrize("format", SAMPLES)
def test_however_an_export_was_saved_it_gives_the_same_memory(format, home, saved, stored):
    clean = SAMPLES[format]

    def each(change):
        return dict(change(name, content) for name, content in clean.items())

    def upper(name):
        stem, _, extension = name.rpartition(".")
        return f"{stem}.{extension.upper()}"

    junk = {f"__MACOSX/Export/._{name}": b"\0\5\26\7" for name in clean}
    ways = [
        saved(clean),
        saved(clean, packed=False),
        saved({"part-1.zip": zipped(clean)}),
        saved(each(lambda name, content: (f"Export/{upper(name)}", content)) | junk),
        *(
            saved({name: encoded(content, encoding, "\r\n") for name, content in clean.items()})
            for encoding in ("utf-8-sig", "utf-16", "utf-16-be", "cp1252")
        ),
    ]
    results = []
    for number, path in enumerate(ways):
        who = people.identify_local(f"person {number}")
        report = run.start(who, path) | {"id": ""}
        kinds = ("message", "document", "profile", "workflow")
        results.append((report, sorted(item.text for k in kinds for item in stored(k, who))))
    assert results[0][0]["format"] == format
    assert any("café" in text for text in results[0][1])
    assert results == [results[0]] * len(ways)


def test_chatgpt_keeps_the_branch_that_was_seen_and_only_what_was_said(bring, stored):
    chat = exports.chatgpt("c1", "first try", "answer\ue200cite\ue202turn0\ue201", "thanks")
    nodes = chat["mapping"]
    nodes["edit"] = {**nodes["n0"], "message": {**nodes["n0"]["message"], "content": "discarded"}}
    nodes["n2"]["message"]["content"] = {
        "content_type": "multimodal_text",
        "parts": [{"asset_pointer": "x"}, {"content_type": "audio_transcription", "text": "aloud"}],
    }
    secret = exports.chatgpt("c2", "off the record", is_do_not_remember=True)
    report = bring({"conversations-000.json": [{"id": "folder"}, chat, secret]})

    assert [(item.author, item.text) for item in stored()] == [
        ("me", "first try"),
        ("ChatGPT", "answer"),
        ("me", "aloud"),
    ]
    assert stored()[0].at == datetime.fromtimestamp(1700000000.5, UTC)
    assert report["skipped"] == 3


def test_claude_is_put_in_order_and_its_attachments_become_documents(bring, stored):
    thinking = [{"type": "thinking", "thinking": "hmm"}, {"type": "text", "text": "Answer"}]
    pasted = [{"file_name": "mail.txt", "extracted_content": "I am a surgeon"}]
    chat = exports.claude(
        claude_turn("b", "assistant", "hmm Answer", 2, content=thinking, parent_message_uuid="a"),
        claude_turn("a", "human", "Question", attachments=pasted, parent_message_uuid="0"),
        claude_turn("x", "assistant", "Regenerated away", 1, parent_message_uuid="a"),
    )
    bring({"conversations.json": [chat], "memories.json": [{"conversations_memory": "Likes tea"}]})

    assert [item.text for item in stored()] == ["Question", "Answer"]
    assert {(item.author, item.text) for item in stored("document")} == {
        ("mail.txt", "I am a surgeon"),
        ("Claude's saved memory", "Likes tea"),
    }


def test_slack_keeps_authors_and_threads_and_reports_a_damaged_day(bring, stored):
    report = bring(exports.slack() | {"general/2024-03-03.json": '[{"ts": "17'})
    by_text = {item.text: item for item in stored()}

    assert by_text["The café offsite is in Wombatville, @bo"].speaker == "slack-t1-u1"
    assert by_text["I do"].session == by_text["Who drives?"].session
    assert len({item.session for item in stored()}) == 3
    assert "unreadable: general/2024-03-03.json is cut short (line 1)." in report["reasons"]


def test_a_discord_csv_survives_a_spreadsheet(bring, stored):
    rows = ["Report", "Contents; ID; Timestamp", "one; 1.213E+18; 2024-03-01 09:00:00", ";;"]
    report = bring({"c1/messages.csv": "\n".join([*rows, "two; 1.213E+18; 2024-03-01 09:01:00"])})
    assert [(item.text, item.at.minute) for item in stored()] == [("one", 0), ("two", 1)]
    assert report["skipped"] == 0


def test_the_always_on_agents_memories_keep_their_annotations(me, tmp_path, found):
    path = tmp_path / "memory.db"
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(
            "CREATE TABLE memories "
            "(id, source, raw_text, summary, entities, topics, importance, created_at)"
        )
        row = (
            1,
            "notes.txt",
            "The kiln fires on Fridays",
            "Kiln day",
            '["Kiln"]',
            "[]",
            0.8,
            "2025-03-01",
        )
        database.execute("INSERT INTO memories VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)

    assert run.start(me, path)["format"] == "always-on-memory"
    (item,) = found("fires")
    assert (item.author, item.at.year) == ("notes.txt", 2025)
    assert (item.details["entities"], item.details["importance"]) == (["Kiln"], 4)


def test_claudes_export_in_several_zips_is_read_together_or_one_by_one(bring, stored):
    project = {"uuid": "p1", "name": "Kiln", "docs": [{"filename": "a.md", "content": "Cone 6"}]}
    parts = {
        "memories-000.zip": {"memories/a1.json": {"conversations_memory": "Ada keeps bees"}},
        "projects-000.zip": {"projects/p1.json": project},
        "conversations-000.zip": SAMPLES["claude"],
    }
    manifest = {"manifest-1.json": {"data_files": [{"export_url": "https://claude.example/1"}]}}
    with pytest.raises(InvalidInput, match="download the ZIPs"):
        bring(manifest)
    together = {name: zipped(files) for name, files in parts.items()}
    assert bring(together | manifest, dry=True)["new"] == 3
    assert [bring(files)["format"] for files in parts.values()] == ["claude"] * 3
    assert {item.text for item in stored("document")} == {"Ada keeps bees", "Cone 6"}


def test_two_assistants_exports_in_one_folder_are_not_taken_for_one(bring):
    with pytest.raises(InvalidInput, match="import each alone"):
        bring({f"{name}.zip": zipped(SAMPLES[name]) for name in ("chatgpt", "claude")})


@pytest.mark.parametrize(
    ("format", "attached"),
    [
        ("discord-chat-exporter", "general.json_Files/mods-1F2E.zip"),
        ("slack", "__uploads/F1/photos.zip"),
        ("chatgpt", "User Online Activity/Files_a1-files-0001.zip"),
    ],
)
def test_a_broken_zip_that_someone_once_attached_stops_no_import(format, attached, bring):
    assert bring(SAMPLES[format] | {attached: b"PK\x03\x04 cut"})["format"] == format


def test_a_discord_channel_with_a_comment_above_it_is_named_as_unreadable(bring):
    files = SAMPLES["discord-chat-exporter"]
    report = bring(files | {"b.json": b"// mine\n" + encoded(files["general.json"])})
    assert [reason for reason in report["reasons"] if "b.json" in reason]


def test_orbits_headings_may_have_no_break_spaces(bring):
    files = SAMPLES["orbit"]
    report = bring({name: text.replace(" ", "\xa0") for name, text in files.items()})
    assert (report["human_messages"], report["notes"]) == (1, 2)


def test_slack_keeps_forwards_and_bots_posts_as_quotations(bring, stored):
    forward = {"is_share": True, "author_name": "Tom", "text": "The engineer is Iolo, <@U2>"}
    alert = {"subtype": "bot_message", "username": "CI", "attachments": [{"text": "No disk"}]}
    own = {"user": "U9", "bot_id": "B9", "bot_profile": {"name": "Rosemary"}, "text": "Noted"}
    day = [
        {"ts": "1709280000.1", "user": "U1", "text": "Keep this", "attachments": [forward]},
        {"ts": "1709280001.1", "thread_ts": "1709280001.1", **alert},
        {"ts": "1709280002.1", "thread_ts": "1709280001.1", "user": "U2", "text": "On it"},
        {"ts": "1709280003.1", **own},
    ]
    lists = {name: exports.slack()[name] for name in ("users.json", "channels.json")}
    report = bring(lists | {"general/2024-03-01.json": day})

    kept, posted, reply = sorted(stored(), key=lambda item: item.at)
    assert kept.text == "Keep this\n\nForwarded from Tom: “The engineer is Iolo, @bo”"
    assert kept.details["own"] == len("Keep this")
    assert (posted.author, posted.role, posted.text) == ("CI", "tool", "Embedded: “No disk”")
    assert posted.session == reply.session != kept.session
    assert (report["human_messages"], report["skipped"]) == (2, 1)


def test_discord_keeps_forwards_bots_posts_replies_and_titles(bring, stored, home):
    thread = exports.discord_channel(
        "700000000000000005", "Seed swap", "Where?", "GuildPublicThread"
    )
    (first,) = thread["messages"]
    reference = {"messageId": first["id"]}
    alert = [{"title": "Booking", "fields": [{"name": "Room", "value": "12"}]}]
    others = [
        {"content": "", "reference": reference, "forwardedMessage": {"content": "At Elm hall"}},
        {"content": "", "author": {"name": "Desk", "isBot": True}, "embeds": alert},
        {"content": "Thanks", "type": "Reply", "reference": reference},
        {"content": "Noted", "author": {"name": "Rosemary", "isBot": True}},
    ]
    for number, other in enumerate(others, 1):
        thread["messages"].append(first | other | {"id": str(int(first["id"]) + number)})
    assert bring({"thread.json": thread})["skipped"] == 1
    assert [
        (i.text, i.role, i.details.get("own"), i.details.get("reply_to")) for i in stored()
    ] == [
        ("Where?", "user", None, None),
        ("Forwarded: “At Elm hall”", "user", 0, None),
        ("Embedded: “Booking\nRoom: 12”", "tool", 0, None),
        ("Thanks", "user", None, first["id"]),
    ]
    assert any("# Seed swap" in path.read_text() for path in home.rglob("*.md"))
