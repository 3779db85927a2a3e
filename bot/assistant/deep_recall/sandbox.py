"""Runs a model's programs in Monty, where they can reach only the functions that they are given."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

SECONDS = 3.0  # Of one program's own running.
HUNG_SECONDS = 9  # Then the interpreter's process is killed.
MEMORY = 64 * 2**20
HOST_CALLS = 200
PROGRAM_CHARS = 8000
OUTPUT_CHARS = 3000

Run = Callable[[str], str]


class Unavailable(Exception):
    """The sandbox could not be started."""


@contextmanager
def start(functions: Mapping[str, Callable[..., Any]]) -> Iterator[Run]:
    """Yield a function from a program to what it printed. Variables last until a limit is hit."""
    import pydantic_monty as monty

    limits = monty.ResourceLimits(
        max_feed_duration_secs=SECONDS,
        max_memory=MEMORY,
        max_suspensions=HOST_CALLS,
        max_total_sleep_secs=0,
    )
    sessions: list[monty.MontySession] = []

    def run(program: str) -> str:
        printed = _Output()
        if len(program) > PROGRAM_CHARS:
            return "Error: the program is too long."
        try:
            if not sessions:
                sessions.append(current.enter_context(pool.checkout(limits=limits)))
            value = sessions[0].feed_run(
                program, external_lookup=dict(functions), print_callback=printed.take
            )
            printed.take("stdout", "" if value is None else repr(value))
        except monty.MontyError as error:
            if not isinstance(error, monty.MontySyntaxError) and _is_fatal(error):
                sessions.clear()
                current.close()
            return f"{printed}\nError: {str(error)[:300]}".strip()
        return str(printed) or "Nothing was printed."

    with ExitStack() as stack:
        try:
            pool = stack.enter_context(monty.Monty(max_processes=1, request_timeout=HUNG_SECONDS))
        except (OSError, RuntimeError, monty.MontyError) as error:
            raise Unavailable from error
        current = stack.enter_context(ExitStack())
        yield run


def _is_fatal(error: Exception) -> bool:
    """Tell whether a limit stopped the interpreter in mid-operation, or left it no calls."""
    import pydantic_monty as monty

    if not isinstance(error, monty.MontyRuntimeError):
        return True
    return isinstance(error.exception(), TimeoutError | MemoryError) or "suspension limit" in str(
        error
    )


class _Output:
    def __init__(self) -> None:
        self._text = ""

    def take(self, stream: str, text: str) -> None:
        if len(self._text) > OUTPUT_CHARS:
            raise ValueError("Too much was printed. Count or filter instead.")
        self._text += text[: OUTPUT_CHARS + 1]

    def __str__(self) -> str:
        cut = " […]" if len(self._text) > OUTPUT_CHARS else ""
        return self._text[:OUTPUT_CHARS].strip() + cut
