"""The main journeys in Chromium, against the real `rosemary serve`."""

import re

from playwright.sync_api import expect

from tests.support import browser
from tests.support.browser import PHONE, accessible, button, record
from tests.support.exports import SAMPLES, zipped
from tests.support.harness import wait_until

pytestmark = browser.MARKS
running, page = browser.running, browser.page


def test_a_bot_is_connected_and_disconnected_with_no_restart(running, page):
    def connect(token, action):
        page.get_by_label("Discord bot token").fill(token)
        button(page, action).click()

    page.goto("/operator/setup/")
    connect("mistyped", "Connect Discord")
    expect(page.get_by_role("alert")).to_contain_text("Discord refused the bot token")
    connect(running.discord.token, "Connect Discord")
    expect(page.get_by_role("link", name="oauth2")).to_be_visible()
    accessible(page)

    running.model.reply = "Hello from the saved model."
    guild = running.discord.guild()
    general = guild.channel("general")
    ada = guild.join("Ada")
    ada.mention(general, "Hello")
    general.wait_for("saved model")
    with running.browser.new_page(base_url=running.server.url) as hers:
        link = ada.command(general, "web").wait_for("/sign-in/")
        hers.goto(re.search(r"/sign-in/\w+", str(link.content))[0])
        button(hers, "Sign in").click()
        for name in ("Channels", "#general"):
            hers.get_by_role("link", name=name, exact=True).click()
        expect(hers.locator("h1")).to_have_text("#general")
        accessible(hers)
    files = running.rosemary.home.glob("db.sqlite3*")
    assert not any(running.discord.token.encode() in path.read_bytes() for path in files)

    button(page, "Disconnect").click()
    button(page, "Yes, go ahead").click()
    wait_until(lambda: running.server.part("discord") is None)


def test_an_answer_streams_and_its_source_opens(running, page):
    record(running, "The boat is called Halcyon.")
    running.model.reply = (
        "She is **Halcyon**, you said [1]. ![x](http://127.0.0.1:9/x.png) <b>y</b>"
    )
    stall = running.model.stall(after=2)
    page.goto("/chat/")
    page.get_by_label("Message", exact=True).fill("What is the boat called?")
    page.keyboard.press("Enter")
    answer = page.locator("[data-answer]")
    expect(answer).to_contain_text("She")
    expect(answer).not_to_contain_text("Halcyon")
    stall.release()
    expect(answer.locator("strong")).to_have_text("Halcyon")
    expect(answer).to_contain_text("<b>y</b>")
    expect(page).to_have_url(re.compile(r"/chat/\d"))
    accessible(page)
    page.reload()
    page.get_by_role("link", name="The boat is called Halcyon. operator").click()
    expect(page.locator(".focused")).to_contain_text("The boat is called Halcyon.")
    accessible(page)


def test_search_and_ask_by_keyboard(running, page):
    record(running, "The spare key is under the fern.")
    before = running.api("/memory/stats")["messages"]
    running.model.reply = "Under the fern."
    page.goto("/sessions/")
    page.keyboard.press("/")
    expect(page.get_by_role("searchbox")).to_be_focused()
    page.wait_for_load_state()
    page.keyboard.type("spare key")
    expect(page.locator("#results mark")).to_have_text(["spare", "key"])
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#answer .sources")).to_contain_text("under the fern")
    expect(button(page, "spare key")).to_be_visible()
    accessible(page)
    assert running.api("/memory/stats")["messages"] == before


def test_an_editor_previews_and_loses_nothing_in_a_conflict(running, page):
    page.goto("/notebook/workflows/")
    page.get_by_label("Markdown").fill("## Release\n\nTag it.")
    expect(page.locator("#preview h3")).to_have_text("Release")
    running.api("/memory/workflows", {"name": "Backup", "content": "Copy it."})
    page.keyboard.press("Control+s")
    expect(page.get_by_label("The saved version")).to_have_value(re.compile("Copy it"))
    expect(page.get_by_label("Your version")).to_have_value("## Release\n\nTag it.")
    accessible(page)
    button(page, "Save").click()
    expect(page.locator(".toast")).to_have_text("Saved.")
    assert running.api("/memory/workflows")["workflows"][0]["name"] == "Release"


