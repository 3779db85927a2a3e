"""The values of the settings that are a choice."""

from enum import StrEnum

YES = {"1", "true", "yes", "on"}
NO = {"0", "false", "no", "off"}


class DMPolicy(StrEnum):
    MEMBERS = "members"
    ANYONE = "anyone"
    OFF = "off"


class Router(StrEnum):
    RULES = "rules"
    MODEL = "model"


class LogLevel(StrEnum):
    DEBUG = "debug"
    INFO = "info"
    WARNING = "warning"
    ERROR = "error"


class LogFormat(StrEnum):
    TEXT = "text"
    JSON = "json"


class CapField(StrEnum):
    MAX_TOKENS = "max_tokens"
    MAX_COMPLETION_TOKENS = "max_completion_tokens"
