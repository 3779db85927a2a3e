"""What the scripts of Chat, Search and the Agenda do, in Chromium."""

import re

from playwright.sync_api import expect

from tests.support import browser
from tests.support.browser import PHONE, accessible, button, record

pytestmark = browser.MARKS
running, page = browser.running, browser.page


def send(page, text):
    expect(button(page, "Send")).to_be_enabled()
    page.get_by_label("Message", exact=True).fill(text)
    page.keyboard.press("Enter")


def test_the_chat_follows_a_first_message_a_reload_forgetting_and_new(running, page):
    running.model.reply = "Quinces ripen late, see https://fruit.example/quince."
    stall = running.model.stall(after=1)
    page.goto("/chat/")
    send(page, "When do quinces ripen?")
    expect(page.locator("h1")).to_have_text("When do quinces ripen?")
    expect(page.locator(".recent [aria-current]")).to_contain_text("When do quinces")
    page.reload()
    expect(page.locator("[data-pending]")).to_be_visible()
    stall.release()
    expect(page.get_by_role("link", name="https://fruit.example/quince")).to_be_visible()

    running.model.reply = "Noted."
    send(page, "My locker is 41.")
    expect(button(page, "Forget this")).to_have_count(4)
    send(page, "/memory forget my locker")
    button(page, "Forget it").click()
    expect(page.locator("[data-message]")).to_have_count(2)
    accessible(page)

    first = page.url
    send(page, "/memory new")
    expect(page.locator("h1")).to_have_text("Chat")
    send(page, "Hello again")
    expect(page.locator("h1")).to_have_text("Hello again")
    assert page.url != first
    expect(button(page, "Forget this")).to_have_count(2)
    button(page, "Forget this").last.click()
    button(page, "Yes, go ahead").click()
    expect(page.locator("#messages")).to_contain_text("This reply was removed")


def test_a_failed_answer_is_retried_in_place(running, page):
    running.model.reply = "Medlars need a frost first."
    running.model.cut(after=2)
    page.set_viewport_size(PHONE)
    page.goto("/chat/")
    send(page, "What about medlars?")
    expect(page.locator("[data-failure]")).to_contain_text("broke off")
    accessible(page)
    running.model.fail(401)
    button(page, "Retry").click()
    expect(page.locator("[data-failure]")).to_contain_text("no answer")
    page.reload()
    accessible(page)
    button(page, "Retry").click()
    expect(page.locator("#messages .prose")).to_have_text("Medlars need a frost first.")
    expect(button(page, "Forget this")).to_have_count(2)
    expect(page.locator("[data-failure]")).to_have_count(0)


def test_ask_sends_the_filters_and_its_card_goes_with_the_query(running, page):
    record(running, *(f"Walrus number {n} swam by." for n in range(40)))
    running.model.reply = "I don't remember."
    page.goto("/search/?q=walrus")
    page.get_by_role("link", name="Next").click()
    expect(page.locator(".found")).to_have_count(10)
    page.get_by_label("Said by").fill("Nobody")
    button(page, "Ask").click()
    expect(page.locator("#answer")).to_contain_text("your filters")
    assert "swam by" not in running.model.prompts()[-1]
    accessible(page)
    page.get_by_role("searchbox").fill("zxqwv")
    expect(page.locator("#answer")).to_be_hidden()


def test_a_second_enter_sets_no_second_reminder(running, page):
    held = []
    page.goto("/agenda/")
    page.route("**/remind/", lambda route: held.append(route) if not held else route.continue_())
    page.get_by_label("When, and of what").fill("in 2 days to water the fern")
    for _ in range(2):
        page.keyboard.press("Enter")
    while not held:
        page.wait_for_timeout(20)
    held[0].continue_()
    expect(page.locator(".toast")).to_contain_text("I'll remind you")
    assert running.api("/chat", {"message": "/memory remind"})["reply"].count("fern") == 1


def test_a_run_is_watched_and_the_editor_warns_of_a_rename(running, page):
    running.api(
        "/memory/workflows", {"name": "Report", "content": "1. Sum up {day}, {tone=briefly}"}
    )
    running.model.reply = "A quiet day."
    stall = running.model.stall()
    page.goto("/agenda/")
    page.get_by_label("day", exact=True).fill("Friday")
    button(page, "Run Report").click()
    expect(page.locator("h1")).to_have_text("Report day=Friday")
    stall.release()
    expect(page.locator("#run")).to_contain_text("A quiet day.")
    running.api("/chat", {"message": "/memory run Report every Friday"})
    page.goto("/notebook/workflows/")
    page.get_by_label("Markdown").fill("# Summary\n\n1. Sum up {day}")
    expect(page.locator("#warnings .notice")).to_have_text([re.compile("##"), re.compile("sched")])
    accessible(page)


def test_on_a_phone_a_table_scrolls_and_the_focus_stays_in_view(running, page):
    session = record(running, *(f"Line {n} https://a.example/{n}" for n in range(15)))
    table = "\n".join("|".join([cell] * 8) for cell in ("Wednesday", "-", "Rhubarb"))
    running.api(f"/sessions/{session}/messages", {"role": "assistant", "content": table})
    page.set_viewport_size(PHONE)
    page.goto(f"/chat/{session}/")
    accessible(page)
    assert page.locator("table").evaluate("table => table.scrollWidth > table.clientWidth")
    is_clear = """() => {
        const edges = (each) => each.getBoundingClientRect();
        const { top, bottom } = edges(document.activeElement);
        return top >= edges(document.querySelector(".side")).bottom
            && bottom <= edges(document.querySelector("#composer textarea")).top;
    }"""
    page.get_by_label("Message", exact=True).focus()
    for key in ["Shift+Tab"] * 28 + ["Tab"] * 27:
        page.keyboard.press(key)
        assert page.evaluate(is_clear)