def test_a_run_begun_in_chat_is_finished_on_the_agenda(running, page):
    steps = "1. Ask: Where to?\n2. Write a packing list\n3. Approve: Is that all?"
    running.api("/memory/workflows", {"name": "Trip", "content": steps})
    running.model.reply = "- Passport\n- Charger"
    page.goto("/chat/")
    for text in ("Remind me tomorrow at 9 to pack", "Run trip"):
        page.get_by_label("Message", exact=True).fill(text)
        button(page, "Send").click()
        expect(page.locator(".choices")).to_have_count(1 + text.startswith("Run"))
    page.goto("/agenda/")
    page.set_viewport_size(PHONE)
    accessible(page)
    page.get_by_role("link", name="Trip", exact=True).click()
    page.get_by_label("Your answer").fill("Porto")
    button(page, "Answer").click()
    expect(page.locator("#run")).to_contain_text("Passport")
    accessible(page)
    button(page, "Approve").click()
    expect(page.locator(".head .tag").first).to_have_text("Done")


def test_a_reminder_arrives_in_view_of_a_long_chat_and_keeps_the_focus(running, page):
    page.goto(f"/chat/{record(running, *(f'Line {n}' for n in range(30)))}/")
    running.api("/chat", {"message": "/memory remind in 1 second to feed Gus"})
    expect(button(page, "Dismiss")).to_be_in_viewport()
    button(page, "Dismiss").focus()
    page.evaluate("htmx.ajax('GET', '/agenda/arrivals/', {source: '[hx-get*=arrivals]'})")
    expect(button(page, "Dismiss")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator(".arrival")).to_have_count(0)


def test_a_session_is_deleted_only_once_confirmed(running, page):
    session = record(running, "The walrus is a secret.")
    page.goto(f"/sessions/{session}/")
    for choice in ("Cancel", "Yes, go ahead"):
        assert running.api(f"/sessions/{session}")["messages"] == 1
        button(page, "Delete").click()
        button(page, choice).click()
    expect(page.locator(".toast")).to_contain_text("forgotten")
    assert running.api(f"/sessions/{session}")["code"] == "not_found"


def test_a_fact_is_added_corrected_and_forgotten(running, page):
    page.goto("/memory/")
    button(page, "Add a fact").click()
    page.keyboard.type("My locker is 41.")
    button(page, "Remember").click()
    card = page.get_by_role("link", name="My locker is 41.")
    expect(card).to_be_visible()
    accessible(page)
    card.click()
    button(page, "Edit").click()
    page.get_by_role("textbox").fill("My locker is 14.")
    button(page, "Save").click()
    expect(page.locator("h1")).to_have_text("My locker is 14.")
    accessible(page)
    button(page, "Forget").click()
    button(page, "Yes, go ahead").click()
    expect(page.locator("h1")).to_have_text("Memories")
    assert running.api("/memory/facts")["facts"] == []


def test_the_other_pages_are_accessible_on_a_dark_phone(running, page):
    record(running, "Something to show.")
    page.set_viewport_size(PHONE)
    page.emulate_media(color_scheme="dark")
    for path in (
        *("/", "/sessions/", "/channels/", "/notebook/preferences/", "/account/"),
        *("/operator/status/", "/sign-in/spent"),
    ):
        page.goto(path)
        expect(page.locator(".thinking")).to_have_count(0)
        accessible(page)


def test_the_api_reference_loads_from_this_site_alone(page):
    page.goto("/docs")
    expect(page.get_by_text("/memory/search")).to_be_visible()


def test_a_dropped_file_is_read_and_a_chosen_export_is_imported(running, page):
    page.goto("/files/")
    dropped = page.evaluate_handle("""() => {
        const dropped = new DataTransfer();
        dropped.items.add(new File(["# Rent\\nNo ferrets"], "lease.md"));
        return dropped;
    }""")
    page.dispatch_event("main", "drop", {"dataTransfer": dropped})
    link = page.get_by_role("link", name="lease.md")
    expect(link).to_be_visible()
    accessible(page)
    link.click()
    expect(page.locator(".verbatim")).to_contain_text("No ferrets")

    page.goto("/files/history/")
    export = {"name": "a.zip", "mimeType": "application/zip", "buffer": zipped(SAMPLES["slack"])}
    page.get_by_label("Choose an export").set_input_files(export)
    expect(page.locator("#listed")).to_contain_text("Done")
    accessible(page)


def test_the_browsers_time_zone_is_offered_once(running, page):
    state = page.context.storage_state()
    with running.browser.new_page(
        base_url=running.server.url, storage_state=state, timezone_id="America/New_York"
    ) as there:
        there.goto("/agenda/")
        expect(there.locator("[data-zone-offer]")).to_contain_text("America/New York")
        accessible(there)
        button(there, "Use it").click()
        expect(there.locator(".toast")).to_contain_text("Your time zone is America/New_York")
        expect(there.locator("[data-zone-offer]")).to_have_count(0)
