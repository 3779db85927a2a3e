import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory.formats.secrets import redact
from tests.support.places import ANN, holding

RANDOM = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("My password is {}.", "hunter2"),
        ("the wifi password for the office is {}", "axolotl"),
        ('Passphrase: "{}", don\'t tell', "correct horse battery"),
        ("I changed my password to {}", "Tr0ub4dor&3"),
        ("DB_PASSWORD={}", "$ecret99"),
        ("PGPASSWORD={} psql", "opensesame"),
        ("const dbPassword = '{}'", "opensesame"),
        ("accessToken: {}", RANDOM),
        ("my password is:\n{}", "hunter22"),
        ('{{"password": "{}"}}', "opensesame"),
        ("postgres://ann:{}@db.example/app", "opensesame"),
        ("use {} for now", f"sk-proj-{RANDOM}"),
        ("{}", "xoxb" + f"-1234567890-{RANDOM}"),
        ("({})", f"ghp_{RANDOM}"),
        ("id {}", "AKIA" + "IOSFODNN7EXAMPLE"),
        ("my API key is {}", RANDOM),
        ("aws_secret_access_key = {}", f"{RANDOM}/+"),
        ("Authorization: Bearer {}", RANDOM),
        ("{}", f"MTA{RANDOM[:21]}.Gabcde.{RANDOM}"),
        ("-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY----- ok?", RANDOM),
    ],
)
def test_a_secret_is_never_stored(store, tmp_path, text, secret):
    session = store.start_session(ANN, text.format(secret))
    stored = store.add_message(session, text.format(secret))
    store.remember(ANN, text.format(secret))
    store.upkeep(ANN)
    assert "[redacted]" in stored.text
    assert redact(stored.text) == stored.text
    assert not holding(tmp_path, secret.lower())


@pytest.mark.parametrize(
    "text",
    [
        "my password is {}",
        "password: {}",
        "The password was {}, I think.",
        "my password is {} and my name is Ann",
        "my password is actually {}",
        "my password really is {}",
        "My password is, honestly, still just {}.",
        "my password is now: {}",
        "the password is unsurprisingly {}",
        "the password was changed to {}",
    ],
)
def test_a_password_is_redacted_whatever_it_ends_in(text):
    for secret in ("butterfly", "Emily", "Mildred", "seaweed", "wicked", "lovely", "hunter2"):
        assert redact(text.format(secret)) == text.format("[redacted]")


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("my password is oddly hunter2", "my password is [redacted]"),
        ("my password is not hunter2", "my password is not [redacted]"),
        ('my password is "forgotten"', 'my password is "[redacted]"'),
        ("my password is fabulously", "my password is [redacted]"),
        (f"my token is actually {RANDOM}", "my token is actually [redacted]"),
    ],
)
def test_an_adverb_or_quotation_marks_hide_no_secret(text, kept):
    assert redact(text) == kept


@pytest.mark.parametrize(
    "text",
    [
        "my password is forgotten",
        "My password was stolen, so the password is probably compromised.",
        "The password is salted and hashed, and a password is required.",
        "My password is really long. The password is not very memorable.",
        "The password is embarrassingly weak, and the password is set to expire.",
        "Tell me what my password is exactly. Whatever the password is, keep it.",
        "My password is too short, and the password is stored in the vault.",
        "I forgot my password. What is a password manager?",
        "password = getpass() if password: str else ${PASSWORD}",
        "The secret is butter, the key is patience and my locker code is 4471.",
        "Commit 9fceb02d0ae598e95dc970b74767f19372d61af8, order ERR-4471",
        "https://example.com:8080/a-long/path?task-management-overview-2024",
        "I forgot my password: can you help? Which password is better?",
        "The password is about to expire, and the password is case sensitive.",
        "To reset a password:\n1. Open the settings",
        "The token limit: 4096. max_tokens=100",
    ],
)
def test_ordinary_talk_is_left_alone(text):
    assert redact(text) == text


@settings(derandomize=True, max_examples=300)
@given(st.lists(st.sampled_from(["password", " is ", ":", '"', " ", "x1", RANDOM, "token", "\n"])))
def test_redacting_twice_changes_nothing_more(pieces):
    once = redact("".join(pieces))
    assert redact(once) == once
