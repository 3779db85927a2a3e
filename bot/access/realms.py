"""The realm, within which a Slack account's id is unique, and which names its folder."""

from bot.access.people import make_folder_id
from bot.core import services
from bot.models import Identity, KeptPause


def choose(platform: str, team: str, enterprise: str) -> str:
    """Return the enterprise, unless the team's people were known before it joined one.

    They would otherwise become strangers, without their memory and their pauses.
    """
    if enterprise in {"", team}:
        return team
    known = {space.owner for space in services.get_catalog().list_spaces() if space.is_personal}
    for table in (Identity, KeptPause):
        known.update(table.objects.values_list("id", flat=True))

    def is_in_use(realm: str) -> bool:
        prefix = f"{make_folder_id(platform, realm)}-"
        return any(id.startswith(prefix) for id in known)

    return team if is_in_use(team) and not is_in_use(enterprise) else enterprise
