import html
import re
from datetime import UTC, datetime

import pytest

from bot.actions import facts
from bot.actions.imports import run
from bot.operations import health
from tests.support.exports import SAMPLES, zipped
from webadmin import markdown

MARKUP = '"><script>alert(1)</script><img src=x onerror=alert(1)></textarea>'


def field(page, name):
    return html.unescape(re.search(rf'name="{name}" value="([^"]*)"', page)[1])


def test_search_marks_matches_and_opens_the_message_on_its_page(ada):
    ada.session(*(f"Filler {n}" for n in range(70)), "The kayak is orange.", *["More"] * 70)
    found = ada.sees("/search/", q="kayaks")
    assert "<mark>kayak</mark>" in found
    opened = ada.sees(html.unescape(re.search(r'href="(/memory/open/[^"]+)"', found)[1]))
    assert re.search(r"data-reveal(?:(?!</article>).)*The kayak is orange", opened, re.DOTALL)
    assert "51–100 of 141" in opened
    assert opened.count("<article") == 50


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"since": "2023-05-08", "until": "2023-05-08"}, {"Old"}),
        ({"since": "2023-05-09", "until": "9999-12-31"}, {"New"}),
        ({"where": "private", "since": "soon"}, {"Old", "New"}),
        ({"where": "teams/t/channels/c"}, set()),
    ],
)
def test_sessions_and_search_are_filtered(ada, filters, expected):
    old = {"role": "user", "content": "Old kayak", "at": "2023-05-08T23:30:00Z"}
    ada("POST", f"/sessions/{ada.session()}/messages", old)
    ada.session("New kayak")
    for page in (ada.sees("/sessions/", **filters), ada.sees("/search/", q="kayak", **filters)):
        assert set(re.findall(r"(Old|New) (?:<mark>)?kayak", page)) == expected


def test_a_session_is_renamed_compacted_archived_and_deleted(ada):
    path = f"/sessions/{ada.session('We sail at dawn.', 'Bring the quince jam.')}/"
    ada.submit(f"{path}rename/", title="Voyage")
    ada.submit(f"{path}compact/")
    ada.submit(f"{path}archive/")
    page = ada.sees(path)
    assert all(words in page for words in ("Voyage", "<h2>Summary", "Archived"))
    assert "Voyage" not in ada.sees("/sessions/", state="active")
    assert "Voyage" not in ada.sees("/sessions/", platform="slack")
    ada.submit("/memory/forget/", id=field(page, "id"))
    assert ada.found("dawn") == []
    ada.submit(f"{path}delete/")
    assert "No sessions yet" in ada.sees("/sessions/")


@pytest.mark.parametrize("name", ["profile", "workflows", "commands", "snippets"])
def test_an_edit_that_came_second_shows_both_versions(ada, name):
    path = f"/notebook/{name}/"
    version = field(ada.sees(path), "version")
    ada.submit(path, text="## Oars\n\nFrom the laptop", version=version)
    second = ada.submit(path, text="## Oars\r\n\r\nFrom the phone", version=version)
    assert second.status_code == 409
    assert "From the laptop" in second.text
    assert "From the phone" in second.text
    assert ada.found("phone") == []
    ada.submit(path, text="## Oars\r\n\r\nFrom the phone", version=field(second.text, "version"))
    (result,) = ada("POST", "/memory/search", {"query": "phone"})["results"]
    assert ada.browser.get("/memory/open/", {"id": result["id"]}).url.startswith(path)


def test_preferences_merge_with_an_edit_made_meanwhile(ada):
    ada("PUT", "/memory/preferences", {"language": "French", "name": "Countess"})
    ada.submit("/notebook/preferences/", timezone="Asia/Tokyo")
    clash = ada.submit("/notebook/preferences/", language="Welsh")
    assert (clash.status_code, field(clash.text, "language")) == (409, "Welsh")
    assert "French" in clash.text
    wanted = {"language": "French", "name": "Countess", "timezone": "Asia/Tokyo"}
    assert ada("GET", "/memory/preferences") == wanted
    assert (
        ada.submit("/notebook/preferences/", name="x" * 81, was_name="Countess").status_code == 422
    )


def test_the_overview_counts_today(ada):
    assert "Nothing is remembered yet" in ada.sees("/")
    ada.session("One", "Two")
    today = datetime.now(UTC)
    assert f"<title>{today.day} {today:%b}: 2</title>" in ada.sees("/")


