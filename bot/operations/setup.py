"""Choosing a model and connecting the bots, as an operator does on the site."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from bot.access import platforms, rights
from bot.access.directory import Unreachable
from bot.core import options, status
from bot.core.options import SetupError
from bot.core.states import ProcessState
from bot.errors import ErrorCode, Refused
from bot.models import Identity
from bot.operations import readiness, saved
from bot.platforms import adapters
from bot.platforms.findings import Finding
from memory.model import Model, ModelError, ModelSettings
from memory.model.errors import ErrorKind

MODEL = "ROSEMARY_MODEL"
COMPATIBLE = ("OPENAI_BASE_URL", "OPENAI_API_KEY")
AZURE = ("AZURE_OPENAI_ENDPOINT", "AZURE_OPENAI_API_KEY")
MODEL_SETTINGS = (MODEL, *COMPATIBLE, *AZURE)
# What the form calls each setting, and how it words the errors that its fields can cause.
LABELS = {
    MODEL: "“Model”",
    **dict.fromkeys((COMPATIBLE[0], AZURE[0]), "“Address”"),
    **dict.fromkeys((COMPATIBLE[1], AZURE[1]), "“Key”"),
    "DISCORD_BOT_TOKEN": "the bot token",
    "SLACK_BOT_TOKEN": "the bot token",
    "SLACK_APP_TOKEN": "the app token",
}
FORM_ERRORS = {
    ErrorKind.AUTH: "The service refused that key.",
    ErrorKind.QUOTA: "That key's account is out of credit or quota.",
    ErrorKind.NOT_FOUND: "No model of that name was found at that address.",
    ErrorKind.UNREACHABLE: "The service at that address could not be reached.",
}


@dataclass(frozen=True)
class Provider:
    name: str
    address: str
    example: str  # Of a model's name.
    settings: tuple[str, str] = COMPATIBLE


PROVIDERS = {
    "openai": Provider("OpenAI", "", "The model's id"),
    "azure": Provider("Azure OpenAI", "", "The deployment's name", AZURE),
    "gemini": Provider(
        "Gemini", "https://generativelanguage.googleapis.com/v1beta/openai", "The model's id"
    ),
    "openrouter": Provider("OpenRouter", "https://openrouter.ai/api/v1", "vendor/model"),
    "ollama": Provider("Ollama", "http://127.0.0.1:11434/v1", "A name from ollama list"),
    "other": Provider("llama.cpp, vLLM or another", "http://127.0.0.1:8080/v1", "Its name there"),
}


def get_provider() -> str:
    if options.get().azure_openai_endpoint:
        return "azure"
    address = options.get().openai_base_url
    return next((id for id, each in PROVIDERS.items() if each.address == address), "other")


def find_address_lock() -> str:
    """Return the variable by which the environment decides the provider and address, or ""."""
    return next(filter(options.is_fixed, (COMPATIBLE[0], AZURE[0])), "")


def use_labels(text: str) -> str:
    """Call each setting what the form calls it, unless the environment is where to change it."""

    def find_label(name: re.Match[str]) -> str:
        return name[0] if options.is_fixed(name[0]) else LABELS[name[0]]

    return re.sub(rf"\b(?:{'|'.join(LABELS)})\b", find_label, text)


def choose_model(identity: Identity, provider: str, name: str, address: str, key: str) -> Finding:
    """Save the model if it answers, and return what a probe of its tools found."""
    rights.require_operator(identity)
    if lock := find_address_lock():
        if provider not in {"", get_provider()}:
            raise _build_lock_refusal(lock)
        provider = get_provider()
    if provider not in PROVIDERS:
        raise Refused(ErrorCode.INVALID, "Choose a provider from the list.")
    address_setting, key_setting = PROVIDERS[provider].settings
    _require_unlocked({MODEL: name, address_setting: address, key_setting: key})
    # A key is only ever sent to the address that it was given with.
    moved = not options.is_fixed(address_setting) and address != options.get_text(address_setting)
    if moved and options.is_fixed(key_setting):
        advice = f"unset it, or set {address_setting} there too"
        raise Refused(
            ErrorCode.INVALID, f"The environment's {key_setting} would go there: {advice}."
        )
    if not key and not moved:
        key = options.get_text(key_setting)
    values = {MODEL: name, address_setting: address, key_setting: key}

    def get(setting: str) -> str:
        return options.get_text(setting) if options.is_fixed(setting) else values.get(setting, "")

    try:
        settings = ModelSettings.read(get) if get(MODEL) else None
        if settings is None:
            raise Refused(ErrorCode.INVALID, "Give the model's name.")
        Model(replace(settings, retries=0)).check()
    except ModelError as error:
        cause = FORM_ERRORS.get(error.kind) or use_labels(str(error))
        raise Refused(ErrorCode.INVALID, f"{cause} Nothing was saved.") from None
    saved.save("model", values)
    status.report("model", ProcessState.READY, settings.name)
    return readiness.check_tools(replace(settings, retries=0))


def check_model(identity: Identity) -> list[Finding]:
    rights.require_operator(identity)
    return readiness.check_model(note=True)


def connect(identity: Identity, platform: str, given: Mapping[str, str]) -> None:
    """Test a bot's tokens and save them, which restarts it. A blank one keeps what is saved."""
    rights.require_operator(identity)
    _require_unlocked(given)
    tokens = {
        name: given.get(name) or options.get_text(name) for name in platforms.TOKENS[platform]
    }
    for name, token in tokens.items():
        if not (token and token.isascii() and token.isprintable() and " " not in token):
            advice = f"Paste the whole of {name}, with nothing around it."
            raise Refused(ErrorCode.INVALID, use_labels(advice))
    if typed := {name: token for name, token in given.items() if token}:
        _verify(platform, typed)
    status.report(platform, ProcessState.STARTING)
    saved.save(platform, {**given, **tokens})


def disconnect(identity: Identity, group: str) -> None:
    rights.require_operator(identity)
    saved.save(group, {})
    if group == "model":
        status.report(group, *readiness.load_model_state())
    elif group not in platforms.list_configured():
        status.report(group, ProcessState.OFF, "disconnected")


def check(identity: Identity, platform: str) -> list[Finding]:
    rights.require_operator(identity)
    try:
        found = adapters.check(platform) if platform in platforms.list_configured() else []
    except SetupError as error:
        found = [Finding(False, str(error))]
    return [replace(each, text=use_labels(each.text)) for each in found]


def is_unconfigured() -> bool:
    """Return whether neither a model nor a bot is set up."""
    return not (options.get().model or platforms.list_configured())


def _verify(platform: str, tokens: Mapping[str, str]) -> None:
    outcome = "Nothing was saved"
    if platform in platforms.list_configured():
        outcome += ", so the bot keeps what it had"
    try:
        adapters.verify(platform, tokens)
    except SetupError as error:
        raise Refused(ErrorCode.INVALID, f"{use_labels(str(error))} {outcome}.") from None
    except Unreachable as error:
        cause = f"{error}, so that could not be tested."
        raise Refused(ErrorCode.UNREACHABLE, f"{cause} {outcome}.") from None


def _require_unlocked(given: Mapping[str, str]) -> None:
    """Refuse a value that the environment would overrule."""
    for name, value in given.items():
        if options.is_fixed(name) and value not in {"", options.get_text(name)}:
            raise _build_lock_refusal(name)


def _build_lock_refusal(name: str) -> Refused:
    advice = "Change it there, or unset it and restart. Nothing was saved."
    return Refused(ErrorCode.CONFLICT, f"The environment sets {name}, which wins. {advice}")
