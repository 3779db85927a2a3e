"""Each server goes away and comes back, and a real disk fills up, under a running `serve`."""

import os
import subprocess
import time
from contextlib import suppress

import psycopg
import pytest

from bot.models import Job
from tests.support.api import Api
from tests.support.bots import answered, connected, platforms
from tests.support.harness import Rosemary, wait_until


@pytest.fixture
def world():
    with platforms() as world:
        yield world


@pytest.fixture
def api(cluster, s3_network, world, tmp_path):
    env = cluster | world.env | {"AWS_ENDPOINT_URL": s3_network.url}
    env |= {"ROSEMARY_EMBEDDINGS": "openai:tiny", "ROSEMARY_RATE_LIMIT": 6}
    rosemary = Rosemary(tmp_path / "home", env)
    token = rosemary.run("token", "ada").stdout.strip()
    with rosemary.serve() as server:
        connected(server)
        api = Api(server, token)
        api.say("My wombat is Gus")
        wait_until(lambda: api.pending() == 0)
        # A job that an outage interrupts stays leased for minutes.
        wait_until(lambda: not count_running_jobs(cluster["DATABASE_URL"]))
        yield api


def count_running_jobs(url):
    table = Job._meta.db_table
    with psycopg.connect(url) as database:
        query = f"SELECT count(*) FROM {table} WHERE leased_until > now() OR due <= now()"
        return database.execute(query).fetchone()[0]


def assert_recovered(api, world):
    api.say("My llama is Sid")
    assert api.texts("wombat") == ["My wombat is Gus"]
    assert api.texts("gerbil") == []
    for person in world.people().values():
        person.say("Are you back")
        answered(person, "back")
    # Once a second, as the API has a rate limit.
    wait_until(lambda: api.pending() == 0 or time.sleep(1), 180, lambda: api.server.output)


def assert_refusing(api, world):
    assert api.status_of_saying("My gerbil is Flo") == 503
    for person in world.people().values():
        person.say("My gerbil is Flo")
        wait_until(lambda person=person: "not saved" in "".join(person.shown()))


def test_postgresql(api, world, postgresql):
    postgresql.stop()
    try:
        assert_refusing(api, world)
    finally:
        postgresql.start()
    assert_recovered(api, world)
    assert "gerbil" not in api.server.rosemary.stored()


def test_s3(api, world, s3_network):
    s3_network.down = True
    assert_refusing(api, world)
    s3_network.down = False
    assert_recovered(api, world)
    assert "gerbil" not in api.server.rosemary.stored()


def test_redis(api, redis):
    redis.stop()
    try:
        statuses = [api.status_of_saying(f"Message {number}") for number in range(8)]
        assert statuses[:6] == [200] * 6
        assert 429 in statuses
        assert len(api.texts("Message")) == statuses.count(200)
    finally:
        redis.start()
    wait_until(lambda: api.search("wombat") and redis.client().keys())


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", disk]
    if os.geteuid() or subprocess.run(mount, check=False).returncode:
        pytest.skip("a small disk can't be mounted here")
    yield disk
    subprocess.run(["umount", disk], check=True)


def fill(disk):
    with suppress(OSError), (disk / "filler").open("wb", buffering=0) as filler:
        while True:
            filler.write(bytes(4096))


@pytest.mark.e2e
@pytest.mark.slow
def test_deletions_and_edits_on_a_full_disk_outlast_a_kill(small_disk, world, tmp_path):
    env = world.slack.env | world.model.env | {"DATABASE_URL": None}
    rosemary = Rosemary(small_disk / "home", env)
    rosemary.cwd = tmp_path
    with rosemary.serve() as server:
        server.wait_for("Slack: ready")
        ada, slack = world.people()["slack"], world.slack
        deleted, edited = ada.say("My wombat is Gus"), ada.say("My gerbil is Flo")
        answered(ada, "Gus", "Flo")
        fill(small_disk)
        slack.delete(deleted)
        slack.edit(edited, "My llama is Sid")
        wait_until(
            lambda: server.output.count("is hidden until") == 2, explain=lambda: server.output
        )
        server.part("slack").kill()
        (small_disk / "filler").unlink()
        wait_until(lambda: "llama" in rosemary.stored(), explain=lambda: server.output)
        wait_until(lambda: "wombat" not in rosemary.stored())
        assert "gerbil" not in rosemary.stored()


@pytest.mark.e2e
@pytest.mark.slow
def test_a_full_disk(small_disk, tmp_path):
    rosemary = Rosemary(small_disk / "home", {"DATABASE_URL": None})
    rosemary.cwd = tmp_path
    token = rosemary.run("token", "ada").stdout.strip()
    with rosemary.serve() as server:
        api = Api(server, token)
        api.say("My wombat is Gus")
        fill(small_disk)
        assert api.status_of_saying("My gerbil is Flo") == 503
        (small_disk / "filler").unlink()
        api.say("My llama is Sid")
        assert api.texts("wombat") == ["My wombat is Gus"]
        assert "gerbil" not in rosemary.stored()
        assert "(SQLite) is sound" in rosemary.run("doctor", check=False).stdout
