"""Several machines, each a home of its own, that share PostgreSQL, Redis and S3."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from bot.access import limits
from bot.core import redis as shared_redis
from bot.errors import Refused
from bot.models import RateLimit
from bot.platforms.slack import workspace
from bot.platforms.slack.directory import SlackDirectory
from tests.support.api import Api
from tests.support.bots import answered, connected, platforms
from tests.support.exports import chatgpt
from tests.support.harness import Rosemary, wait_until
from tests.support.standins.model import ModelStandIn
from tests.support.standins.slack import TEAM
from tests.support.talking import on_disk


def test_two_machines_start_at_once_and_act_as_one(cluster, postgresql, tmp_path):
    with platforms() as world, ExitStack() as stack, ThreadPoolExecutor() as pool:
        env = cluster | world.env | {"ROSEMARY_LOG_LEVEL": "info"}
        machines = [Rosemary(tmp_path / name, env) for name in "ab"]
        servers = list(pool.map(lambda each: stack.enter_context(each.serve()), machines))
        token = machines[0].run("token", "ada").stdout.strip()
        for server in servers:
            connected(server)
            server.wait_for("Jobs: ready")

        one, other = (Api(server, token) for server in servers)
        assert other.texts("wombat") == []
        one.say("My wombat is Gus")
        assert other.texts("wombat") == ["My wombat is Gus"]
        other.post("/memory/forget", {"ids": [other.search("wombat")[0]["id"]]})
        assert one.texts("wombat") == []

        # Discord sends each event to both, and Slack's stand-in takes them in turn.
        for person in world.people().values():
            for number in range(1, 6):
                person.repeat(person.say(f"Message {number}"))
                answered(person, *range(1, number + 1))
        assert len(world.model.prompts()) == 11

        def sql(statement):
            return postgresql.execute(statement, cluster["DATABASE_URL"])

        people = world.people().values()
        for person in people:
            person.say("memory remind in 1 hour to water the ferns")
            wait_until(person.shown)
        sql("UPDATE bot_errand SET due = now()")
        wait_until(lambda: not sql("SELECT 1 FROM bot_errand"))
        assert [len(person.shown()) for person in people] == [2, 2]

        assert len(sql("SELECT name FROM django_q_schedule")) == 2
        sql(
            "INSERT INTO django_q_schedule (func, schedule_type, repeats, next_run, name) "
            "VALUES ('time.time', 'D', 100, now(), 'probe')"
        )
        fired = "SELECT count(*) FROM django_q_task WHERE func = 'time.time'"
        wait_until(lambda: sql(fired) != [(0,)])
        # When a later schedule has fired, both schedulers have had their chance at the first.
        sql("UPDATE django_q_schedule SET next_run = now() WHERE name = 'run_due'")
        wait_until(lambda: not sql("SELECT 1 FROM django_q_schedule WHERE next_run < now()"))
        assert sql(fired) == [(1,)]
        assert "Traceback" not in servers[0].output + servers[1].output


def test_a_machine_with_another_secret_key_is_refused_until_it_is_adopted(cluster, tmp_path):
    with Rosemary(tmp_path / "a", cluster).serve(role="web"):
        pass
    stranger = Rosemary(tmp_path / "b", cluster | {"ROSEMARY_SECRET_KEY": "another"})
    assert "ROSEMARY_SECRET_KEY" in stranger.run("worker", check=False).stderr
    assert "Repaired" in stranger.run("doctor", "--repair", check=False).stdout
    with stranger.serve(role="web") as server:
        assert server.healthy()


def test_a_backup_carries_an_installation_to_the_servers_and_back(cluster, tmp_path):
    embedded = {"DATABASE_URL": None}
    first, last = (Rosemary(tmp_path / name, embedded) for name in ("first", "last"))
    shared = Rosemary(tmp_path / "shared", cluster)
    token = first.run("token", "ada").stdout.strip()
    first.run("chat", "--user", "ada", input="My wombat is Gus\n")
    first.run("backup", tmp_path / "1.zip")
    assert "another ROSEMARY_SECRET_KEY" in shared.run("restore", tmp_path / "1.zip").stdout
    shared.run("chat", "--user", "bo", input="Hello\n")
    shared.run("backup", tmp_path / "2.zip")
    last.run("restore", tmp_path / "2.zip")
    with last.serve(role="web") as server:
        assert Api(server, token).texts("wombat") == ["My wombat is Gus"]


def test_redis_keeps_the_rate_limits(redis, home, monkeypatch):
    monkeypatch.setenv("REDIS_URL", redis.env()["REDIS_URL"])
    wait_until(shared_redis.ping)
    for _ in range(3):
        limits.spend("ada", 3)
    with pytest.raises(Refused) as refusal:
        limits.spend("ada", 3)
    assert 15 < refusal.value.retry_after <= 20
    assert not RateLimit.objects.exists()


def test_what_one_process_hears_from_slack_clears_the_caches_of_the_others(
    redis, team, monkeypatch
):
    monkeypatch.setenv("REDIS_URL", redis.env()["REDIS_URL"])
    ada, directory = team.person("Ada").speaker.id, SlackDirectory()
    assert not directory.get_member(TEAM, ada).guest
    team.slack.users[ada]["is_restricted"] = True
    assert not directory.get_member(TEAM, ada).guest
    wait_until(lambda: shared_redis.ping() and redis.client().pubsub_numpat())
    shared_redis.publish(workspace.CHANGES, ada)
    wait_until(lambda: directory.get_member(TEAM, ada).guest, workspace.FRESH_SECONDS / 2)


def test_a_new_machine_embeds_nothing_and_forgetting_reaches_its_disk(
    cluster, postgresql, tmp_path
):
    with ModelStandIn() as model:
        env = cluster | model.env | {"ROSEMARY_MODEL": None, "ROSEMARY_EMBEDDINGS": "openai:tiny"}
        old, new = (Rosemary(tmp_path / name, env) for name in ("old", "new"))
        token = old.run("token", "ada").stdout.strip()
        old.run("chat", "--user", "ada", input="My wombat is Gus\nMy gerbil is Flo\n")
        old.run("upkeep")

        def vectors():
            query = "SELECT pg_typeof(embedding)::text FROM shared_vector"
            return postgresql.execute(query, cluster["DATABASE_URL"])

        asked, before = len(model.requests), vectors()
        assert set(before) == {("vector",)}
        new.run("reindex")
        new.run("upkeep")
        assert len(model.requests) == asked
        with new.serve(role="web") as site:
            assert Api(site, token).pending() == 0
            id = Api(site, token).search("My wombat is Gus")[0]["id"]
            (cached,) = new.home.glob("cache/users/*/*.vectors")
            size = cached.stat().st_size
            old.run("chat", "--user", "ada", input=f"/memory forget {id}\n")
            old.run("upkeep")
            assert len(vectors()) < len(before)
            wait_until(lambda: cached.stat().st_size < size and not on_disk(new.home, "wombat"))


def test_an_upload_is_imported_by_a_worker_on_another_machine(cluster, s3, tmp_path):
    web, worker = (Rosemary(tmp_path / name, cluster) for name in ("web", "worker"))
    export = json.dumps([chatgpt("c1", "My wombat is Gus", "Lovely.")]).encode()
    upload = (
        "from bot.actions.imports import uploads; from bot.access import people; "
        "ada = people.identify_local('ada'); "
        f"staged = uploads.stage(ada, '', 0, [{export!r}], 10**6); "
        "uploads.submit(ada, 'conversations.json', staged)"
    )
    program = f"from config import startup; startup.start(); {upload}"
    subprocess.run([sys.executable, "-c", program], env=web.environment(), cwd=web.cwd, check=True)
    worker.run("upkeep")
    assert "My wombat is Gus" in worker.stored()
    web.run("upkeep")
    assert list(tmp_path.glob("*/uploads/*")) == []
    parcels = f"{cluster['ROSEMARY_STORAGE'].split('/')[-1]}/.parcels"
    assert not s3.client().list_objects_v2(Bucket="memory", Prefix=parcels).get("Contents")
