"""Ids, and the fields that Discord always sends but no test cares about."""

import itertools
import time
from datetime import UTC, datetime

EPOCH_MS = 1_420_070_400_000
LONG_AGO = "2024-01-01T00:00:00+00:00"
_serial = itertools.count()


def now():
    return datetime.now(UTC).isoformat()


def snowflake(days_ago=0):
    milliseconds = time.time_ns() // 1_000_000 - days_ago * 86_400_000
    return str((milliseconds - EPOCH_MS) << 22 | next(_serial) % 2**22)


def _blank(nothing="", false="", zero="", empty=""):
    kinds = [(nothing, None), (false, False), (zero, 0), (empty, [])]
    return {name: value for names, value in kinds for name in names.split()}


USER = _blank("avatar primary_guild", zero="public_flags flags") | {"discriminator": "0"}
MEMBER = _blank(
    "avatar banner communication_disabled_until nick premium_since", "pending mute deaf", "flags"
) | {"joined_at": LONG_AGO}
ROLE = _blank("icon unicode_emoji", "hoist managed mentionable", "position color flags") | {
    "colors": _blank("secondary_color tertiary_color", zero="primary_color")
}
MESSAGE = _blank(
    "edited_timestamp", "pinned tts mention_everyone", "type flags", "attachments embeds components"
) | {"timestamp": LONG_AGO}
THREAD = _blank(zero="flags message_count member_count total_message_sent")
THREAD_METADATA = {"locked": False, "archive_timestamp": LONG_AGO, "auto_archive_duration": 1440}
GUILD = _blank(
    "icon description home_header splash discovery_splash banner application_id afk_channel_id"
    " system_channel_id widget_channel_id max_presences vanity_url_code rules_channel_id"
    " safety_alerts_channel_id public_updates_channel_id incidents_data",
    "widget_enabled premium_progress_bar_enabled nsfw",
    "system_channel_flags verification_level default_message_notifications mfa_level nsfw_level"
    " explicit_content_filter max_members max_stage_video_channel_users max_video_channel_users"
    " premium_tier premium_subscription_count",
    "features emojis stickers",
) | {"region": "deprecated", "afk_timeout": 300, "preferred_locale": "en-US"}
APPLICATION = _blank(
    "icon type interactions_endpoint_url role_connections_verification_url team",
    "bot_public bot_require_code_grant",
    "approximate_guild_count approximate_user_install_count approximate_user_authorization_count"
    " explicit_content_filter",
    "redirect_uris eligible_oauth2_scopes",
) | {"description": "", "verify_key": "0"}
