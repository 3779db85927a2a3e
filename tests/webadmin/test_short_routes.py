"""The routes for clients of Google's always-on memory agent."""

import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from bot.access import people
from bot.jobs import runner
from tests.support.talking import on_disk

LAUNCH = "The Halcyon launch has moved to March."
BUDGET = "The Halcyon budget was cut by Finance."


def get(caller, path, **query):
    response = caller.client.get(path, query)
    assert response.status_code == 200, response.content
    return response.json()


def post(caller, path, **body):
    return caller.client.post(path, body, "application/json").json()


def upload(caller, name, data):
    return caller.client.post("/upload", {"file": SimpleUploadedFile(name, data)})


@pytest.mark.parametrize("prefix", ["", "/api"])
def test_text_is_ingested_listed_cited_and_deleted_with_no_model(ada, bob, home, prefix):
    id = post(ada, f"{prefix}/ingest", text=LAUNCH, source="notes")["memory_id"]
    assert post(ada, f"{prefix}/ingest", text="Lunch is at noon.")["status"] == "ingested"
    totals = {"total_memories": 2, "unconsolidated": 2, "consolidations": 0}
    assert get(ada, f"{prefix}/status") == totals
    newer, older = get(ada, f"{prefix}/memories")["memories"]
    assert (newer["source"], older["id"], older["summary"]) == ("api", id, LAUNCH)
    assert get(ada, f"{prefix}/memories", limit=1)["count"] == 1
    assert get(ada, f"{prefix}/query", q="Halcyon launch")["answer"] == f"{LAUNCH} [Memory {id}]"
    assert post(ada, f"{prefix}/consolidate")["status"] == "skipped"

    assert get(bob, f"{prefix}/memories") == {"count": 0, "memories": []}
    assert "March" not in get(bob, f"{prefix}/query", q="Halcyon launch")["answer"]
    assert post(bob, f"{prefix}/delete", memory_id=id) == {"status": "not_found", "memory_id": id}

    assert post(ada, f"{prefix}/delete", memory_id=id)["status"] == "deleted"
    assert post(ada, f"{prefix}/delete", memory_id=id)["status"] == "not_found"
    runner.run_all()
    assert on_disk(home, "Halcyon") == []


def test_documents_are_joined_into_an_insight_that_goes_with_them(ada, mind, home):
    launch, budget = (post(ada, "/ingest", text=text)["memory_id"] for text in (LAUNCH, BUDGET))
    described = {"summary": "", "entities": ["Halcyon"], "topics": ["Plans"], "importance": 5}
    mind.chat = lambda body: described

    def join(data):
        numbers = {each["text"]: each["number"] for each in data}
        link = {"source": numbers[BUDGET], "target": numbers[LAUNCH], "type": "causes"}
        text = "The Halcyon launch moved to March after Finance cut its budget."
        return {"items": [], "insights": [{"text": text, "sources": [1, 2], "connections": [link]}]}

    mind.consolidate = join
    assert "Insights: 1." in post(ada, "/consolidate")["response"]
    assert get(ada, "/status") == {"total_memories": 2, "unconsolidated": 0, "consolidations": 1}
    memory = get(ada, "/memories")["memories"][0]
    assert (memory["id"], memory["topics"], memory["importance"]) == (budget, ["plans"], 1)
    assert memory["connections"] == [{"linked_to": launch, "relationship": "causes"}]
    post(ada, "/delete", memory_id=budget)
    runner.run_all()
    assert (get(ada, "/status")["consolidations"], on_disk(home, "Finance")) == (0, [])


def test_a_models_answer_cites_only_memories_that_it_was_shown(ada, mind):
    id = post(ada, "/ingest", text=LAUNCH)["memory_id"]
    mind.chat = lambda body: "In March [1] [7] [Memory 99]."
    assert get(ada, "/query", q="When is the launch?")["answer"] == f"In March [Memory {id}]."
    mind.chat = lambda body: re.search("Halcyon", body["messages"][-1]["content"])[0]
    assert get(ada, "/query", q="Which launch?")["answer"] == f"Halcyon\n\nSources: [Memory {id}]"
    assert get(ada, "/query", q="What should I focus on?")["answer"] == "Halcyon"
    assert ada("GET", "/sessions")["total"] == 0


def test_clearing_takes_documents_and_facts_and_leaves_conversations(ada, bob):
    ada.session("The kayak is orange.")
    ada("POST", "/memory/facts", {"text": "My kayak is called Zephyr"})
    post(ada, "/ingest", text="The kayak needs a paddle."), post(bob, "/ingest", text=LAUNCH)
    assert upload(ada, "kayak.md", b"# Kayak\n\nIt leaks.").json()["status"] == "ingested"
    assert post(ada, "/clear") == {"status": "cleared", "memories_deleted": 3, "files_deleted": 1}
    assert ada.found("kayak") == ["The kayak is orange."]
    assert get(bob, "/status")["total_memories"] == 1


def test_bad_input_is_refused_with_its_reason(ada):
    assert "a.exe was not read" in upload(ada, "a.exe", b"MZ\0\0\0").json()["message"]
    assert post(ada, "/ingest", text=" ")["code"] == post(ada, "/delete")["code"] == "invalid"
    assert ada.client.get("/query", {"q": " "}).status_code == 422
    assert ada.client.post("/upload").status_code == 422
    assert get(ada, "/status")["total_memories"] == 0


def test_no_platform_is_asked_about_a_persons_own_memories(ada, team):
    on_slack = team.person("Ada")
    on_slack.say("Hello all", team.channel("general", on_slack))
    on_slack.command(f"remember {LAUNCH}")
    people.link(ada.identity.person, on_slack.identity.person)
    team.refresh()
    team.slack.calls.clear()
    assert get(ada, "/memories")["count"] == 1
    assert LAUNCH in get(ada, "/query", q="Halcyon launch")["answer"]
    assert team.slack.calls == []
