"""Downloads that are redirected, and uploads that are slow."""

import asyncio

import pytest

from bot.errors import Refused
from bot.events import Attachment, Reply
from bot.platforms.slack import files
from bot.platforms.slack.outlet import Chat

TOKEN = "Bearer xoxb-stand-in"


def download(slack, *hops, name="a.txt"):
    """Fetch a file whose address leads through the others. Each is /files/ and its position."""
    slack.files[str(len(hops))] = b"words"
    slack.redirects = {
        str(n): f"{hop}/files/{n + 1}?{query}" for n, (hop, query) in enumerate(hops)
    }
    (file,) = files.list_attachments(
        {"files": [{"name": name, "url_private": f"{slack.url}/files/0"}]}
    )
    return file.fetch()


@pytest.fixture
def elsewhere(standin):
    """The same server under a name that is not Slack's."""
    return standin.url.replace("127.0.0.1", "localhost")


def test_the_token_follows_redirects_within_slack(standin):
    assert download(standin, (standin.url, ""), ("", ""), (standin.url, "")) == b"words"
    assert standin.downloads == [("127.0.0.1", TOKEN)] * 4


def test_another_host_never_gets_the_token(standin, elsewhere):
    assert download(standin, (elsewhere, ""), ("", "signature=1")) == b"words"
    assert standin.downloads == [("127.0.0.1", TOKEN), ("localhost", None), ("localhost", None)]


@pytest.mark.parametrize("name", ["a.txt", "a.html"])
def test_a_sign_in_page_is_not_taken_for_the_file(standin, name):
    standin.scopes.remove("files:read")
    with pytest.raises(Refused, match="permission"):
        download(standin, (standin.url, ""), name=name)


def test_a_fourth_redirect_or_another_protocol_is_refused(standin):
    with pytest.raises(Refused, match="too many times"):
        download(standin, *[(standin.url, "")] * 4)
    with pytest.raises(Refused, match="insecure"):
        download(standin, (standin.url.replace("http", "ftp"), ""))


def test_an_upload_may_take_longer_than_a_call(standin):
    chat, ada = Chat(standin.bot_token), standin.user("ada")
    standin.upload_seconds, call = 1.2, chat.client.conversations_open

    async def open_and_hurry(**arguments):
        opened = await call(**arguments)
        chat.client.timeout = 1  # Only now, so that a busy machine can't fail this call.
        return opened

    chat.client.conversations_open = open_and_hurry
    export = Reply("Done.", private=True, file=Attachment("a.zip", 2, lambda: b"PK"))
    assert "direct messages" in asyncio.run(chat.send_file(ada, export)).text
    assert standin.shared == [(standin.dm_channel(ada), b"PK")]
