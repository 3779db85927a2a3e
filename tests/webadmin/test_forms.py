"""Odd input in the pages' forms and queries."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile


@pytest.mark.parametrize("offset", ["-1", "1.5", "٣", "1_0", "9" * 5000, "\0"], ids=range(6))
def test_an_offset_that_is_no_number_shows_the_first_page(ada, offset):
    ada.session("The kayak is red", title="Boats")

    assert "Boats" in ada.sees("/sessions/", offset=offset)


@pytest.mark.parametrize("day", ["2026-02-30", "yesterday", "9999-12-31", "\0"], ids=range(4))
def test_a_bad_date_is_ignored_and_the_other_filters_still_apply(ada, day):
    ada.session("The kayak is red", title="Boats")

    assert "Boats" in ada.sees("/sessions/", until=day)
    assert "Boats" not in ada.sees("/sessions/", until=day, state="archived")


def test_a_page_keeps_its_spaces_and_nul_and_gets_unix_line_ends(ada):
    version = ada("GET", "/memory/profile")["version"]

    ada.submit("/notebook/profile/", text="    code\r\na\0b\r\n", version=version)

    assert ada("GET", "/memory/profile")["content"] == "    code\na\0b\n"


def test_spaces_around_a_password_are_part_of_it(ada, client):
    ada.submit("/account/password/", username="ada", password=" a long secret ")

    def sign_in(password):
        return client.post("/sign-in/", {"username": " ada ", "password": password}).status_code

    assert sign_in("a long secret") == 403
    assert sign_in(" a long secret ") == 302


def test_an_upload_needs_a_file_though_it_may_be_empty(ada):
    missing = ada.submit("/files/upload/", purpose="document", upload="1")
    empty = ada.submit("/files/upload/", upload="1", more="yes", file=SimpleUploadedFile("a", b""))

    assert missing.json() == {"code": "invalid", "message": "Choose a file."}
    assert empty.status_code == 200
