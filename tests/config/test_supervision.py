import json
import signal
import socket

import pytest

from config.serving.supervisor import Part
from tests.support.harness import PATIENCE, alive, free_port, wait_until
from tests.support.standins.model import ModelStandIn

pytestmark = [pytest.mark.e2e, pytest.mark.slow]


@pytest.fixture
def half_a_slack():
    return {"SLACK_BOT_TOKEN": "xoxb-lonely", "SLACK_API_URL": f"http://127.0.0.1:{free_port()}/"}


@pytest.fixture
def hang_ups_are_heard():
    """A command inherits `nohup`'s deafness from whatever runs the tests."""
    before = signal.signal(signal.SIGHUP, signal.SIG_DFL)
    yield
    signal.signal(signal.SIGHUP, before)


@pytest.mark.parametrize("how", ["SIGINT", "SIGHUP", "SIGKILL"])
def test_no_process_outlives_it(rosemary, hang_ups_are_heard, how):
    with rosemary.serve() as server:
        server.wait_for("Jobs: ready")
        family = server.descendants()
        assert len(family) > 3
        code = server.stop(signal.Signals[how])
    assert code == (-signal.SIGKILL if how == "SIGKILL" else 0)
    assert alive(family) == []
    assert "Traceback" not in server.output


def test_killed_parts_restart_but_one_with_a_bad_token_does_not(rosemary, half_a_slack):
    rosemary.env |= half_a_slack
    with rosemary.serve() as server:
        assert "SLACK_APP_TOKEN" in server.wait_for("Slack: failed")
        server.wait_for("Jobs: ready")
        cluster = server.part("jobs").children(recursive=True)
        server.part("jobs").kill()
        server.part("site").kill()
        assert "restarts in 1 s" in server.wait_for("Site: failed")
        server.wait_for("Jobs: ready", count=2)
        server.wait_for("Site: ready", count=2)
        assert server.healthy()
        assert alive(cluster) == []
        assert server.part("slack") is None
        assert server.stop() == 0
    assert server.output.count("Slack: failed") == 1
    assert "Traceback" not in server.output


def test_a_part_that_keeps_crashing_stays_under_discords_daily_logins():
    part, delays = Part("discord", started=float("inf")), []
    while sum(delays) < 24 * 3600:
        delays.append(part.back_off())
    assert delays[:4] == [1, 2, 4, 8]
    assert len(delays) < 500


def test_bots_ends_with_an_error_when_no_bot_can_run(rosemary, half_a_slack):
    none = rosemary.run("bots", check=False)
    rosemary.env |= half_a_slack
    broken = rosemary.run("bots", check=False)
    assert (none.returncode, broken.returncode) == (78, 78)
    assert "DISCORD_BOT_TOKEN" in none.stderr
    assert "SLACK_APP_TOKEN" in broken.stdout


def test_a_message_gets_its_embedding_in_the_background(rosemary):
    token = rosemary.run("token", "ada").stdout.strip()
    with ModelStandIn() as model:
        rosemary.env |= {**model.env, "ROSEMARY_MODEL": None, "ROSEMARY_EMBEDDINGS": "openai:tiny"}
        with rosemary.serve(role="web") as site:

            def pending():
                return json.loads(site.request("/api/v1/memory/stats", token).text)["pending"]

            site.request("/api/v1/chat", token, {"message": "The boat is called Halcyon."})
            assert pending() > 0
            with rosemary.serve(role="worker") as worker:
                wait_until(lambda: pending() == 0, explain=lambda: worker.output)


def test_only_the_supervisor_and_the_site_hold_the_port(rosemary):
    with rosemary.serve() as server:
        server.wait_for("Jobs: ready")
        holders = [
            process
            for process in server.descendants()
            if any(each.status == "LISTEN" for each in process.net_connections())
        ]
        assert holders == [server.part("site")]


def test_it_stops_cleanly_while_it_fetches_the_embedding_model(rosemary, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent_hub:
        silent_hub.settimeout(PATIENCE)
        rosemary.env |= {
            "ROSEMARY_EMBEDDINGS": None,
            "HF_ENDPOINT": f"http://127.0.0.1:{silent_hub.getsockname()[1]}",
            "HF_HOME": tmp_path / "empty",
            "HF_HUB_CACHE": None,
            "HF_HUB_OFFLINE": None,
        }
        with rosemary.serve(role="worker") as server, silent_hub.accept()[0]:
            family = server.descendants()
            server.process.terminate()
            assert server.process.wait(PATIENCE) == 0
            assert alive(family) == []
