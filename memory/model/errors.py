"""Why a request failed, in our own words: a server's words can repeat the prompt or the key."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum


class ErrorKind(StrEnum):
    AUTH = "auth"
    QUOTA = "quota"
    RATE_LIMIT = "rate_limit"
    TIMEOUT = "timeout"
    UNREACHABLE = "unreachable"
    NOT_FOUND = "not_found"
    TOO_LONG = "too_long"
    REFUSED = "refused"
    CUT_OFF = "cut_off"
    EMPTY = "empty"
    MALFORMED = "malformed"
    SERVER = "server"
    SETTINGS = "settings"
    BUDGET = "budget"


_SENTENCES: dict[ErrorKind, str] = {
    ErrorKind.AUTH: "The model service refused the API key, so the operator needs to check it.",
    ErrorKind.QUOTA: (
        "The model account is out of credit or quota, so the operator needs to top it up."
    ),
    ErrorKind.RATE_LIMIT: (
        "The model service is getting too many requests, so try again in a minute."
    ),
    ErrorKind.TIMEOUT: "The model took too long to answer.",
    ErrorKind.UNREACHABLE: "The model service could not be reached.",
    ErrorKind.NOT_FOUND: (
        "The model was not found, so the operator needs to check its name and address."
    ),
    ErrorKind.TOO_LONG: "The request is too long for the model.",
    ErrorKind.REFUSED: "The model service declined to answer this.",
    ErrorKind.CUT_OFF: "The answer was cut off at the model's length limit.",
    ErrorKind.EMPTY: "The model gave an empty answer.",
    ErrorKind.MALFORMED: "The model service sent an answer that could not be read.",
    ErrorKind.SERVER: "The model service had an error.",
    ErrorKind.SETTINGS: "The model settings are not valid.",
    ErrorKind.BUDGET: "Today's token budget is used up.",
}

CAP_TOO_SMALL = (
    "The model reached its length limit before it began to answer, "
    "so the operator needs to raise ROSEMARY_MODEL_MAX_TOKENS."
)

_QUOTA = re.compile(r"insufficient_quota|credit_balance|billing|(spend|usage)\w*_limit_exceeded")
# Anthropic says so only in words, as a bad request.
_NO_CREDIT = re.compile(r"credit balance is too low|reached your specified (\w+ )?api usage limits")
_TOO_LONG = re.compile(
    r"context[ _](length|size|window)|maximum number of tokens|prompt is too long|max_model_len"
)
_BAD_KEY = re.compile(r"api[ _]key[ _](not valid|invalid|expired)|(a |in)valid[ _]api[ _]key")
_FILTERED = re.compile(r"content_filter|content_policy|moderation")


class ModelError(Exception):
    """A failure whose text is one sentence, safe to log and to show to anyone."""

    def __init__(self, kind: ErrorKind, sentence: str = "") -> None:
        super().__init__(kind, sentence)
        self.kind = ErrorKind(kind)
        self._sentence = sentence or _SENTENCES[kind]

    def __str__(self) -> str:
        return self._sentence

    @property
    def is_retryable(self) -> bool:
        """Whether the same request may succeed later with nothing changed."""
        return self.kind in {
            ErrorKind.RATE_LIMIT,
            ErrorKind.TIMEOUT,
            ErrorKind.UNREACHABLE,
            ErrorKind.SERVER,
        }

    @property
    def is_outage(self) -> bool:
        """Whether any other request would have failed too."""
        kinds = {
            ErrorKind.AUTH,
            ErrorKind.QUOTA,
            ErrorKind.RATE_LIMIT,
            ErrorKind.UNREACHABLE,
            ErrorKind.NOT_FOUND,
            ErrorKind.SETTINGS,
            ErrorKind.BUDGET,
        }
        return self.kind in kinds

    @property
    def is_service_fault(self) -> bool:
        """Whether it tells of the service's health, and not of one request or of our budget."""
        faulty = self.is_outage or self.is_retryable or self.kind == ErrorKind.MALFORMED
        return faulty and self.kind != ErrorKind.BUDGET


@dataclass(repr=False)
class ErrorResponse:
    """A server's account of an error. It is for matching only, and is never shown."""

    status: int
    labels: str
    param: str
    message: str
    retry_after: float | None = None

    @classmethod
    def read(cls, status: int, body: object, retry_after: float | None = None) -> "ErrorResponse":
        if isinstance(body, list) and body:  # Gemini
            body = body[0]
        if isinstance(body, Mapping) and body.get("error"):
            body = body["error"]
        fields = body if isinstance(body, Mapping) else {"message": body}
        code = fields.get("code")
        if status == 200:  # An error inside a body or a stream may carry its status as its code.
            status = int(str(code)) if re.fullmatch(r"[45]\d\d", str(code)) else 500
        # OpenRouter passes on its provider's complaint in "metadata".
        message = " ".join(str(fields.get(key) or "") for key in ("message", "detail", "metadata"))
        labels = f"{fields.get('type')} {code}"
        param = str(fields.get("param") or "")
        return cls(status, labels.lower(), param.lower(), message[:4000].lower(), retry_after)

    @property
    def has_reached_cap(self) -> bool:
        """Whether the cap went on thinking, which OpenAI can report as a bad request."""
        return "model output limit was reached" in self.message

    def make_error(self) -> ModelError:
        status, words = self.status, f"{self.labels} {self.message}"
        if self.has_reached_cap:
            return ModelError(ErrorKind.EMPTY, CAP_TOO_SMALL)
        if status == 402 or _QUOTA.search(self.labels) or _NO_CREDIT.search(self.message):
            return ModelError(ErrorKind.QUOTA)
        if status == 429 or "rate_limit" in self.labels:
            return ModelError(ErrorKind.RATE_LIMIT)
        if status == 413 or _TOO_LONG.search(words):
            return ModelError(ErrorKind.TOO_LONG)
        if _FILTERED.search(words):
            return ModelError(ErrorKind.REFUSED)
        if status in (401, 403) or _BAD_KEY.search(words):
            return ModelError(ErrorKind.AUTH)
        if status in (404, 405) or "model_not_found" in words or "not a valid model" in words:
            return ModelError(ErrorKind.NOT_FOUND)
        if status in (408, 504):
            return ModelError(ErrorKind.TIMEOUT)
        if status == 409 or status >= 500:
            return ModelError(ErrorKind.SERVER, f"The model service had an error (HTTP {status}).")
        if status < 400:
            return ModelError(
                ErrorKind.NOT_FOUND,
                "The model service has moved, so the operator needs its new address.",
            )
        return ModelError(
            ErrorKind.REFUSED, f"The model service rejected the request (HTTP {status})."
        )


class Rejection(Exception):
    """Carries a complaint to the code that decides whether to ask again."""

    def __init__(self, complaint: ErrorResponse) -> None:
        super().__init__()
        self.complaint = complaint
