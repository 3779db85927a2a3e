import socket
import threading

import pytest
import uvicorn

from bot.access import people
from bot.core import options
from tests.support.callers import Caller


@pytest.fixture
def ada(home):
    return Caller(people.identify_local("Ada"))


@pytest.fixture
def bob(home):
    return Caller(people.identify_local("Bob"))


@pytest.fixture
def operator(home, monkeypatch):
    monkeypatch.setattr(options, "saved", {})  # What they save must not outlast the test.
    return Caller(people.identify_local("Olga", operator=True))


@pytest.fixture
def caller(home):
    return Caller


@pytest.fixture(autouse=True)
def quick_passwords(settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]


@pytest.fixture
def site(home, monkeypatch):
    """The host and port of the whole application, served from this process."""
    from config.asgi import application

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    config = uvicorn.Config(application, lifespan="off", log_config=None, access_log=False)
    server = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        yield f"127.0.0.1:{listener.getsockname()[1]}"
        server.should_exit = True
        thread.join()
