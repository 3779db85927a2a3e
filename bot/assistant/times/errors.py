"""Why a time was not taken."""

from bot.errors import ErrorCode, Refused

EXAMPLES = "in 20 minutes, tomorrow at 9, on 5 March at 14:30, or every Monday at 9"


class Unclear(Refused):
    """Only some of the time was understood."""

    def __init__(self, words: str) -> None:
        super().__init__(
            ErrorCode.INVALID,
            f"I couldn't tell when, as I'm not sure how “{words.strip(' ,')[:80]}” fits in. Nothing"
            f" is set. When should it be? Ask again with the whole time first, such as {EXAMPLES}.",
        )


def refuse(reason: str) -> Refused:
    """Return the refusal of a time that only the person can put right."""
    return Refused(ErrorCode.INVALID, reason)


class Misfit(Exception):
    """The parts contradict each other, or don't make one time."""
