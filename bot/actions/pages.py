"""What people write by hand: the profile, preferences and workflows."""

from collections.abc import Mapping
from typing import Any

from bot.access import platforms, rights
from bot.access.audience import Reach
from bot.core import queue, services
from bot.errors import ErrorCode, Refused
from bot.models import Identity
from memory import Item, Space
from memory.errors import NotFound
from memory.spaces import pages, preferences, workflows
from memory.spaces.workflows import Workflow
from memory.storage.files import File


def get_space(reach: Reach, path: str) -> Space:
    """Return the space with this path, or their own if none is given."""
    for space in reach.names if path else reach.home:
        if path in {"", space.path}:
            return space
    for platform in platforms.TOKENS:
        silent = platform in reach.unchecked or platform not in platforms.list_configured()
        if silent and path.startswith(f"teams/{platform}-"):
            cause = f"{platform.title()} is not connected just now, so it can't say whether you may"
            raise Refused(ErrorCode.UNREACHABLE, f"{cause} read that channel. Nothing is lost.")
    raise NotFound("There is no such memory.")


def read(reach: Reach, path: str, page: str) -> File:
    return pages.read(services.get_catalog(), get_space(reach, path), page)


def write(identity: Identity, space: Space, page: str, text: str, version: str | None) -> File:
    """Write a page. Raise `Conflict` if it has changed since `version` was read."""
    _require_writer(identity, space)
    file = pages.write(services.get_catalog(), space, page, text, version)
    queue.request_after_forgetting([space])  # An edit may have taken words out.
    return file


def find_page(item: Item) -> str:
    """Return the page that a workflow or a part of a profile is written on."""
    return pages.find(item)


def read_preferences(identity: Identity) -> dict[str, Any]:
    return preferences.read(services.get_catalog(), identity.space)


def update_preferences(identity: Identity, changes: Mapping[str, Any]) -> dict[str, Any]:
    rights.require_unpaused(identity)
    return preferences.update(services.get_catalog(), identity.space, changes)


def list_workflows(reach: Reach) -> list[Workflow]:
    return [
        each for space in reach.home for each in workflows.list_all(services.get_catalog(), space)
    ]


def save_workflow(identity: Identity, name: str, body: str, space: Space | None = None) -> Workflow:
    space = space or identity.space
    _require_writer(identity, space)
    saved = workflows.save(services.get_catalog(), space, name, body)
    queue.request_after_forgetting([space])
    return saved


def _require_writer(identity: Identity, space: Space) -> None:
    rights.require_manager(identity, space)
    rights.require_unpaused(identity)
