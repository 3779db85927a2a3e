"""The profile, preferences and workflows."""

from typing import Any

from ninja import Field, Router
from pydantic import BaseModel, RootModel

from bot.access import audience
from bot.actions import pages
from bot.assistant import time_zones
from bot.chat import notices
from webadmin.api.auth import ApiRequest
from webadmin.api.schemas import Noted, build_responses

router = Router(tags=["Profile and workflows"])


class Profile(BaseModel):
    content: str = Field(description="Markdown.")
    version: str | None = Field(
        default=None, description="Send back the one read, to refuse a lost edit."
    )


class SavedProfile(Noted, Profile):
    pass


class Preferences(RootModel[dict[str, Any]]):
    """`name`, `language` and `timezone` have a meaning. Other keys are kept as they are."""


class Workflow(BaseModel):
    name: str = Field(min_length=1, examples=["Release"])
    content: str = Field(min_length=1, examples=["1. Tag the commit.\n2. Write the notes."])


class SavedWorkflow(Noted, Workflow):
    pass


class Workflows(BaseModel):
    workflows: list[Workflow]


@router.get("/memory/profile", response=build_responses(Profile))
def get_profile(request: ApiRequest) -> Profile:
    file = pages.read(audience.get_private_reach(request.auth), "", "profile")
    return Profile(content=file.text, version=file.version or "")


@router.put("/memory/profile", response=build_responses(SavedProfile))
def put_profile(request: ApiRequest, body: Profile) -> SavedProfile:
    file = pages.write(request.auth, request.auth.space, "profile", body.content, body.version)
    notes = notices.list_redaction_notes(body.content)
    return SavedProfile(content=file.text, version=file.version or "", notes=notes)


@router.get("/memory/preferences", response=build_responses(Preferences))
def get_preferences(request: ApiRequest) -> dict[str, Any]:
    return pages.read_preferences(request.auth)


@router.put("/memory/preferences", response=build_responses(Preferences))
def put_preferences(request: ApiRequest, body: Preferences) -> dict[str, Any]:
    """Set the keys given and keep the rest. Null removes a key."""
    return time_zones.update_preferences(request.auth, body.root)


@router.get("/memory/workflows", response=build_responses(Workflows))
def list_workflows(request: ApiRequest) -> Workflows:
    found = pages.list_workflows(audience.get_private_reach(request.auth))
    return Workflows(workflows=[Workflow(name=each.name, content=each.body) for each in found])


@router.post("/memory/workflows", response=build_responses(SavedWorkflow))
def save_workflow(request: ApiRequest, body: Workflow) -> SavedWorkflow:
    """Add a workflow, or replace the one of that name."""
    saved = pages.save_workflow(request.auth, body.name, body.content)
    notes = notices.list_redaction_notes(body.name, body.content)
    return SavedWorkflow(name=saved.name, content=saved.body, notes=notes)
