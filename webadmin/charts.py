"""Numbers laid out for the SVG charts. Both axes run from 0 to 100."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

MIN_SIZE = 2.0  # So that a small count still shows.


@dataclass(frozen=True)
class Bar:
    label: str
    count: int
    start: float
    width: float
    size: float

    @property
    def top(self) -> float:
        return round(100 - self.size, 2)


def build_bars(counts: Mapping[str, int]) -> list[Bar]:
    """Lay out one bar for each count, scaled to the largest."""
    most = max([1, *counts.values()])
    step = 100 / max(len(counts), 1)
    return [
        Bar(
            label,
            count,
            round((at + 0.14) * step, 2),
            round(0.72 * step, 2),
            round(max(100 * count / most, MIN_SIZE), 2) if count else 0,
        )
        for at, (label, count) in enumerate(counts.items())
    ]


def build_daily_bars(counts: Mapping[date, int]) -> list[Bar]:
    return build_bars({f"{day.day} {day:%b}": count for day, count in counts.items()})
