import asyncio
import threading
from contextlib import ExitStack, contextmanager, suppress

import pytest

from bot.chat import dispatch, leases
from bot.models import ProcessStatus
from bot.platforms.slack import client
from tests.support.harness import Rosemary, wait_until
from tests.support.standins.model import ModelStandIn
from tests.support.standins.slack import SlackStandIn
from tests.support.talking import use_slack

ANSWER = "Noted."


@pytest.fixture
def standin(monkeypatch):
    """An empty workspace, with this process pointed at it."""
    with use_slack(monkeypatch) as slack:
        yield slack


@pytest.fixture(scope="session")
def installation(tmp_path_factory):
    """One `serve` for all the tests. Each makes its own people and channels."""
    with SlackStandIn() as slack, ModelStandIn(upkeep_apart=True) as model:
        env = {**slack.env, **model.env, "ROSEMARY_RATE_LIMIT": "0"}
        with Rosemary(tmp_path_factory.mktemp("slack") / "home", env).serve() as server:
            slack.wait_until_connected()
            yield slack, model, server


@pytest.fixture
def server(installation):
    return installation[2]


@pytest.fixture
def model(installation):
    installation[1].reply = ANSWER
    return installation[1]


@pytest.fixture
def slack(installation, model, server):
    """The running bot's workspace. Every test also checks that Slack's rules were kept."""
    slack, printed = installation[0], len(server.output)
    slack.reset()
    yield slack
    slack.settle()
    broken, slack.violations = slack.violations, []
    assert broken == []
    assert "Could not handle" not in server.output[printed:]


@pytest.fixture
def prompt_for(slack, model):
    """Wait for the answer to a message, and return all that the model was given for it."""

    def wait(post):
        slack.answer(post, ANSWER)
        return model.prompts()[-1]

    return wait


@pytest.fixture
def ada(slack):
    return slack.user("ada")


@pytest.fixture
def bo(slack):
    return slack.user("bo")


@pytest.fixture
def general(slack, ada, bo):
    return slack.channel("general", [ada, bo])


@pytest.fixture
def start(standin, home, monkeypatch):
    """Return a function that connects the client in this process, until the test ends."""
    monkeypatch.setattr(dispatch, "DRAFT_SECONDS", 0)
    monkeypatch.setattr(leases, "_start_renewing", lambda: None)  # It would outlive the database.
    with ExitStack() as stack:
        yield lambda: stack.enter_context(_connected(standin))


@contextmanager
def _connected(slack):
    loop = asyncio.new_event_loop()
    running = loop.create_task(client.run())

    def run():
        with suppress(asyncio.CancelledError):
            loop.run_until_complete(running)
        if left := asyncio.all_tasks(loop):
            loop.run_until_complete(asyncio.wait(left, timeout=5))
        loop.close()

    thread = threading.Thread(target=run)
    thread.start()
    try:
        wait_until(ProcessStatus.objects.filter(name="slack", state="ready").exists)
        slack.wait_until_connected()
        yield
    finally:
        loop.call_soon_threadsafe(running.cancel)
        thread.join()
