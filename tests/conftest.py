from pathlib import Path

import pytest
from django.db import connection

from bot.core import cluster, shared_vectors
from tests.standins.model import ModelStandIn
from tests.talking import slack_team

pytest_plugins = ["tests.backends.fixtures"]

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared_data():
    """Public data sets that are not part of the project."""
    if not SHARED_DATA.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return SHARED_DATA


@pytest.fixture
def home(transactional_db, settings, tmp_path, monkeypatch):
    """An empty installation in this process, searching by keyword and with no request limits."""
    settings.HOME = tmp_path / "home"
    monkeypatch.setenv("ROSEMARY_EMBEDDINGS", "off")
    monkeypatch.setenv("ROSEMARY_RATE_LIMIT", "0")
    if cluster.is_shared():
        shared_vectors.prepare()
        connection.cursor().execute("TRUNCATE shared_vector")
    return settings.HOME


@pytest.fixture
def model_server(monkeypatch):
    """A stand-in model service, with the environment pointing at it."""
    with ModelStandIn() as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def team(home, monkeypatch):
    """A Slack workspace whose people talk to the core in this process."""
    with slack_team(monkeypatch) as team:
        yield team
