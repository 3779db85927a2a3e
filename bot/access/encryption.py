"""Secrets that must be read back, encrypted under the installation's secret key."""

import base64
import json
from collections.abc import Mapping

from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac


def encrypt(values: Mapping[str, str]) -> str:
    return _make_cipher().encrypt(json.dumps(values).encode()).decode()


def decrypt(sealed: str) -> dict[str, str]:
    """Return the values, or none if the secret key has changed, so they are asked for again."""
    try:
        return dict(json.loads(_make_cipher().decrypt(sealed)))
    except InvalidToken:
        return {}


def _make_cipher() -> Fernet:
    key = salted_hmac("rosemary.vault", "", algorithm="sha256").digest()
    return Fernet(base64.urlsafe_b64encode(key))
