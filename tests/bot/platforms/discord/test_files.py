"""Attachments in, and an export out."""

import io
import zipfile

import pytest

from tests.support.harness import wait_until

pytestmark = pytest.mark.slow


def test_an_attachment_is_answered_from_and_goes_with_its_message(
    running, discord, model, general, ada
):
    text = f"{discord.bot.tag} What is this?"
    posted = ada.share(general, text, "lease.html", b"<p>It is due to Mr Pangolin.")
    general.wait_for("lease.html is saved")
    assert "Pangolin" in model.prompts()[-1]

    rosemary = running.server.rosemary
    assert "Pangolin" in rosemary.stored("teams")
    posted.delete()
    wait_until(lambda: "Pangolin" not in rosemary.stored("teams"))


def test_an_export_reaches_only_the_one_who_asks(general, ada):
    ada.share(ada.dms, "", "diary.txt", b"I keep axolotls")
    ada.dms.wait_for("diary.txt is saved")
    replies = ada.command(general, "export").replies
    (sent,) = wait_until(lambda: [reply for reply in replies if reply.file])
    archive = zipfile.ZipFile(io.BytesIO(sent.file))
    assert sent.ephemeral
    assert b"axolotls" in b"".join(map(archive.read, archive.namelist()))

    ada.mention(general, "memory export")
    wait_until(lambda: [reply for reply in ada.dms.replies if reply.file])
    assert not general.replies
