"""The real servers as fixtures. A test that needs one is skipped where they are not installed."""

import pytest

from tests.backends import servers
from tests.backends.relay import Relay


def _running(kind):
    if not servers.PROGRAMS:
        pytest.skip("TEST_SERVERS is not set: see .ci/servers")
    return servers.running(kind)


@pytest.fixture
def postgresql():
    return _running(servers.PostgreSQL)


@pytest.fixture
def redis():
    return _running(servers.Redis)


@pytest.fixture
def s3():
    return _running(servers.S3)


@pytest.fixture
def cluster(postgresql, redis, s3):
    return servers.cluster()


@pytest.fixture
def s3_network(s3):
    with Relay(s3.port) as relay:
        yield relay


@pytest.fixture
def bucket(s3, s3_network, monkeypatch):
    """An empty store on S3, which this process reaches through `s3_network`."""
    from bot.core import services

    env = s3.env() | {"AWS_ENDPOINT_URL": s3_network.url}
    location = env.pop("ROSEMARY_STORAGE")
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    return services.open_storage(location)


@pytest.fixture
def unhurried():
    """For a test that waits out real time-outs, and so runs only beside those with servers."""
    if not servers.PROGRAMS:
        pytest.skip("TEST_SERVERS is not set: see .ci/servers")
