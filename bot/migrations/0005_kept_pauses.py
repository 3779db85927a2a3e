"""Keeps an erased person's pause without an account."""

from typing import Any

from django.db import migrations, models


def replace_nameless_accounts(apps: Any, editor: Any) -> None:
    """Replace the empty accounts that used to hold such pauses."""
    people, identities, pauses = (
        apps.get_model("bot", name).objects.using(editor.connection.alias)
        for name in ("Person", "Identity", "KeptPause")
    )
    unused = people.filter(paused=True, noticed=False, username=None)
    for identity in identities.filter(person__in=unused, name="", operator=False, tokens=None):
        if identities.filter(person=identity.person_id).count() == 1:
            pauses.create(id=identity.id)
            people.filter(pk=identity.person_id).delete()


class Migration(migrations.Migration):
    dependencies = [("bot", "0004_withdrawals")]

    operations = [
        migrations.CreateModel(
            "KeptPause",
            [("id", models.CharField(max_length=100, primary_key=True, serialize=False))],
        ),
        migrations.RunPython(replace_nameless_accounts, migrations.RunPython.noop),
    ]
