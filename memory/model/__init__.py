"""A client for OpenAI-compatible chat models. Importing it does not import the SDK."""

from memory.model.client import Model
from memory.model.errors import ErrorKind, ModelError
from memory.model.request import ChatMessage
from memory.model.settings import ModelSettings
from memory.model.tokens import Usage, estimate_tokens

__all__ = [
    "ChatMessage",
    "ErrorKind",
    "Model",
    "ModelError",
    "ModelSettings",
    "Usage",
    "estimate_tokens",
]
