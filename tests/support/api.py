"""Talking to an installation's API."""

import json


class Api:
    def __init__(self, server, token):
        self.server, self.token = server, token

    def call(self, path, body=None):
        """GET a path, or POST the body to it. It must succeed."""
        response = self.server.request(f"/api/v1{path}", self.token, body)
        assert response.status == 200, response.text
        return json.loads(response.text)

    def post(self, path, body):
        return self.call(path, body)

    def status_of_saying(self, text):
        return self.server.request("/api/v1/chat", self.token, {"message": text}).status

    def say(self, text):
        return self.post("/chat", {"message": text})

    def search(self, query):
        return self.post("/memory/search", {"query": query})["results"]

    def texts(self, query):
        return [hit["text"] for hit in self.search(query) if query in hit["text"]]

    def pending(self):
        return self.call("/memory/stats")["pending"]
