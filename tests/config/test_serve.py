import re
import stat
from urllib.parse import urlsplit

import pytest

from tests.support.harness import Rosemary, free_port

pytestmark = pytest.mark.e2e


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """A first run: no settings, no home, and a working directory with misleading modules."""
    home = tmp_path_factory.mktemp("first") / "home"
    rosemary = Rosemary(home, {"ROSEMARY_LOG_LEVEL": "debug"}, migrated=False)
    for name in ("bot", "config", "memory"):
        (rosemary.cwd / f"{name}.py").write_text("raise SystemExit('the wrong module')")
    with rosemary.serve() as server:
        yield server


def test_it_prints_a_line_on_each_part(server):
    assert server.url in server.wait_for("Site: ready")
    assert server.wait_for("Jobs: ready")
    assert "DISCORD_BOT_TOKEN" in server.wait_for("Discord: off")
    assert "SLACK_APP_TOKEN" in server.wait_for("Slack: off")
    assert "ROSEMARY_MODEL" in server.wait_for("Model: ")
    assert "keyword" in server.wait_for("Search: ")


def test_the_sign_in_link_opens_a_page(server):
    link = server.wait_for("Sign in").split()[-1]
    assert link.startswith(f"{server.url}/")
    assert server.request(link.removeprefix(server.url)).status == 200


def test_what_is_said_in_the_terminal_is_found_by_the_running_site(server):
    token = server.rosemary.run("token", "ada").stdout.strip()
    server.rosemary.run("chat", "--user", "ada", input="The boat is called Halcyon.\n")
    found = server.request("/api/v1/memory/search", token, {"query": "boat"})
    assert "Halcyon" in found.text


def test_the_fullest_log_holds_no_message_token_or_link(server):
    token = server.rosemary.run("token", "grace").stdout.strip()
    link = server.wait_for("Sign in").split()[-1]
    code = max(re.findall(r"[\w-]+", link), key=len)
    assert server.request("/api/v1/chat", token, {"message": "I keep axolotls."}).status == 200
    assert server.request("/nowhere/axolotls?q=axolotls").status == 404
    assert server.request(link.removeprefix(server.url), body={}).status == 403
    server.wait_for("HTTP 403")
    assert "axolotls" not in server.output
    assert token not in server.output
    assert server.output.count(code) == 1


def test_nobody_else_can_open_anything_in_the_home(server):
    home = server.rosemary.home
    server.rosemary.run("chat", input="Hello.\n")
    assert stat.S_IMODE(home.stat().st_mode) == 0o700
    assert list(home.glob("memory/**/*.md"))
    assert [path for path in home.rglob("*") if path.stat().st_mode & 0o077] == []


def test_on_loopback_it_refuses_other_host_names(server):
    assert server.request("/healthz", headers={"Host": "elsewhere.example"}).status == 400
    assert "set ROSEMARY_URL" in server.wait_for("another host name")


def test_a_busy_port_gets_one_sentence(server):
    done = server.rosemary.run("serve", "--port", server.port, check=False)
    assert done.returncode != 0
    assert done.stdout == ""
    assert re.fullmatch(f"Error: Port {server.port} is in use: .*--port.\n", done.stderr)


@pytest.mark.slow
def test_the_public_address_shapes_links_hosts_and_cookies(rosemary):
    rosemary.env["ROSEMARY_URL"] = "https://memory.example.com/"
    with rosemary.serve(role="web") as server:
        link = urlsplit(server.wait_for("Sign in").split()[-1])
        page = server.request(
            link._replace(scheme="", netloc="").geturl(), None, None, {"Host": link.netloc}
        )
        assert (link.scheme, link.netloc) == ("https", "memory.example.com")
        assert page.status == 200
        assert "Secure" in page.getheader("Set-Cookie")
        assert server.request("/healthz", headers={"Host": "elsewhere.example"}).status == 400
        assert [server.part("site")] == server.descendants()


@pytest.mark.slow
def test_on_every_address_it_answers_to_any_name_and_prints_a_link_that_works(rosemary):
    with rosemary.serve("--host", "0.0.0.0", role="web") as server:
        assert f" {server.url}/" in server.wait_for("Sign in")
        assert "ROSEMARY_URL" in server.output
        assert server.request("/healthz", headers={"Host": "nas.local"}).status == 200


@pytest.mark.slow
def test_with_no_network_it_searches_by_keyword_and_says_so(rosemary, tmp_path):
    rosemary.env |= {
        "ROSEMARY_EMBEDDINGS": None,
        "HF_ENDPOINT": f"http://127.0.0.1:{free_port()}",
        "HF_HOME": tmp_path / "empty",
        "HF_HUB_CACHE": None,
    }
    with rosemary.serve(role="web") as server:
        said = rosemary.run("chat", input="The boat is called Halcyon.\nWhich boat?\n")
        assert "keyword" in server.wait_for("Search: ")
    assert "Halcyon" in said.stdout
    assert "keyword" in said.stdout
    assert "Traceback" not in server.output + said.stderr
