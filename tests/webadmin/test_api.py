import pytest

from bot.access import people
from bot.actions import recall
from tests.support.talking import on_disk


def refusal(response):
    return response.status_code, response.json()["code"]


def test_chat_recalls_an_earlier_session(ada, model_server):
    ada.session("The boat is called Halcyon.")
    model_server.reply = "She is the Halcyon."
    answer = ada("POST", "/chat", {"message": "What is the boat called?"})
    assert [source["text"] for source in answer["sources"]] == ["The boat is called Halcyon."]
    stored = ada("GET", f"/sessions/{answer['session']}/messages")["messages"]
    assert [each["content"] for each in stored] == ["What is the boat called?", answer["reply"]]


def test_a_failed_model_is_a_502_and_the_message_is_kept(ada, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "not an address")
    monkeypatch.setenv("ROSEMARY_MODEL", "any")
    response = ada.send("POST", "/chat", {"message": "I keep axolotls."})
    assert refusal(response) == (502, "model_failed")
    assert ada("GET", f"/sessions/{response.json()['session']}")["messages"] == 1


def test_a_session_from_start_to_deletion(ada):
    id = ada("POST", "/sessions")["id"]
    said = {"role": "user", "content": "a\r\n# b ", "at": "2023-05-08T13:56:00", "source_id": "1"}
    assert ada("POST", f"/sessions/{id}/messages", said)["new"] == 1
    again = [said, {"role": "user", "content": "Quince jam", "author": "Cy"}]
    assert ada("POST", f"/sessions/{id}/messages", again)["skipped"] == 1
    first, second = ada("GET", f"/sessions/{id}/messages")["messages"]
    assert (first["content"], first["author"]) == (said["content"], "Ada")
    assert first["at"].startswith("2023-05-08T13:56:00")
    assert ada("GET", f"/sessions/{id}/messages?offset=1&limit=1")["messages"] == [second]
    assert ada("PATCH", f"/sessions/{id}", {"title": "Jam"})["title"] == "Jam"
    assert ada("POST", "/memory/compact", {"session": id})["summarised"] == 2
    assert "Quince" in ada("GET", f"/sessions/{id}")["summary"]
    assert ada("POST", f"/sessions/{id}/archive")["archived"]
    assert ada("GET", "/sessions?archived=false")["total"] == 0
    assert ada("GET", "/sessions?platform=api")["sessions"][0]["id"] == id
    assert ada("GET", "/memory/stats")["messages"] == 2
    ada("DELETE", f"/sessions/{id}")
    assert refusal(ada.send("GET", f"/sessions/{id}")) == (404, "not_found")
    assert ada.found("quince") == []


def test_only_their_own_words_are_credited_to_the_caller(ada):
    said = [("user", None), ("user", "Ada"), ("user", "Cy"), ("assistant", None)]
    batch = [{"role": r, "author": a, "content": f"plum {n}"} for n, (r, a) in enumerate(said)]
    ada("POST", f"/sessions/{ada.session()}/messages", batch)
    hits = recall.search(ada.identity, "plum")
    assert {hit.item.text for hit in hits if hit.item.speaker} == {"plum 0", "plum 1"}


def test_another_persons_session_does_not_exist(ada, bob):
    id = ada.session("My PIN is under the fern.")
    for method, path, body in [
        ("GET", f"/sessions/{id}", None),
        ("PATCH", f"/sessions/{id}", {"title": "x"}),
        ("DELETE", f"/sessions/{id}", None),
        ("POST", f"/sessions/{id}/archive", None),
        ("GET", f"/sessions/{id}/messages", None),
        ("POST", f"/sessions/{id}/messages", {"role": "user", "content": "x"}),
        ("POST", "/memory/compact", {"session": id}),
        ("POST", "/chat", {"message": "Where is the PIN?", "session": id}),
    ]:
        assert refusal(bob.send(method, path, body)) == (404, "not_found"), path
    assert bob.found("fern") == bob("GET", "/sessions")["sessions"] == []
    assert ada.found("fern") == ["My PIN is under the fern."]


