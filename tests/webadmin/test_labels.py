"""Times, links and filters as a person reads them."""

import pytest
from django.utils import timezone

from bot.chat import scheduler
from bot.events import LOCAL
from bot.models import ScheduledItem
from webadmin import markdown


def test_times_show_their_zone_and_next_years_their_time_of_day(ada):
    ada.submit("/notebook/preferences/", timezone="Asia/Tokyo")
    ada.submit("/agenda/remind/", words="in 400 days at 14:30 to renew the passport")
    assert ", 14:30 JST</time>" in ada.sees("/agenda/")
    assert " JST</time>" in ada.sees(f"/sessions/{ada.session('Hello')}/")
    ada.submit("/notebook/preferences/", timezone="Asia/Dubai", was_timezone="Asia/Tokyo")
    assert ", 09:30 UTC+04</time>" in ada.sees("/agenda/")


def test_the_memories_filter_takes_words_in_any_order(ada):
    for text in ("My café opens at nine.", "My gym opens at six."):
        ada.submit("/memory/remember/", text=text)
    page = ada.sees("/memory/", q="OPENS cafe")
    assert "at nine" in page
    assert "at six" not in page


@pytest.mark.parametrize("render", [markdown.render, markdown.render_plain])
@pytest.mark.parametrize(
    ("text", "address"),
    [
        ("See https://a.example/x?a=1&region=eu.", "https://a.example/x?a=1&amp;region=eu"),
        ("(at https://a.example/Bay_(tree)), yes", "https://a.example/Bay_(tree)"),
        ('https://a.example/"onclick="x <b>', "https://a.example/"),
    ],
)
def test_a_bare_address_is_a_link(render, text, address):
    html = render(text)
    assert html.count("<a ") == 1
    assert markdown.LINK.format(address) in html
    assert "<b>" not in html


def test_code_and_the_words_of_a_link_are_not_linked():
    text = "`https://a.example` [https://b.example](https://c.example) javascript://x"
    assert markdown.render(text).count("<a ") == 1


def test_what_arrives_by_polling_is_dated_in_their_zone(ada):
    ada.submit("/notebook/preferences/", timezone="Asia/Tokyo")
    ada.session("The kayak is orange.")
    ada("POST", "/memory/workflows", {"name": "look", "content": "1. Search: kayak"})
    ada("POST", "/chat", {"message": "/memory run look in 1 hour"})
    ScheduledItem.objects.update(due=timezone.now())
    scheduler.tick(LOCAL)

    assert " JST</time>" in ada.sees("/agenda/arrivals/")