def test_stored_text_stays_text(operator):
    id = operator.session(title=MARKUP)
    said = [{"role": role, "content": MARKUP, "author": MARKUP} for role in ("user", "assistant")]
    operator("POST", f"/sessions/{id}/messages", said)
    operator("POST", "/memory/compact")
    operator("PUT", "/memory/profile", {"content": MARKUP})
    operator("PUT", "/memory/preferences", {"name": MARKUP, MARKUP: MARKUP})
    operator.submit("/account/tokens/", label=MARKUP)
    fact = facts.remember(operator.identity, MARKUP)
    for path in (
        *("/", "/sessions/", f"/sessions/{id}/", f"/chat/{id}/", "/account/"),
        *("/notebook/", "/notebook/preferences/", "/search/", "/memory/", "/memory/open/"),
    ):
        page = operator.sees(path, id=fact.id, q=MARKUP, author="", since=MARKUP)
        assert "alert" in page
        assert not re.search("<script>|<img src=x|></textarea>\n*<[^/]*onerror", page), path


def test_markdown_loads_nothing_and_links_only_to_the_web():
    rendered = markdown.render(
        "# Title\n![x](https://example.com/a.png) [a](javascript:alert(1)) [b](/sign-out/) "
        "[c](https://example.com) <b>\n\n|a|\n|-:|\n|1|"
    )
    tags = set(re.findall(r"<(\w+)", rendered))
    assert tags == {"h3", "p", "a", "table", "thead", "tbody", "tr", "th", "td"}
    assert re.findall(r'(?:href|src|style)="([^"]*)"', rendered) == ["https://example.com"]


def test_a_channel_is_read_by_its_members_and_edited_by_its_moderators(team, caller):
    talkers = [team.person(name) for name in ("Mo", "Mia", "Otto")]
    secret = team.channel("launch", *talkers[:2], private=True)
    session = talkers[1].say("The launch is on Friday.", secret).session
    mo, mia, otto = (caller(each.identity) for each in talkers)
    address = re.search(r'href="(/channels/([^"]+)/)"', mia.sees("/channels/"))
    edit = {"text": "Be brief.", "space": address[2]}
    assert mia.submit("/notebook/profile/", **edit).status_code == 403
    assert mia.submit(f"/sessions/{session}/delete/").status_code == 403
    assert "<textarea" not in mia.sees("/notebook/profile/", space=address[2])
    assert otto.submit("/notebook/profile/", **edit).status_code == 404
    assert mo.submit("/notebook/profile/", **edit).status_code == 200
    assert "Be brief." in mia.sees(address[1])
    assert "Friday" in mia.sees(f"/sessions/{session}/")
    said = {"role": "user", "content": "Forged", "author": "Mia"}
    assert mo.send("POST", f"/sessions/{session}/messages", said).status_code == 403
    assert "launch" not in otto.sees("/channels/") + otto.sees("/sessions/") + otto.sees("/")
    for path in (address[1], f"/sessions/{session}/"):
        assert otto.browser.get(path).status_code == 404


def test_the_operator_sees_the_compaction_log_but_no_words_from_it(ada, operator, home):
    ada.session("The kayak is orange.")
    ada("POST", "/memory/compact")
    (log,) = home.rglob("compaction_log.md")
    log.write_text(log.read_text() + "- 2024-01-01T00:00:00Z session x: archived my kayak\n")
    page = operator.sees("/operator/storage/")
    assert "Summarised 1 messages by extraction" in page
    assert "kayak" not in page
    assert health.measure_storage(operator.identity).used["Memory"] > 0


def test_every_platform_in_the_filter_of_sessions_finds_those_imported_from_it(ada, tmp_path):
    for name in ("chatgpt", "claude", "orbit", "slack", "discord-package"):
        (tmp_path / name).write_bytes(zipped(SAMPLES[name]))
        run.start(ada.identity, tmp_path / name)
    ada.session("Hello")
    ada("POST", "/chat", {"message": "Hello"})
    choices = re.search(r'name="platform">(.*?)</select>', ada.sees("/sessions/"))[1]
    platforms = {each["platform"] for each in ada("GET", "/sessions")["sessions"]}
    assert set(re.findall(r'value="([^"]+)"', choices)) == platforms
