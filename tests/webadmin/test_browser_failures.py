"""In Chromium: what the pages' scripts do when a save is slow, or the server refuses or is gone."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.conf import settings
from django.db import connections
from playwright.sync_api import expect, sync_playwright

from bot.core import status
from bot.core.states import ProcessState
from bot.jobs import runner
from tests.support import exports
from tests.support.browser import CHROMIUM, MARKS, PHONE, accessible, button

pytestmark = MARKS


def aside(function, *arguments):
    """Call it in another thread, as Django refuses to work in the one with Playwright's loop."""
    with ThreadPoolExecutor(1) as pool:
        result = pool.submit(function, *arguments)
        pool.submit(connections.close_all)
    return result.result()


@pytest.fixture
def page(site, operator):
    """The operator's phone, on a site that is served from this process."""
    cookie = operator.browser.cookies[settings.SESSION_COOKIE_NAME]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        context = browser.new_context(base_url=f"http://{site}", viewport=PHONE)
        context.add_cookies([{"name": cookie.key, "value": cookie.value, "url": f"http://{site}"}])
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        browser.close()
    assert errors == []


def test_typing_goes_on_through_a_slow_save(page, operator):
    held = []
    page.goto("/notebook/profile/")
    page.route("**/notebook/profile/", lambda route: held.append(route), times=1)
    editor = page.get_by_label("Markdown")
    editor.fill("I like .")
    page.keyboard.press("ArrowLeft")
    with page.expect_request("**/notebook/profile/"):
        page.keyboard.press("Control+s")
    page.keyboard.type("green")
    held[0].continue_()
    expect(page.locator(".toast")).to_have_text("Saved.")
    expect(page.get_by_text("Not saved yet")).to_be_visible()
    page.keyboard.type(" gorse")
    page.keyboard.press("Control+s")
    expect(page.get_by_text("Not saved yet")).to_be_hidden()
    expect(editor).to_be_focused()
    expect(page.locator("#preview")).to_have_text("I like green gorse.")
    assert aside(operator, "GET", "/memory/profile")["content"] == "I like green gorse."

    page.goto("/notebook/preferences/")
    for name in ("Countess", "Lady"):
        page.get_by_label("Name").fill(name)
        page.keyboard.press("Control+s")
        expect(page.locator("#outcome")).to_contain_text(f"calls you {name}")
    expect(page.get_by_label("Name")).to_be_focused()
    expect(page.locator("#own-name")).to_have_text("Lady")


def test_a_conflict_or_a_refusal_stays_in_its_form_with_what_was_typed(page, operator):
    fact = aside(operator, "POST", "/memory/facts", {"text": "I keep bees."})["id"]
    page.goto(f"/memory/open/?id={fact}")
    button(page, "Edit").click()
    page.get_by_role("textbox").fill("I keep hens.")
    aside(operator, "PATCH", f"/memory/facts/{fact}", {"text": "I keep wasps."})
    button(page, "Save").click()
    expect(page.get_by_label("The saved version")).to_have_value("I keep wasps.")
    accessible(page)
    aside(operator, "DELETE", f"/memory/facts/{fact}")
    button(page, "Save").click()
    expect(page.locator("dialog[open] [data-problem]")).to_be_in_viewport()
    expect(page.get_by_label("Your version")).to_have_value("I keep hens.")


def test_status_says_when_it_cannot_reach_the_server(page):
    aside(status.report, "site", ProcessState.READY)
    page.goto("/operator/status/")
    warning, state = page.get_by_text("can't reach the server"), page.locator(".tiles .state")
    green = state.evaluate("state => getComputedStyle(state).color")
    expect(warning).to_be_hidden()
    page.context.set_offline(True)
    expect(warning).to_be_in_viewport()
    expect(state).not_to_have_css("color", green)
    page.context.set_offline(False)
    expect(warning).to_be_hidden()


def test_an_uploads_notice_gives_way_to_its_row(page):
    page.goto("/files/history/")
    content = exports.zipped(exports.SAMPLES["chatgpt"])
    export = {"name": "chats.zip", "mimeType": "application/zip", "buffer": content}
    page.get_by_label("Choose an export").set_input_files(export)
    expect(page.locator("#listed")).to_contain_text(re.compile("chats.zip.*Importing", re.DOTALL))
    aside(runner.run_all)
    expect(page.locator("#listed")).to_contain_text("Done")
    expect(page.locator("#sending")).to_be_empty()
