import re
from datetime import timedelta
from pathlib import Path

import pytest

from bot.core import options
from bot.core.options.model import Settings
from config import reference
from memory.context.turn import DEFAULT_BUDGET
from memory.index.embeddings.embedder import DEFAULT_MODEL
from memory.model import ModelSettings

ROOT = Path(reference.__file__).parents[1]
VARIABLES = [field.alias for field in Settings.model_fields.values()]


def test_the_page_is_current():
    page = (ROOT / "docs/configuration.md").read_text()
    assert page == reference.render(), "Run: python -m config.reference > docs/configuration.md"


def test_every_variable_that_the_source_names_is_a_setting():
    pattern = r'"((?:ROSEMARY|DISCORD|SLACK|OPENAI|AZURE)_[A-Z0-9_]*[A-Z0-9])"'
    packages = ("bot", "config", "memory", "webadmin")
    files = [path for package in packages for path in (ROOT / package).rglob("*.py")]
    named = {name for path in files for name in re.findall(pattern, path.read_text())}
    assert "ROSEMARY_MODEL_TIMEOUT" in named
    assert named <= set(VARIABLES)


def test_the_defaults_are_those_that_memory_uses():
    settings, model = Settings.read(lambda _: ""), ModelSettings("")
    assert settings.model_timeout == model.timeout
    assert settings.model_retries == model.retries
    assert settings.model_max_tokens == model.max_tokens
    assert settings.embeddings == DEFAULT_MODEL
    assert settings.context_tokens == DEFAULT_BUDGET


def test_the_environment_beats_what_was_saved_unless_it_is_blank(monkeypatch):
    monkeypatch.setenv("ROSEMARY_MODEL", "  ")
    assert options.get().model == ""
    monkeypatch.setattr(options, "saved", {"ROSEMARY_MODEL": "saved"})
    assert options.get().model == "saved"
    monkeypatch.setenv("ROSEMARY_MODEL", " given ")
    assert options.get().model == "given"


@pytest.mark.parametrize(
    ("variable", "text", "sentence"),
    [
        ("ROSEMARY_RATE_LIMIT", "-1", "is '-1': set it to a whole number, such as 20."),
        ("ROSEMARY_MAX_TASKS", "{x}", "is '{x}': set it to a whole number, such as 0."),
        ("ROSEMARY_DEEP_RECALL", "Maybe", "is 'maybe': set it to on or off."),
        ("ROSEMARY_DMS", "All", "is 'all': set it to members or anyone or off."),
        ("ROSEMARY_LOG_LEVEL", "Loud", "is 'Loud': set it to debug, info, warning or error."),
    ],
)
def test_an_invalid_value_stops_start_up_with_its_sentence(variable, text, sentence):
    with pytest.raises(options.SetupError) as raised:
        Settings.read({variable: text}.get).check()
    assert str(raised.value) == f"{variable} {sentence}"


def test_a_bad_bot_or_model_setting_stops_only_what_reads_it():
    given = {"DISCORD_MESSAGE_CONTENT": "maybe", "ROSEMARY_MODEL_TIMEOUT": "soon"}
    settings = Settings.read({**given, "ROSEMARY_DMS": "OFF"}.get)
    settings.check()
    assert settings.dms is options.DMPolicy.OFF
    with pytest.raises(options.SetupError, match="DISCORD_MESSAGE_CONTENT is 'maybe'"):
        _ = settings.discord_message_content


def test_a_row_of_nines_stays_on_the_calendar():
    settings = Settings.read({"ROSEMARY_IDLE_MINUTES": "9" * 14}.get)
    assert settings.idle_time == timedelta(minutes=10**7)


def test_secrets_are_not_shown():
    endings = ("_TOKEN", "_KEY", "_PROXY", "_BASE_URL", "DATABASE_URL", "REDIS_URL")
    settings = Settings.read({name: "hunter2" for name in VARIABLES if name.endswith(endings)}.get)
    assert settings.slack_app_token == "hunter2"
    assert "hunter2" not in f"{settings} {settings!r} {settings.model_dump()}"
