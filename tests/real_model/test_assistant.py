"""Each of the assistant's paths with a model too small for it: they end well and harm nothing."""

import pytest

from bot.actions import pages

FAILURES = {None, "model_failed"}  # An empty or cut-off answer is said to be one.


@pytest.fixture
def ada(team, llama_server, monkeypatch):
    ada = team.person("Ada")
    ada.command("remember We postponed the launch to May")
    for name, value in llama_server.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("ROSEMARY_MODEL_MAX_TOKENS", "48")
    yield ada
    assert "launch to May" in ada.command("show").text


def test_it_routes_or_ordinary_recall_answers(ada, monkeypatch):
    monkeypatch.setenv("ROSEMARY_ROUTER", "model")
    reply = ada.say("When is the launch?")
    assert (reply.problem, bool(reply.text)) == (None, True)


def test_it_forgets_nothing_by_itself(ada):
    reply = ada.say("Forget the launch")
    assert reply.problem in FAILURES
    assert reply.text
    assert not reply.text.startswith("Forgotten:")


def test_deep_recall_ends_in_an_answer_from_memory(ada):
    reply = ada.say("How many times did we postpone the launch?")
    assert (reply.problem, bool(reply.text)) == (None, True)
    # It has a source only if the model used one.
    assert any("launch to May" in each.text for each in (*reply.sources, *reply.recalled))


def test_a_workflow_in_prose_is_run_to_its_end_or_to_a_question(ada):
    pages.save_workflow(ada.identity, "news", "Write one sentence about the launch.")
    assert ada.command("run news").text.startswith("**news**\n\n")
    assert any(f"“news”: {state}" in ada.command("workflows").text for state in ("done", "waiting"))


def test_catchup_has_links_whoever_writes_it(team, ada):
    general = team.channel("general", ada, bo := team.person("Bo"))
    ada.command("listen", general)
    bo.say("We decided on the blue logo", general, addressed=False)
    assert "](https://chat.example/" in ada.command("catchup").text
