"""The WebSocket, MCP and the limit on bodies, which Django's middleware never sees."""

import asyncio
import http.client
import json
from contextlib import closing

import httpx2
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from bot.models import Token

STREAM = "/ws/api/v1/agent/stream"


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def until_the_end(socket):
    events = [json.loads(socket.recv(30))]
    while events[-1]["type"] not in {"done", "error"}:
        events.append(json.loads(socket.recv(30)))
    return events


def exchange(socket, **request):
    socket.send(json.dumps(request))
    return until_the_end(socket)


def test_the_socket_streams_an_answer_and_compacts(site, ada, model_server):
    ada.session("The boat is called Halcyon.")
    model_server.reply = "She is called Halcyon."
    stall = model_server.stall(after=2)
    with connect(f"ws://{site}{STREAM}", additional_headers=bearer(ada.token)) as socket:
        socket.send(json.dumps({"message": "What is the boat called?"}))
        events = [json.loads(socket.recv(30)) for _ in range(2)]
        assert [event["type"] for event in events] == ["memory_loading", "token"]
        stall.release()
        *events, checkpoint, done = events + until_the_end(socket)
        assert "".join(event.get("text", "") for event in events) == model_server.reply
        assert checkpoint == {"type": "checkpoint", "session": done["session"], "messages": 2}
        assert done["sources"][0]["text"] == "The boat is called Halcyon."

        assert exchange(socket, type="dance")[-1]["code"] == "invalid"
        progress, done = exchange(socket, type="compact")
        assert (progress["type"], done["summarised"]) == ("compaction_progress", 3)


def test_the_socket_checks_its_token_for_every_request(site, ada, bob):
    for query in ("", "?token=wrong"):
        with pytest.raises(InvalidStatus, match="403"):
            connect(f"ws://{site}{STREAM}{query}")
    with connect(f"ws://{site}{STREAM}?token={bob.token}") as socket:
        hers = ada.session("Mine.")
        assert exchange(socket, message="Hello", session=hers)[-1]["code"] == "not_found"
        assert exchange(socket, type="compact", session=hers)[-1]["code"] == "not_found"
        Token.objects.filter(identity=bob.identity).delete()
        assert exchange(socket, message="Hello")[-1]["code"] == "unauthorized"
        with pytest.raises(ConnectionClosed):
            socket.recv(30)


def test_the_official_client_uses_each_tool(site, ada, bob):
    from mcp.client import Client
    from mcp.client.streamable_http import streamable_http_client

    async def use(caller, tool, **arguments):
        async with (
            httpx2.AsyncClient(headers=bearer(caller.token)) as web,
            Client(streamable_http_client(f"http://{site}/mcp", http_client=web)) as client,
        ):
            offered = {each.name for each in (await client.list_tools()).tools}
            assert offered >= {"search", "conversation", "remember", "forget", "profile"}
            return await client.call_tool(tool, arguments)

    async def journey():
        id = (await use(ada, "remember", text="I keep axolotls.")).structured_content["id"]
        both = await asyncio.gather(*(use(who, "search", query="axolotl") for who in (ada, bob)))
        assert [[r["id"] for r in each.structured_content["results"]] for each in both] == [
            [id],
            [],
        ]
        refused = await use(bob, "forget", id=id)
        assert refused.is_error
        assert "no memory with that id" in refused.content[0].text
        assert (await use(ada, "forget", id=id)).structured_content == {"ids": [id]}
        assert (await use(ada, "decisions")).structured_content["decisions"] == []
        assert (await use(ada, "profile")).content[0].text == "I row."
        halved = (await use(ada, "search", query="kayak")).structured_content["results"]
        assert halved[0]["text"] == "A kayak \ufffd"
        opened = (await use(ada, "conversation", id=halved[0]["id"])).structured_content
        assert [each["content"] for each in opened["messages"]] == ["A kayak \ufffd", "Sold."]
        refused = await use(bob, "conversation", id=halved[0]["id"])
        assert refused.is_error
        assert "no memory with that id" in refused.content[0].text

    ada("PUT", "/memory/profile", {"content": "I row."})
    ada.session("A kayak \ud83d", "Sold.")
    asyncio.run(journey())
    assert ada.found("axolotl") == []


def test_mcp_needs_a_token(site):
    response = httpx2.post(f"http://{site}/mcp", json={}, headers=bearer("wrong"))
    assert (response.status_code, response.json()["code"]) == (401, "unauthorized")


@pytest.mark.parametrize("path", ["/api/v1/chat", "/mcp", "/sign-in/"])
def test_a_large_body_is_refused_before_it_ends(site, ada, settings, path):
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 1000
    chunk = b"7d0\r\n" + b"x" * 2000 + b"\r\n"
    for framing, start in (
        ({"Content-Length": "9" * 10}, b""),
        ({"Transfer-Encoding": "chunked"}, chunk),
    ):
        headers = framing | bearer(ada.token) | {"Content-Type": "application/json"}
        with closing(http.client.HTTPConnection(site, timeout=30)) as connection:
            connection.request("POST", path, headers=headers)
            connection.send(start)
            response = connection.getresponse()
            assert (response.status, json.load(response)["code"]) == (413, "too_large")


def test_half_an_emoji_in_memory_breaks_neither_the_pages_nor_the_socket(site, ada):
    session = ada.session("The kayak \ud83d is red")
    assert "The kayak \ufffd" in ada.sees("/")
    assert "\ufffd is red" in ada.sees(f"/sessions/{session}/")
    assert "\ufffd is red" in ada.sees("/search/", q="kayak")
    with connect(f"ws://{site}{STREAM}", additional_headers=bearer(ada.token)) as socket:
        done = exchange(socket, message="Is the kayak red?")[-1]
    assert done["sources"][0]["text"] == "The kayak \ud83d is red"
