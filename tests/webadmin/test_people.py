"""Inviting, linking and erasing people."""

import re
from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from bot.access import people
from bot.actions import account
from bot.models import Code, Identity, Person

PASSWORD = "a long walk by the sea"


def invite(operator, name):
    return re.search(r"/sign-in/\w+", operator.submit("/operator/invite/", name=name).text)[0]


def say(caller, text):
    return caller("POST", "/chat", {"message": text})["reply"]


def signs_in(username):
    return (
        Client().post("/sign-in/", {"username": username, "password": PASSWORD}).status_code == 302
    )


def test_an_invitation_makes_one_new_person_who_is_no_operator(operator, client):
    replaced, path = invite(operator, "Bea"), invite(operator, "Bea")
    assert "new account for <b><bdi>Bea" in client.get(path).text
    assert Person.objects.count() == 1
    assert "Set a password" in client.post(path, follow=True).text
    assert Person.objects.get(pk=client.session["_auth_user_id"]).main.name == "Bea"
    assert client.get("/operator/status/").status_code == 403
    assert [Client().post(each).status_code for each in (path, replaced)] == [403, 403]


@pytest.mark.parametrize("name", ["Ada", " ada ", "Olga", "operator", "", "a" * 81])
def test_no_invitation_is_made_for_a_taken_or_unusable_name(operator, ada, name):
    assert operator.submit("/operator/invite/", name=name).status_code in {409, 422}
    assert not Code.objects.exists()


def test_an_invitation_never_opens_memory_that_came_or_stayed_under_its_name(operator, caller):
    path, browser = invite(operator, "Bea"), Client()
    bea = caller(people.identify_local("Bea"))
    bea.session("The vault is in Zanzibar.")
    assert browser.post(path).status_code == 409
    assert "_auth_user_id" not in browser.session
    bea.identity.person.delete()  # As when the database is lost, and the files are not.
    assert operator.submit("/operator/invite/", name="Bea").status_code == 409


def test_an_erased_name_is_not_given_out_as_its_inbox_may_remain(operator, bob):
    operator.submit("/operator/erase/", person=bob.identity.id, confirm="erase")
    assert "or was someone" in operator.submit("/operator/invite/", name="Bob").text


def test_an_invitation_expires(operator, client):
    path = invite(operator, "Bea")
    Code.objects.update(expires=timezone.now() - timedelta(seconds=1))
    assert client.post(path).status_code == 403
    assert Identity.objects.count() == 1


def test_linking_and_unlinking_warn_before_a_login_goes(ada, bob):
    account.set_password(ada.identity.person, "ada", PASSWORD)
    account.set_password(bob.identity.person, "bob", PASSWORD)
    code = re.search(r"link ([\w-]+)`", say(ada, "memory link"))[1]
    assert "the login “bob” would be removed" in say(bob, f"memory link {code}")
    assert (signs_in("ada"), signs_in("bob")) == (True, True)
    assert "Linked" in say(bob, f"memory link {code} confirm")
    assert (signs_in("ada"), signs_in("bob")) == (True, False)

    assert "removes the password of “ada”" in ada.sees("/account/")
    assert "removes the password of “ada”" in say(bob, "memory link off")
    assert signs_in("ada")
    assert "on its own again" in say(bob, "memory link off confirm")
    del ada.browser
    assert not signs_in("ada")
    assert "You can sign in as" not in ada.sees("/account/")


def test_linking_needs_no_confirmation_when_the_one_password_is_kept(ada, bob):
    account.set_password(bob.identity.person, "bob", PASSWORD)
    code = re.search(r"link ([\w-]+)`", say(ada, "memory link"))[1]
    assert "Linked" in say(bob, f"memory link {code}")
    assert signs_in("bob")


def test_only_the_last_operator_is_warned_before_erasing_themselves(operator, ada):
    def count_warnings(caller):
        told = caller.sees("/account/") + say(caller, "memory erase")
        return told.count("the only operator")

    assert (count_warnings(operator), count_warnings(ada)) == (2, 0)
    people.identify_local("Ada", operator=True)
    assert count_warnings(operator) == 0


def test_the_last_operator_must_confirm_even_a_direct_erasure(operator, ada):
    assert "Erased" in say(ada, "memory erase everything")
    warning = say(operator, "memory erase everything")
    assert "the only operator" in warning
    assert "erase everything confirm" in warning
    assert Person.objects.count() == 1
    assert "Erased" in say(operator, "memory erase everything Confirm")
    assert not Person.objects.exists()
