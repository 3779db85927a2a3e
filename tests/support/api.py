"""Talking to an installation's API."""

import json


class Api:
    def __init__(self, server, token):
        self.server, self.token = server, token

    def post(self, path, body):
        response = self.server.request(f"/api/v1{path}", self.token, body)
        assert response.status == 200, response.text
        return json.loads(response.text)

    def status_of_saying(self, text):
        return self.server.request("/api/v1/chat", self.token, {"message": text}).status

    def say(self, text):
        return self.post("/chat", {"message": text})

    def search(self, query):
        return self.post("/memory/search", {"query": query})["results"]

    def texts(self, query):
        return [hit["text"] for hit in self.search(query) if query in hit["text"]]

    def pending(self):
        return json.loads(self.server.request("/api/v1/memory/stats", self.token).text)["pending"]
