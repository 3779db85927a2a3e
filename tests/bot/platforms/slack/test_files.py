"""Attachments in, and an export out."""

import io
import zipfile

import pytest

from tests.support.harness import wait_until

pytestmark = pytest.mark.slow


def test_an_attachment_is_remembered_privately_and_exported_by_dm(slack, prompt_for):
    ada, bo = slack.user("ada"), slack.user("bo")
    general, direct = slack.channel("general", [ada, bo]), slack.dm_channel(ada)
    assert "axolotls" in prompt_for(
        slack.share(ada, direct, "Read this", "a.txt", b"I keep axolotls")
    )
    assert "axolotls" not in prompt_for(slack.mention(ada, general, "What do I keep?"))

    assert slack.command(ada, general, "export").only_for == ada
    channel, content = slack.shared[-1]
    archive = zipfile.ZipFile(io.BytesIO(content))
    assert channel == direct
    assert b"axolotls" in b"".join(map(archive.read, archive.namelist()))


def test_a_file_that_slack_withholds_or_does_not_hold_is_explained(slack, monkeypatch):
    ada = slack.user("ada")
    direct = slack.dm_channel(ada)
    slack.answer(slack.share(ada, direct, "", "plan", b"x", is_external=True), "outside Slack")
    monkeypatch.setattr(slack, "scopes", slack.scopes - {"files:read"})
    slack.answer(slack.share(ada, direct, "", "a.txt", b"words"), "permission to read files")


def test_the_running_server_reads_a_file_dropped_in_a_persons_inbox(slack, server, prompt_for):
    ada = slack.user("ada")
    prompt_for(slack.dm(ada, "Hello"))
    home, id = server.rosemary.home, f"slack-{slack.team}-{ada}".lower()
    (home / "inbox" / id).mkdir()
    (home / "inbox" / id / "a.txt").write_text("The kiln is turquoise")
    wait_until(lambda: "turquoise" in server.rosemary.stored(f"users/{id}"))
    assert "turquoise" in prompt_for(slack.dm(ada, "What colour is the kiln?"))


def test_a_file_that_slack_says_is_deleted_leaves_memory(slack, server, prompt_for, ada):
    told = slack.share(ada, slack.dm_channel(ada), "Read this", "a.txt", b"I keep pangolins")
    prompt_for(told)
    assert "pangolins" in server.rosemary.stored()
    slack.delete_file(told, announced=["file_deleted"])
    wait_until(lambda: "pangolins" not in server.rosemary.stored())
