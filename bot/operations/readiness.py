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
    model, last = load_model_state(), status.list_parts().get("model") if announce else None
    # A restart mends nothing by itself, so a failure stands until the model answers.
    doubted = last and last.state == ProcessState.FAILED and model[0] == ProcessState.UNTESTED
    if announce and not doubted:
        status.report("model", *model)
    search = _load_search_state(probe=announce)
    if announce:
        status.report("search", *search)
    _warm_indexes()
    if doubted:  # Last, as it may take minutes to time out.
        status.report("model", *_probe_model())


def _warm_indexes() -> None:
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
    state, detail = _load_search_state(probe=True)
    return [*check_model(), Finding(state == ProcessState.READY, f"Search is {detail}")]


def observe() -> None:
    """Try the model and search now, and note their states."""
    status.observe("model", *_probe_model())
    status.observe("search", *_load_search_state(probe=True))


def check_model(note: bool = False) -> list[Finding]:
    """Ask the model for an answer, and then for a call of a tool. With `note`, keep its state."""
    state, detail = _probe_model()
    if note:
        status.observe("model", state, detail)
    if state == ProcessState.FAILED:
        return [Finding(False, detail)]
    if (model := services.get_model()) is None:
        return [Finding(False, f"No model is set: {NO_MODEL}.")]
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
    """Return what the settings alone tell of the model."""
    try:
        model = services.get_model()
    except ModelError as error:
        return ProcessState.FAILED, str(error)
    if model is None:
        return ProcessState.OFF, NO_MODEL
    import memory.model.wire  # noqa: F401 (the SDK takes a second to import)

    return ProcessState.UNTESTED, f"{model.name} has not been asked anything yet"


def _probe_model() -> tuple[ProcessState, str]:
    try:
        if (model := services.get_model()) is None:
            return ProcessState.OFF, NO_MODEL
        model.check()
    except ModelError as error:
        return ProcessState.FAILED, str(error)
    return ProcessState.READY, model.name


def _load_search_state(probe: bool) -> tuple[ProcessState, str]:
    if (embedder := services.get_catalog().embedder) is None:
        return ProcessState.READY, "by keyword only, as ROSEMARY_EMBEDDINGS is off."
    try:
        embedder.prepare()
        if probe:  # A service has nothing to load, so only a request shows that it works.
            embedder.embed(["ready"])
    except EmbeddingsUnavailable as error:
        return ProcessState.LIMITED, f"by keyword only. {error}"
    return ProcessState.READY, f"by keyword and meaning, with {embedder.name}."
