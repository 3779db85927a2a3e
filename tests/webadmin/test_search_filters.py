"""Narrowing a search by channel, author and date, over MCP and REST."""

import asyncio
from datetime import UTC, datetime

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from bot.actions import pages
from tests.support.callers import Caller


@pytest.fixture
def reader(team):
    ada, bo = team.person("Ada Byron"), team.person("Bo")
    eng, ops = team.channel("eng", ada, bo), team.channel("ops", ada, bo)
    board = team.channel("board", bo, private=True)
    for who, place, day in ((ada, eng, 1), (bo, eng, 2), (bo, ops, 3), (bo, board, 4)):
        who.say(f"The kiln {day}", place, at=datetime(2025, 3, day, 23, tzinfo=UTC))
    ada.say("The kiln 5", at=datetime(2025, 3, 5, 23, tzinfo=UTC))
    pages.update_preferences(ada.identity, {"timezone": "UTC"})
    return Caller(ada.identity)


def summarise(found):
    said = (each for each in found["results"] if each["text"].startswith("The kiln"))
    return {int(each["text"][-1]): each["where"] for each in said}


def test_each_filter_keeps_what_it_should_and_no_more(reader):
    def find(**filters):
        return sorted(summarise(reader("POST", "/memory/search", {"query": "kiln", **filters})))

    assert find() == find(channel="", author=None, until="9999-12-31") == [1, 2, 3, 5]
    assert find(channel="#eng") == find(channel=" ENG") == [1, 2]
    assert find(channel="private memory") == [5]
    assert find(author="@bo") == [2, 3]
    assert find(author="Byron", channel="eng") == [1]
    assert find(since="2025-03-02", until="2025-03-03") == [2, 3]
    assert find(until="2025-03-03T00:00:00Z", since="0001-01-01") == [1, 2]
    pages.update_preferences(reader.identity, {"timezone": "Asia/Tokyo"})
    assert find(since="2025-03-02", until="2025-03-03") == [1, 2]


def test_a_closed_channel_looks_like_none_and_a_bad_date_is_named(reader):
    closed, missing, undated = (
        reader.send("POST", "/memory/search", {"query": "kiln", **filters})
        for filters in ({"channel": "board"}, {"channel": "nowhere"}, {"since": "2025-02-30"})
    )
    assert (closed.status_code, closed.json()) == (404, missing.json())
    assert (undated.status_code, "2026-03-31" in undated.text) == (422, True)


def test_mcp_takes_the_filters_and_names_the_channel(site, reader):
    async def search(*calls):
        async with (
            httpx2.AsyncClient(headers={"Authorization": f"Bearer {reader.token}"}) as web,
            Client(streamable_http_client(f"http://{site}/mcp", http_client=web)) as client,
        ):
            return [await client.call_tool("search", {"query": "kiln", **each}) for each in calls]

    narrow = {"channel": "eng", "author": "Bo", "since": "2025-03-01", "until": "2025-03-02"}
    whole, narrowed, refused = asyncio.run(search({}, narrow, {"until": "last week"}))
    assert summarise(whole.structured_content) == {
        1: "#eng",
        2: "#eng",
        3: "#ops",
        5: "private memory",
    }
    assert summarise(narrowed.structured_content) == {2: "#eng"}
    assert refused.is_error
    assert "Give each date as" in refused.content[0].text
