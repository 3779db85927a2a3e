"""Getting a process ready to answer quickly, and saying what stands in the way."""

import logging

from bot.core import services, status
from bot.core.states import ProcessState
from bot.models import Conversation
from bot.platforms.findings import Finding
from memory import Space, StoreError
from memory.index.embeddings.embedder import EmbeddingsUnavailable
from memory.model import ModelError, ModelSettings
from memory.model.probe import ToolUse, probe_tools

log = logging.getLogger(__name__)

WARMED_SPACES = 50
NO_MODEL = "set ROSEMARY_MODEL for written answers; until then, answers quote what was found"
WITHOUT_TOOLS = (
    "Without them it answers, but can't search again or act on a request. Commands still work."
)


def warm_up(announce: bool = False) -> None:
    """Load the embedding model, and the indexes of those who spoke last."""
    for part, state in (("model", load_model_state), ("search", _load_search_state)):
        found = state()
        if announce:
            status.report(part, *found)
    catalog = services.get_catalog()
    recent = Conversation.objects.order_by("-updated").values_list("space", flat=True)[
        :WARMED_SPACES
    ]
    try:
        for path in reversed(recent):  # The latest last, so that they are evicted last.
            with catalog.open_index(Space(path)) as index:
                index.vectors.refresh()
    except StoreError as error:
        log.warning("The caches were not warmed. %s", error)


def check() -> list[Finding]:
    """Check the model and search."""
    state, detail = _load_search_state()
    return [*check_model(), Finding(state == ProcessState.READY, f"Search is {detail}")]


def check_model() -> list[Finding]:
    """Ask the model for an answer, and then for a call of a tool."""
    try:
        if (model := services.get_model()) is None:
            return [Finding(False, f"No model is set: {NO_MODEL}.")]
        model.check()
    except ModelError as error:
        return [Finding(False, str(error))]
    return [Finding(True, f"The model {model.name} answers."), check_tools(model.settings)]


def check_tools(settings: ModelSettings) -> Finding:
    try:
        use = probe_tools(settings)
    except ModelError as error:
        return Finding(False, f"The model's tools could not be checked. {error}")
    if use == ToolUse.CALLED:
        return Finding(True, "The model called a tool when asked to.")
    if use == ToolUse.REFUSED:
        return Finding(False, f"The model has no tools: its service refused them. {WITHOUT_TOOLS}")
    observed = "The model did not call a tool when asked to, so it may have no tools."
    return Finding(True, f"{observed} {WITHOUT_TOOLS}", warning=True)


def load_model_state() -> tuple[ProcessState, str]:
    try:
        model = services.get_model()
    except ModelError as error:
        return ProcessState.FAILED, str(error)
    if model is None:
        return ProcessState.OFF, NO_MODEL
    import memory.model.wire  # noqa: F401 (the SDK takes a second to import)

    return ProcessState.READY, model.name


def _load_search_state() -> tuple[ProcessState, str]:
    if (embedder := services.get_catalog().embedder) is None:
        return ProcessState.READY, "by keyword only, as ROSEMARY_EMBEDDINGS is off."
    try:
        embedder.prepare()
    except EmbeddingsUnavailable as error:
        return ProcessState.LIMITED, f"by keyword only. {error}"
    return ProcessState.READY, f"by keyword and meaning, with {embedder.name}."
