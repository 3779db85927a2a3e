"""Choosing a model and connecting the bots, as an operator does on the site."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from bot.access import platforms, rights
from bot.core import options, status
from bot.core.options import SetupError
from bot.core.states import ProcessState
from bot.errors import ErrorCode, Refused
from bot.models import Identity
from bot.operations import readiness, saved
from bot.platforms import adapters
from bot.platforms.findings import Finding
from memory.model import Model, ModelError, ModelSettings

MODEL = "ROSEMARY_MODEL"
COMPATIBLE = ("OPENAI_BASE_URL", "OPENAI_API_KEY")
AZURE = ("AZURE_OPENAI_ENDPOINT", "AZURE_OPENAI_API_KEY")
MODEL_SETTINGS = (MODEL, *COMPATIBLE, *AZURE)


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


def choose_model(identity: Identity, provider: str, name: str, address: str, key: str) -> Finding:
    """Save the model if it answers, and return what a probe of its tools found."""
    rights.require_operator(identity)
    if provider not in PROVIDERS:
        raise Refused(ErrorCode.INVALID, "Choose a provider from the list.")
    address_setting, key_setting = PROVIDERS[provider].settings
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
        raise Refused(ErrorCode.INVALID, f"{error} Nothing was saved.") from None
    saved.save("model", values)
    status.report("model", *readiness.load_model_state())
    return readiness.check_tools(replace(settings, retries=0))


def check_model(identity: Identity) -> list[Finding]:
    rights.require_operator(identity)
    return readiness.check_model()


def connect(identity: Identity, platform: str, given: Mapping[str, str]) -> None:
    """Save a bot's settings, which starts or restarts it. A blank token keeps the saved one."""
    rights.require_operator(identity)
    tokens = {
        name: given.get(name) or options.get_text(name) for name in platforms.TOKENS[platform]
    }
    for name, token in tokens.items():
        if not (token and token.isascii() and token.isprintable() and " " not in token):
            raise Refused(ErrorCode.INVALID, f"Paste the whole of {name}, with nothing around it.")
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
        return adapters.check(platform) if platform in platforms.list_configured() else []
    except SetupError as error:
        return [Finding(False, str(error))]


def is_unconfigured() -> bool:
    """Return whether neither a model nor a bot is set up."""
    return not (options.get().model or platforms.list_configured())