def test_a_stale_profile_is_refused(ada):
    read = ada("GET", "/memory/profile")
    saved = ada("PUT", "/memory/profile", read | {"content": "I row."})
    assert refusal(ada.send("PUT", "/memory/profile", read | {"content": "x"})) == (409, "conflict")
    assert ada("GET", "/memory/profile") == saved


def test_preferences_and_workflows(ada):
    ada("PUT", "/memory/preferences", {"language": "French", "units": "metric"})
    ada("PUT", "/memory/preferences", {"units": None})
    assert ada("GET", "/memory/preferences") == {"language": "French"}
    workflow = {"name": "Release", "content": "1. Tag.\n2. Ship."}
    ada("POST", "/memory/workflows", workflow)
    assert ada("GET", "/memory/workflows") == {"workflows": [workflow]}


def test_a_paused_person_stores_nothing(ada):
    id = ada.session()
    people.set_paused(ada.identity, True)
    for method, path, body in [
        ("POST", "/sessions", {"title": "fern"}),
        ("POST", f"/sessions/{id}/messages", {"role": "user", "content": "fern"}),
        ("PUT", "/memory/profile", {"content": "fern"}),
        ("POST", "/memory/workflows", {"name": "fern", "content": "fern"}),
    ]:
        assert refusal(ada.send(method, path, body)) == (409, "paused")
    assert "not saved" in " ".join(ada("POST", "/chat", {"message": "fern"})["notes"])
    assert ada.found("fern") == []


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ({"role": "king", "content": "x"}, "role"),
        ([{"role": "user", "content": "fern"}, {"role": "user"}], "1.content"),
        ([{"role": "user", "content": "fern"}] * 1001, "1000"),
        ({"role": "user", "content": "fern", "at": "0001-01-01T00:00:00"}, "1900"),
    ],
)
def test_a_bad_message_is_named_and_none_is_stored(ada, body, words):
    response = ada.send("POST", f"/sessions/{ada.session()}/messages", body)
    assert refusal(response) == (422, "invalid")
    assert words in response.json()["message"]
    assert ada.found("fern") == []


def test_broken_json_and_missing_tokens(ada, client):
    assert refusal(ada.send("POST", "/chat", "{")) == (400, "bad_request")
    for header in ("", "Bearer wrong", f"Basic {ada.token}"):
        response = client.get("/api/v1/sessions", headers={"Authorization": header})
        assert refusal(response) == (401, "unauthorized")


def test_too_many_messages_get_a_time_to_wait(ada, monkeypatch):
    monkeypatch.setenv("ROSEMARY_RATE_LIMIT", "1")
    ada("POST", "/chat", {"message": "One."})
    response = ada.send("POST", "/chat", {"message": "Two."})
    assert refusal(response) == (429, "rate_limited")
    assert 0 < int(response["Retry-After"]) <= 60


def test_the_caller_is_told_of_each_secret_that_is_not_stored(ada, home):
    key, path = "sk-proj-a1b2c3d4e5f6g7h8i9j0k1", f"/sessions/{ada.session()}/messages"
    said = [{"role": "user", "content": text} for text in ("Hello", f"Use {key} for now")]
    assert ada("POST", path, said[0])["notes"] == []
    assert ada("POST", path, said)["notes"][0].endswith("redacted in these messages: 2.")
    assert ada("POST", "/memory/workflows", {"name": key, "content": "Go"})["name"] == "[redacted]"
    assert refusal(ada.send("PUT", "/memory/preferences", {"openai": key})) == (422, "invalid")
    pasted = ada.client.post("/ingest", {"text": f"Use {key}"}, content_type="application/json")
    assert "redacted" in pasted.json()["response"]
    assert on_disk(home, key) == []


def test_a_recorded_reply_does_not_get_the_callers_name(ada):
    path = f"/sessions/{ada.session()}/messages"
    ada("POST", path, {"role": "assistant", "content": "You probably like jazz"})
    assert ada("GET", path)["messages"][0]["author"] == "assistant"
