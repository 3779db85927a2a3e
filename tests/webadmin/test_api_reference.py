"""docs/api.md is the public surface, so it and the server must agree."""

import asyncio
import re
from pathlib import Path

from bot.errors import ErrorCode
from webadmin import failures
from webadmin.agents import mcp

PAGE = (Path(__file__).parents[2] / "docs" / "api.md").read_text("utf-8")
WORDS = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", PAGE))))


def test_it_has_the_routes_that_are_served_and_all_of_their_fields(client):
    schema = client.get("/openapi.json").json()
    served = {
        (method.upper(), re.sub("^/api(/v1)?", "", path))
        for path, operations in schema["paths"].items()
        for method in operations
    }
    listed = re.findall(r"`((?:[A-Z]+, )*[A-Z]+) (/[\w/{}]+)`", PAGE)
    models = schema["components"]["schemas"].values()

    assert {(each, path) for methods, path in listed for each in methods.split(", ")} == served
    assert {name for model in models for name in model.get("properties", ())} <= WORDS


def test_it_has_each_error_with_its_status():
    listed = re.findall(r"^\| (\d{3}) \| `(\w+)`", PAGE, re.MULTILINE)

    assert {code: int(status) for status, code in listed} == {
        code: failures.STATUSES[code] for code in ErrorCode
    }


def test_it_has_each_mcp_tool_with_its_arguments():
    rows = re.findall(r"^\| `(\w+)` \|(.*?)\|", PAGE.partition("## MCP")[2], re.MULTILINE)
    tools = asyncio.run(mcp.server.list_tools())

    assert {name: set(re.findall(r"`(\w+)", cell)) for name, cell in rows} == {
        tool.name: set(tool.input_schema["properties"]) for tool in tools
    }
