"""What only the caller can know of those who speak."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, tzinfo


@dataclass(frozen=True)
class SpeakerInfo:
    """Each function takes a speaker's id."""

    moderates: Callable[[str], bool] = lambda _: False
    timezone: Callable[[str], tzinfo] = lambda _: UTC
