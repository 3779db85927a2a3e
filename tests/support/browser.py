"""Chromium, signed in to a real `rosemary serve`."""

import json
import shutil
from types import SimpleNamespace

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from tests.support.harness import Rosemary
from tests.support.standins.discord import DiscordStandIn
from tests.support.standins.model import ModelStandIn

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
AXE = Axe()
PHONE = {"width": 360, "height": 740}

MARKS = [
    pytest.mark.e2e,
    pytest.mark.slow,
    pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed"),
]
expect.set_options(timeout=30_000)


def accessible(page):
    """No finding by axe-core, and no sideways scrolling."""
    page.wait_for_load_state()
    results = AXE.run(page)
    assert not results.violations_count, f"{page.url}\n{results.generate_report()}"
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), page.url


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    """An installation with nothing set, whose operator has signed in and chosen a model."""
    with DiscordStandIn() as discord, ModelStandIn() as model, sync_playwright() as playwright:
        env = discord.env | {"DISCORD_BOT_TOKEN": None, "ROSEMARY_RATE_LIMIT": 0}
        rosemary = Rosemary(tmp_path_factory.mktemp("browser") / "home", env)
        with rosemary.serve() as server:
            browser = playwright.chromium.launch(executable_path=CHROMIUM)
            context = browser.new_context(base_url=server.url)
            page = context.new_page()
            page.goto(server.wait_for("Sign in").split()[-1])
            accessible(page)
            button(page, "Sign in").click()
            page.get_by_label("Provider").select_option("other")
            page.get_by_label("Model", exact=True).fill("stand-in")
            page.get_by_label("Address").fill(model.url)
            page.get_by_label("Key", exact=True).fill(model.key)
            button(page, "Test and save").click()
            expect(page.locator(".toast")).to_contain_text("The model answered")
            page.goto("/account/")
            page.get_by_label("What it is for").fill("Tests")
            button(page, "Create a token").click()
            token = page.locator(".secret code").inner_text()
            page.close()

            def api(path, body=None):
                return json.loads(server.request(f"/api/v1{path}", token, body).text)

            yield SimpleNamespace(**locals())
            browser.close()


@pytest.fixture
def page(running):
    """No script may fail, break the content policy, or reach for another host."""
    page, problems = running.context.new_page(), []
    own = (running.server.url, "data:")
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda line: "Security Policy" in line.text and problems.append(line.text))
    page.on("request", lambda sent: sent.url.startswith(own) or problems.append(sent.url))
    yield page
    page.close()
    assert problems == []


def record(running, *texts):
    session = running.api("/sessions", {})["id"]
    running.api(f"/sessions/{session}/messages", [{"role": "user", "content": t} for t in texts])
    return session
