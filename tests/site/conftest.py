import socket
import threading
from functools import cached_property
from urllib.parse import urlsplit

import pytest
import uvicorn
from django.test import Client

from bot.access import people, tokens
from bot.core import options


class Caller:
    """Someone with an API token, and a browser that is signed in."""

    def __init__(self, identity):
        self.identity = identity
        self.token = tokens.issue_token(self.identity)
        self.client = Client(headers={"Authorization": f"Bearer {self.token}"})

    @cached_property
    def browser(self):
        browser = Client(headers={"Accept": "text/html"})
        assert browser.post(self.sign_in_path()).status_code == 302
        return browser

    def sign_in_path(self):
        return urlsplit(tokens.issue_sign_in_link(self.identity.person)).path

    def sees(self, path, **query):
        response = self.browser.get(path, query or None, follow=True)
        assert response.status_code == 200, response.text
        return response.text

    def submit(self, path, **fields):
        """As htmx does."""
        return self.browser.post(path, fields, headers={"HX-Request": "true", "Accept": "*/*"})

    def send(self, method, path, body=None):
        request = getattr(self.client, method.lower())
        if body is None:
            return request(f"/api/v1{path}", content_type="application/json")
        return request(f"/api/v1{path}", body, content_type="application/json")

    def __call__(self, method, path, body=None):
        response = self.send(method, path, body)
        assert response.status_code == 200, response.content
        return response.json()

    def session(self, *texts, title=""):
        id = self("POST", "/sessions", {"title": title})["id"]
        self("POST", f"/sessions/{id}/messages", [{"role": "user", "content": t} for t in texts])
        return id

    def found(self, query):
        return [hit["text"] for hit in self("POST", "/memory/search", {"query": query})["results"]]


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
