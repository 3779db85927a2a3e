"""What `serve` loads, read from Python's own log of imports."""

import re
import sys
from collections import Counter

import pytest

from tests.support.api import Api
from tests.support.bots import answered, platforms
from tests.support.harness import wait_until

pytestmark = [pytest.mark.e2e, pytest.mark.slow]

SDKS = {"discord": "discord", "slack": "slack_bolt"}
UNUSED = {"boto3", "mcp", "psycopg", "redis", "pydantic_monty", "onnxruntime", "huggingface_hub"}
READERS = {"icalendar", "mammoth", "openpyxl", "pypdf", "pysubs2", "xlrd"}
SHARED = ("django.db.models", "numpy", "pydantic", "httpx2", "bs4", "bot.jobs.runner")


@pytest.mark.parametrize("platform", SDKS)
def test_a_library_is_imported_once_if_it_is_used_and_otherwise_never(rosemary, platform):
    (other,) = SDKS.keys() - {platform}
    (rosemary.cwd / ".env").write_text("ROSEMARY_NAME=Zoë\n", "utf-8")
    with platforms() as world:
        rosemary.env |= {k: v for k, v in world.env.items() if not k.startswith(other.upper())}
        rosemary.env |= {"PYTHONPROFILEIMPORTTIME": 1, "ROSEMARY_LOG_LEVEL": "info"}
        token, person = rosemary.run("token", "ada").stdout.strip(), world.people()[platform]
        with rosemary.serve() as server:
            server.wait_for(f"{platform.title()}: ready")
            person.say("My boat is Halcyon")
            answered(person, "Halcyon")
            Api(server, token).say("My kiln is green")
            wait_until(lambda: '"chore": "embed"' in server.output)
    imported = Counter(re.findall(r"import time: .*\| +(\S+)", server.output))
    unused = UNUSED | READERS | {SDKS[other]}
    for variable, library in (("DATABASE_URL", "psycopg"), ("REDIS_URL", "redis")):
        unused -= {library} if rosemary.env.get(variable) else set()
    unused -= {"boto3"} if rosemary.env.get("ROSEMARY_STORAGE") else set()
    assert not unused & imported.keys()
    assert imported[SDKS[platform]]
    if sys.platform == "linux":
        assert {name: imported[name] for name in SHARED} == dict.fromkeys(SHARED, 1)
