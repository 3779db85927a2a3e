import re

from django.test import Client
from django.utils import timezone

from bot.access import people
from bot.models import Code, Job
from tests.support.standins.model import ModelStandIn, Use
from tests.support.talking import in_database

PASSWORD = "a long walk by the sea"


def signed_in(browser):
    return browser.get("/account/").status_code == 200


def new_token(caller):
    return re.search(r"rsm_[\w-]+", caller.submit("/account/tokens/", label="Editor").text)[0]


def works(token):
    bearer = {"Authorization": f"Bearer {token}"}
    return Client().get("/api/v1/sessions", headers=bearer).status_code == 200


def test_a_link_signs_in_once_and_only_by_post(ada):
    path, first, second = ada.sign_in_path(), Client(), Client()
    assert first.get(path).status_code == 200
    assert not signed_in(first)
    first.post(path)
    assert "has been used" in second.post(path).text
    assert (signed_in(first), signed_in(second)) == (True, False)
    first.post("/sign-out/")
    assert not signed_in(first)


def test_an_old_link_is_refused(ada, client):
    path = ada.sign_in_path()
    Code.objects.update(expires=timezone.now())
    assert client.post(path).status_code == 403


def test_a_password_is_optional_and_guesses_are_throttled(ada, bob, client):
    assert (
        ada.submit("/account/password/", username="Ada", password="password123").status_code == 422
    )
    ada.submit("/account/password/", username="Ada", password=PASSWORD)
    assert "taken" in bob.submit("/account/password/", username="ada", password=PASSWORD).text
    client.post("/sign-in/", {"username": "ADA ", "password": PASSWORD})
    assert signed_in(client)
    ada.submit("/account/password/", remove="yes")
    assert (signed_in(ada.browser), signed_in(client)) == (True, False)
    tries = [client.post("/sign-in/", {"username": "ada", "password": PASSWORD}) for _ in range(12)]
    assert (tries[0].status_code, tries[-1].status_code) == (403, 429)
    assert int(tries[-1]["Retry-After"]) > 0


def test_a_token_is_shown_once_kept_hashed_and_revoked(ada):
    token = new_token(ada)
    page = ada.sees("/account/")
    assert works(token)
    assert token not in page + in_database()
    ada.submit(re.search(r"/account/tokens/\d+/revoke/", page)[0])
    assert (works(token), works(ada.token)) == (False, True)


def test_unlinking_ends_all_that_was_set_up_while_linked(ada, bob, model_server):
    code = re.search(r"link ([\w-]+)<", ada.submit("/account/link/").text)[1]
    assert "Linked" in bob("POST", "/chat", {"message": f"memory link {code}"})["reply"]
    token = new_token(ada)
    ada.submit("/account/key/", key=model_server.key)
    assert "Your key is in use" in ada.sees("/account/")
    ada.submit("/account/unlink/", identity=bob.identity.id)
    assert len(people.list_linked(ada.identity)) == 1
    assert (signed_in(ada.browser), works(token), works(ada.token)) == (False, False, True)
    del ada.browser
    assert "Remove the key" not in ada.sees("/account/")


def test_an_own_key_serves_only_its_owner_and_only_at_its_service(
    ada, bob, model_server, monkeypatch
):
    model_server.key = "adas-own-key"
    assert ada.submit("/account/key/", key="mistyped").status_code == 422
    ada.submit("/account/key/", key="adas-own-key", model="larger")
    assert "adas-own-key" not in in_database() + ada.sees("/account/")
    assert ada("POST", "/chat", {"message": "Hello"})["reply"] == "OK."
    assert model_server.requests[-1]["model"] == "larger"
    assert bob.send("POST", "/chat", {"message": "Hello"}).status_code == 502
    with ModelStandIn() as other:
        monkeypatch.setenv("OPENAI_BASE_URL", other.url)
        ada("POST", "/chat", {"message": "Hello"})
        assert "adas-own-key" not in str(other.headers)
    assert "Give it again" in ada.sees("/account/")


def test_pausing_and_resuming(ada):
    ada.submit("/account/pause/", paused="yes")
    assert "Memory is paused" in ada.sees("/")
    assert ada.submit("/notebook/profile/", text="fern").json()["code"] == "paused"
    ada.submit("/account/pause/", paused="no")
    assert ada.submit("/notebook/profile/", text="fern").status_code == 200


def test_a_model_is_saved_encrypted_once_it_answers(operator, monkeypatch):
    def choose(server, key):
        fields = {"provider": "other", "model": "chosen", "address": server.url, "key": key}
        return operator.submit("/operator/setup/model/", **fields)

    with ModelStandIn() as server, ModelStandIn() as other:
        assert "Nothing was saved" in choose(server, "mistyped").text
        assert "No model" in operator("POST", "/chat", {"message": "Hello"})["notes"][0]
        assert choose(server, server.key).status_code == 200
        assert choose(server, "").status_code == 200
        assert choose(other, "").status_code == 422
        assert server.key not in in_database() + operator.sees("/operator/setup/") + str(
            other.headers
        )
        monkeypatch.setenv("ROSEMARY_MODEL", "from-the-environment")
        assert operator("POST", "/chat", {"message": "Hello"})["reply"] == "OK."
        assert server.requests[-1]["model"] == "from-the-environment"


def test_setup_says_what_came_of_offering_the_model_a_tool(operator):
    def check():
        return operator.submit("/operator/setup/model/check/").text

    with ModelStandIn(Use("ping", word="hello")) as server:
        server.has_responses = False
        fields = {"provider": "other", "address": server.url, "key": server.key}
        operator.submit("/operator/setup/model/", model="gpt-6-astra", **fields)
        assert "is saved. The model has no tools" in operator.sees("/operator/setup/")
        assert "its service refused them" in check()
        server.has_responses = True
        assert "called a tool when asked" in check()
        server.reply = "Hello."
        assert "did not call a tool" in check()


def test_a_failed_job_is_shown_and_retried(operator):
    Job.objects.create(kind="compact", space="users/x", attempts=5, error="It timed out.")
    assert "It timed out." in operator.sees("/operator/status/")
    operator.submit("/operator/retry/")
    assert Job.objects.get().due <= timezone.now()
