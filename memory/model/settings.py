"""Which model to ask, where, and within what limits."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TypeVar
from urllib.parse import SplitResult, quote, urlencode, urlsplit

from memory.model.errors import ErrorKind, ModelError

OPENAI_URL = "https://api.openai.com/v1"
AZURE_AUDIO_VERSION = "2025-03-01-preview"  # Earlier ones lack gpt-4o-transcribe.
CAP_FIELDS = ("max_tokens", "max_completion_tokens")
_SERVICE = ("OPENAI_BASE_URL", "OPENAI_API_KEY", "AZURE_OPENAI_ENDPOINT", "AZURE_OPENAI_API_KEY")

Get = Callable[[str], str]
Number = TypeVar("Number", int, float)


@dataclass(frozen=True)
class ModelSettings:
    name: str
    # Addresses can hold a password, so they stay out of repr like the key.
    base_url: str = field(default=OPENAI_URL, repr=False)
    api_key: str = field(default="", repr=False)
    proxy: str = field(default="", repr=False)
    azure: bool = False
    timeout: float = 120.0
    retries: int = 2
    max_tokens: int = 4096
    cap_field: str = ""
    temperature: float | None = None

    @property
    def is_openai(self) -> bool:
        """Whether the service is OpenAI's own or Azure's, and not only compatible."""
        host = urlsplit(self.base_url).hostname or ""
        return self.azure or host.endswith((".openai.com", ".openai.azure.com"))

    def route_audio(self) -> "ModelSettings":
        """Return the settings for transcribing, which Azure's /openai/v1 route does not do."""
        url = urlsplit(self.base_url)
        at_azure = self.azure or (url.hostname or "").endswith(".azure.com")
        if not (at_azure and url.path.endswith("/openai/v1")):
            return self
        root = url._replace(path=url.path.removesuffix("/openai/v1"))
        base_url = _make_deployment_url(root, self.name, AZURE_AUDIO_VERSION)
        return replace(self, base_url=base_url, azure=True)

    @classmethod
    def read(cls, get: Get) -> "ModelSettings | None":
        """Read the settings by name, or return None when no model is configured."""

        def get_stripped(name: str) -> str:
            return get(name).strip()

        name = get_stripped("ROSEMARY_MODEL")
        given = [setting for setting in _SERVICE if get_stripped(setting)]
        if not name and given:
            raise _make_error(f"Set ROSEMARY_MODEL to the model's name, or unset {given[0]}.")
        if not name:
            return None
        azure = "AZURE_OPENAI_ENDPOINT" in given
        base_url, api_key = (
            _read_azure(get_stripped, name) if azure else _read_compatible(get_stripped)
        )
        cap_field = get_stripped("ROSEMARY_MODEL_CAP_FIELD")
        if cap_field and cap_field not in CAP_FIELDS:
            raise _make_error(f"Set ROSEMARY_MODEL_CAP_FIELD to {' or '.join(CAP_FIELDS)}.")
        retries = _read_number(get_stripped, "ROSEMARY_MODEL_RETRIES", 0, 10)
        return cls(
            name=name,
            base_url=base_url,
            api_key=api_key,
            proxy=_read_url(get_stripped, "ROSEMARY_MODEL_PROXY"),
            azure=azure,
            timeout=_read_number(get_stripped, "ROSEMARY_MODEL_TIMEOUT", 0.1, 3600.0)
            or cls.timeout,
            retries=cls.retries if retries is None else retries,
            max_tokens=_read_number(get_stripped, "ROSEMARY_MODEL_MAX_TOKENS", 1, 200_000)
            or cls.max_tokens,
            cap_field=cap_field,
            temperature=_read_number(get_stripped, "ROSEMARY_MODEL_TEMPERATURE", 0.0, 2.0),
        )


def _read_compatible(get: Get) -> tuple[str, str]:
    url, key = _read_url(get, "OPENAI_BASE_URL"), _read_key(get, "OPENAI_API_KEY")
    if not url and get("AZURE_OPENAI_API_KEY"):
        raise _make_error("Set AZURE_OPENAI_ENDPOINT, or unset AZURE_OPENAI_API_KEY.")
    if not url and not key:
        raise _make_error("Set OPENAI_API_KEY for OpenAI, or OPENAI_BASE_URL for another service.")
    parts = urlsplit(url or OPENAI_URL)
    path = parts.path.rstrip("/").removesuffix("/chat/completions")
    return parts._replace(path=path).geturl(), key


def _read_azure(get: Get, deployment: str) -> tuple[str, str]:
    if get("OPENAI_BASE_URL"):
        raise _make_error("Set only one of OPENAI_BASE_URL and AZURE_OPENAI_ENDPOINT.")
    key = _read_key(get, "AZURE_OPENAI_API_KEY")
    if not key:
        raise _make_error("Set AZURE_OPENAI_API_KEY, or unset AZURE_OPENAI_ENDPOINT.")
    parts = urlsplit(_read_url(get, "AZURE_OPENAI_ENDPOINT"))
    # The portal shows the endpoint both bare and with a route after it.
    root = f"{parts.path}/".partition("/openai/")[0].rstrip("/")
    version = get("OPENAI_API_VERSION")
    if version in ("", "v1", "preview"):
        return parts._replace(path=f"{root}/openai/v1", query="").geturl(), key
    return _make_deployment_url(parts._replace(path=root), deployment, version), key


def _make_deployment_url(root: SplitResult, deployment: str, version: str) -> str:
    path = f"{root.path}/openai/deployments/{quote(deployment, safe='')}"
    return root._replace(path=path, query=urlencode({"api-version": version})).geturl()


def _read_url(get: Get, name: str) -> str:
    url = get(name)
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if url and not (valid and url.isprintable() and " " not in url):
        raise _make_error(f"Set {name} to a full address that begins with http:// or https://.")
    return url


def _read_key(get: Get, name: str) -> str:
    key = get(name)
    if not (key.isascii() and key.isprintable()):
        raise _make_error(f"Set {name} again, as it holds a character that no key has.")
    return key


def _read_number(get: Get, name: str, low: Number, high: Number) -> Number | None:
    if not get(name):
        return None
    try:
        if low <= (number := type(low)(get(name))) <= high:
            return number
    except ValueError:
        pass
    noun = "whole number" if isinstance(low, int) else "number"
    raise _make_error(f"Set {name} to a {noun} from {low:g} to {high:g}.")


def _make_error(sentence: str) -> ModelError:
    return ModelError(ErrorKind.SETTINGS, sentence)
