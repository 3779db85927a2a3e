"""What a check of the set-up found."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    ok: bool
    text: str
    warning: bool = False  # Nothing failed, but something could not be confirmed.
