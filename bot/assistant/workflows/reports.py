"""What a person is told of a run: its progress, its results, and what they can do next."""

from collections.abc import Sequence

from bot.assistant.context import Answer, AnswerContext
from bot.assistant.scheduled import store
from bot.assistant.workflows import steps
from bot.assistant.workflows.checkpoints import Run
from bot.assistant.workflows.plans import StepKind
from bot.core import markup
from bot.events import Button, Draft
from bot.models import RunState


def make_progress(run: Run) -> Draft:
    return Draft(f"{_format_heading(run)}: {_format_position(run)}…", progress=True)


def make_answer(
    context: AnswerContext,
    run: Run,
    state: RunState,
    trouble: str,
    since: int,
    taken: Sequence[Answer],
) -> Answer:
    """Report the results from step `since` on. `taken` has those of the steps just taken."""
    ending, buttons = _describe_ending(context, run, state, trouble)
    said = [*_list_shown(run, since), *filter(None, [ending])] or ["Done."]
    sources = tuple(dict.fromkeys(item for each in taken for item in each.sources))
    return Answer(
        "\n\n".join([_format_heading(run), *said]),
        sources,
        run.head.audience,
        used=tuple(item for item in store.list_origins(run.head) if item not in sources),
        notes=tuple(dict.fromkeys(note for each in taken for note in each.notes)),
        buttons=buttons,
    )


def _list_shown(run: Run, since: int) -> list[str]:
    """Return the results to show. A look-up is left out, unless it is the latest."""
    last = len(run.results) - 1
    return [
        result
        for number, (step, result) in enumerate(zip(run.steps, run.results, strict=False))
        if number >= since and step.kind not in steps.QUESTIONS
        if step.kind not in steps.LOOKUPS or number == last
    ]


def _describe_ending(
    context: AnswerContext, run: Run, state: RunState, trouble: str
) -> tuple[str, tuple[Button, ...]]:
    cancel = Button("Cancel the run", f"run cancel {run.id}", danger=True)
    if state == RunState.WAITING and (step := run.next):
        question = markup.escape(steps.format_step(run, step) or "Shall I go on?")
        if step.kind == StepKind.APPROVE:
            how = (
                f"Reply yes or no, or later use {context.format_command(f'run approve {run.id}')}."
            )
            return f"{question}\n\n{how}", (Button("Approve", f"run approve {run.id}"), cancel)
        later = context.format_command(f"run answer {run.id} …")
        how = f"Reply with your answer, or later use {later}."
        return f"{question}\n\n{how}", (cancel,)
    if state in {RunState.PAUSED, RunState.FAILED}:
        why = (
            f"It stopped at {_format_position(run)}. {markup.escape(trouble)}"
            if trouble
            else "Paused."
        )
        how = f"{context.format_command(f'run resume {run.id}')} goes on from there."
        return f"{why} {how}", (Button("Resume", f"run resume {run.id}"), cancel)
    return "Cancelled." if state == RunState.CANCELLED else "", ()


def _format_heading(run: Run) -> str:
    return f"**{markup.format_excerpt(run.title, 150)}**"


def _format_position(run: Run) -> str:
    return f"step {len(run.results) + 1} of {len(run.steps)}"
