import json

from bot.jobs import runner
from tests.support.talking import on_disk

PROBLEM = "The Docker build fails with ERR-4471 on the runner"
FIX = "Clear the layer cache and pin the base image"


def test_a_fact_is_stated_corrected_pinned_and_deleted(ada, bob, home):
    path = "/memory/facts/" + ada("POST", "/memory/facts", {"text": "My boat is Halcyon"})["id"]
    for method in ("PATCH", "DELETE"):
        assert bob.send(method, path, {"text": "Mine"}).status_code == 404
    assert ada.send("PATCH", path, {"text": " "}).status_code == 422
    changed = ada("PATCH", path, {"text": "My boat is Zephyr", "pinned": True})
    assert (changed["tier"], ada.found("boat")) == ("long", ["My boat is Zephyr"])
    assert ada("GET", "/memory/facts?tier=long")["total"] == 1
    assert bob("GET", "/memory/facts")["facts"] == []
    assert ada("POST", f"{path}/undo") == {"undone": "pinned"}
    assert ada("DELETE", path)["counts"] == {"fact": 1}
    runner.run_all()
    assert on_disk(home, "Halcyon") == on_disk(home, "Zephyr") == []


def test_forgetting_by_description_waits_for_confirmation(ada):
    ada.session("My boat is Halcyon", "My boat leaks", "Lunch is at noon")
    offer = ada("POST", "/memory/forget", {"query": "boat Halcyon"})
    assert ([m["text"] for m in offer["matches"]], offer["forgotten"]) == (
        ["My boat is Halcyon"],
        [],
    )
    assert ada("POST", "/memory/forget", {"query": "boat zebra", "confirm": True})["counts"] == {}
    ada("POST", "/memory/forget", {"query": "boat Halcyon", "confirm": True})
    assert ada.found("boat") == ["My boat leaks", "Lunch is at noon"]
    assert ada.send("POST", "/memory/forget", {}).status_code == 422
    assert ada.send("POST", "/memory/forget", {"id": "nothing"}).status_code == 404


def test_a_solved_task_teaches_a_lesson_that_is_recalled_for_a_similar_problem(ada, bob):
    task = ada("POST", "/tasks", {"input": PROBLEM})
    path = f"/tasks/{task['id']}"
    assert ada.send("POST", f"{path}/distill").status_code == 422
    assert bob.send("PATCH", path, {"output": "Mine"}).status_code == 404
    assert ada("PATCH", path, {"output": FIX})["status"] == "solved"
    lesson = ada("POST", f"{path}/distill")
    assert (lesson["problem"], lesson["worked"]) == (PROBLEM, FIX)
    assert ada("GET", "/tasks/similar?q=docker+build+broken")["results"] == [lesson]
    assert ada("GET", "/tasks/similar?q=sourdough")["results"] == []
    assert bob("GET", "/tasks/similar?q=docker")["results"] == []
    assert "layer cache" in ada("POST", "/chat", {"message": "My Docker build fails?"})["reply"]
    ada("PATCH", path, {"status": "failed"})
    assert ada("GET", "/tasks/similar?q=docker")["results"] == []


def test_upkeep_distils_tasks_and_merges_near_duplicates(ada):
    for problem, fix in ((PROBLEM, FIX), (f"{PROBLEM} again", FIX), (PROBLEM, "Reboot the host")):
        ada("POST", "/tasks", {"input": problem, "output": fix})
    runner.run_all()
    lessons = ada("GET", "/tasks/similar?q=ERR-4471")["results"]
    assert sorted(len(lesson["tasks"]) for lesson in lessons) == [1, 2]


def test_the_models_lesson_is_used_only_if_the_task_bears_it_out(ada, model_server):
    worked = []
    for problem, claim in ((PROBLEM, "Pin the base image"), ("Docker is slow", "Sacrifice a goat")):
        model_server.reply = json.dumps({"problem": problem, "worked": claim})
        task = ada("POST", "/tasks", {"input": problem, "output": FIX})
        worked.append(ada("POST", f"/tasks/{task['id']}/distill")["worked"])
    assert worked == ["Pin the base image", FIX]


def test_a_task_comes_back_exactly(ada):
    given = {"input": "a\n\nOutput:\nb\n### Ann, 2020-01-01", "output": "c\n\nOutput:\nd"}
    task = ada("PATCH", "/tasks/" + ada("POST", "/tasks", given)["id"], {})
    assert {key: task[key] for key in given} == given


def test_confirming_spares_what_lacks_a_small_word_and_says_if_more_is_left(ada):
    ada.session("I am allergic to nuts", "I am not allergic to cats")
    done = ada("POST", "/memory/forget", {"query": "not allergic", "confirm": True})
    assert (
        ada.found("allergic") == [m["text"] for m in done["matches"]] == ["I am allergic to nuts"]
    )
    ada.session(*(f"Quince batch {n}" for n in range(51)))
    first, second = (
        ada("POST", "/memory/forget", {"query": "quince", "confirm": True}) for _ in "12"
    )
    assert (len(first["notes"]), second["notes"], ada.found("quince")) == (1, [], [])


def test_a_lesson_that_another_task_taught_too_is_drawn_again(ada):
    first, second = (ada("POST", "/tasks", {"input": PROBLEM, "output": FIX})["id"] for _ in "12")
    runner.run_all()
    ada("POST", "/memory/forget", {"id": first})
    runner.run_all()
    assert [each["tasks"] for each in ada("GET", "/tasks/similar?q=docker")["results"]] == [
        [second]
    ]
