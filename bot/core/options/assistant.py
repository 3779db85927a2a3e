"""The settings of the models, and of what is answered, learned and kept."""

from datetime import timedelta
from typing import Annotated

from bot.core.options.choices import CapField, Router
from bot.core.options.fields import (
    Flag,
    Minutes,
    Name,
    Number,
    Topic,
    choose_from,
    declare,
    raise_to,
)


# `memory` knows nothing of these classes. It reads and checks the variables of the next two topics
# itself, by name, through `options.get_text`.
class ChatModel(Topic, title="The model"):
    """[Models](models.md#providers) gives the values for each provider."""

    model: str = declare(
        "",
        "The model's name, or on Azure the deployment's. With none, answers quote what was found.",
    )
    openai_base_url: str = declare(
        "", "The address of an OpenAI-compatible service", default_text="OpenAI's", secret=True
    )
    openai_api_key: str = declare("", "That service's key, if it needs one", secret=True)
    azure_openai_endpoint: str = declare(
        "", "`https://NAME.openai.azure.com`, in place of `OPENAI_BASE_URL`", secret=True
    )
    azure_openai_api_key: str = declare("", "Azure's key", secret=True)
    openai_api_version: str = declare(
        "", "A dated version uses Azure's deployment route, in place of `/openai/v1`"
    )
    model_timeout: float = declare(
        120.0,
        "Seconds that the service may stay silent. A call still running after five times this is "
        "stopped.",
        checked_on_use=True,
    )
    model_retries: int = declare(
        2,
        "Further tries after a rate limit, a server error or a lost connection",
        checked_on_use=True,
    )
    model_max_tokens: int = declare(4096, "The output cap, thinking included", checked_on_use=True)
    model_cap_field: CapField | None = declare(
        None,
        "The name that the cap is sent under",
        default_text="`max_completion_tokens` for OpenAI and Azure, otherwise `max_tokens`",
        checked_on_use=True,
    )
    model_temperature: float | None = declare(
        None, "From 0 to 2", default_text="not sent", checked_on_use=True
    )
    model_proxy: str = declare("", "An HTTP proxy for requests to the model", secret=True)


class Embeddings(Topic, title="Embeddings"):
    """The default model is for English, takes 23 MB and is downloaded once. An endpoint receives
    the text of every message and question. [Memory](memory.md#embeddings) has more.
    """

    embeddings: str = declare(
        "Xenova/all-MiniLM-L6-v2",
        "`owner/name` for an ONNX model on huggingface.co; `/path/to/folder` for a folder with "
        "`tokenizer.json` and `model.onnx`, which may be under `onnx/`; `openai:MODEL` for an "
        "OpenAI-compatible embeddings endpoint; or `off` for keywords only",
    )
    embeddings_url: str = declare(
        "", "The endpoint's address", default_text="`OPENAI_BASE_URL`", secret=True
    )
    embeddings_key: str = declare(
        "",
        "The endpoint's key",
        default_text="`OPENAI_API_KEY`, if `ROSEMARY_EMBEDDINGS_URL` is unset",
        secret=True,
    )


class Conversations(Topic, title="Conversations"):
    name: Name = declare("Rosemary", "[What the bot calls itself](assistant.md#a-name-and-a-tone)")
    context_tokens: Annotated[Number, raise_to(500)] = declare(
        3000,
        "The prompt's budget, at least 500. Tool declarations and the answer come on top.",
        default_text="[by the model](models.md#the-prompts-budget)",
    )
    idle_minutes: Minutes = declare(
        30,
        "Silence after which a session is archived and the next message starts a new one. A "
        "thread keeps its session.",
    )
    router: Annotated[Router, choose_from(Router)] = declare(
        Router.RULES,
        "`model` lets the model [choose each message's path](assistant.md#routing), for one more "
        "call a turn",
    )
    live_context: Flag = declare(
        True,
        "`off` keeps Rosemary from reading [the conversation](privacy.md#the-live-conversation) "
        "that it is called into",
    )
    deep_recall: Flag = declare(
        True,
        "`off` answers every question from one search, with no "
        "[programs](assistant.md#deep-recall)",
    )
    deep_tokens: Number = declare(
        30_000, "The tokens, read and written, after which deep recall must answer"
    )

    @property
    def idle_time(self) -> timedelta:
        return timedelta(minutes=self.idle_minutes)


class Documents(Topic, title="Documents"):
    inbox: str = declare(
        "", "The folder that holds each person's folder", default_text="`inbox` in the home"
    )
    vision_model: str = declare(
        "",
        "A model of the same service that reads images, or `off`",
        default_text="`ROSEMARY_MODEL`",
    )
    transcription_model: str = declare("whisper-1", "One that transcribes, or `off`")


class Learning(Topic, title="Learning and budgets"):
    """Budgets are for a day in UTC. [Memory](memory.md) says what happens when one runs out."""

    upkeep_model: str = declare(
        "",
        "A cheaper model on the same service, for background work",
        default_text="`ROSEMARY_MODEL`",
    )
    daily_tokens: Number = declare(0, "The budget overall", default_text="none")
    daily_tokens_per_team: Number = declare(0, "Each team's budget", default_text="none")
    daily_tokens_per_person: Number = declare(0, "Each person's budget", default_text="none")
    consolidate_minutes: Minutes = declare(30, "The wait before insights are drawn")


class Retention(Topic, title="Retention"):
    """Nothing is deleted for its age unless you set a limit. Each applies to each space, and
    removes the oldest first. Facts and lessons already learned stay, with their quotes.
    """

    session_days: Number = declare(
        0, "A session's lifetime in days, from its last message", default_text="none"
    )
    max_sessions: Number = declare(0, "The cap on sessions", default_text="none")
    task_days: Number = declare(0, "A task's lifetime in days", default_text="none")
    max_tasks: Number = declare(0, "The cap on tasks", default_text="none")
    lesson_days: Number = declare(0, "A lesson's lifetime in days", default_text="none")
    max_lessons: Number = declare(0, "The cap on lessons", default_text="none")
