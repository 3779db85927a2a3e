"""How many tokens a turn's prompt may take."""

from collections.abc import Sequence

from bot.access import budgets, model_keys
from bot.core import options
from memory.model import ModelError
from memory.model.families import has_large_context

LOCAL_CONTEXT = 4096  # What llama.cpp and Ollama often give.
TOOL_TOKENS = 896  # The declarations, and the chat template's words about them.
ANSWER_TOKENS = 400
SMALL = LOCAL_CONTEXT - TOOL_TOKENS - ANSWER_TOKENS
LARGE = 12_000
TURNS_A_DAY = 50  # A larger default must leave a daily budget enough for so many.


def choose(speakers: Sequence[str]) -> int:
    """Return the budget for a turn of the person with these identities."""
    settings = options.get()
    if "context_tokens" in settings.model_fields_set:
        return settings.context_tokens
    try:
        own = model_keys.get_settings(speakers)
    except ModelError:  # The turn reports it, when it needs the model.
        return SMALL
    if not has_large_context(own.name if own else settings.model):
        return SMALL
    if own:
        return LARGE
    shares = [limit // TURNS_A_DAY for limit in budgets.get_limits().values() if limit]
    return max(SMALL, min([LARGE, *shares]))


def shrink(budget: int) -> int:
    """Return the budget for the one further try after a server found the prompt too long."""
    return min(budget // 3, SMALL)
