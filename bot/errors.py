"""Why a request was turned down, in a form that every surface can show."""

from enum import StrEnum

from django.db import DatabaseError

from memory.errors import Conflict, InvalidInput, NotFound, StoreError


class ErrorCode(StrEnum):
    """Why a request failed. The API documents the values."""

    BAD_REQUEST = "bad_request"
    UNAUTHORIZED = "unauthorized"
    FORBIDDEN = "forbidden"
    NOT_ALLOWED = "not_allowed"
    NOT_FOUND = "not_found"
    METHOD_NOT_ALLOWED = "method_not_allowed"
    CONFLICT = "conflict"
    PAUSED = "paused"
    TOO_LARGE = "too_large"
    INVALID = "invalid"
    RATE_LIMITED = "rate_limited"
    INTERNAL = "internal"
    MODEL_FAILED = "model_failed"
    STORAGE_FAILED = "storage_failed"
    UNAVAILABLE = "unavailable"
    UNREACHABLE = "unreachable"


class Refused(Exception):
    """The message is a sentence for the person, and the code is stable for programs."""

    def __init__(self, code: ErrorCode, message: str, retry_after: int = 0) -> None:
        super().__init__(message)
        self.code = code
        self.retry_after = retry_after


class Postponed(Refused):
    """The work can't be done yet. A job waits, and it doesn't count as a failed try."""

    def __init__(self, message: str) -> None:
        super().__init__(ErrorCode.UNAVAILABLE, message)


INTERNAL = "Something went wrong on my side. Please try again."
EXPECTED = (Refused, StoreError, DatabaseError)
_CODES = {
    InvalidInput: ErrorCode.INVALID,
    NotFound: ErrorCode.NOT_FOUND,
    Conflict: ErrorCode.CONFLICT,
}


def explain(error: Exception) -> Refused:
    """Turn any error into a refusal. An unexpected one loses its words, which may quote someone."""
    if isinstance(error, Refused):
        return error
    for kind, code in _CODES.items():
        if isinstance(error, kind):
            return Refused(code, str(error))
    if isinstance(error, StoreError | DatabaseError):
        cause = error if isinstance(error, StoreError) else "The database could not be used."
        return Refused(ErrorCode.STORAGE_FAILED, f"{cause} What you just sent was not saved.")
    return Refused(ErrorCode.INTERNAL, INTERNAL)
