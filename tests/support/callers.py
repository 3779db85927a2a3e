"""People who use the site and its API."""

from functools import cached_property
from urllib.parse import urlsplit

from django.test import Client

from bot.access import tokens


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
