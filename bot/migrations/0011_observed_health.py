"""Heartbeats, failed answers, teams' names, invitations, and what imports share."""

from typing import Any

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


def mend_rows(apps: Any, editor: Any) -> None:
    """Part learning from how an import ended, and free the names of removed passwords."""
    alias = editor.connection.alias
    studied = apps.get_model("bot", "Import").objects.using(alias).filter(state="studied")
    studied.exclude(error="").update(state="failed", learning=True)
    studied.update(state="done", learning=True)
    people = apps.get_model("bot", "Person").objects.using(alias)
    people.filter(password__startswith="!").update(username=None)


class Migration(migrations.Migration):
    dependencies = [
        ("bot", "0010_mutes"),
    ]

    operations = [
        migrations.CreateModel(
            name="FailedAnswer",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
            ],
        ),
        migrations.AddField(
            model_name="channel",
            name="team_name",
            field=models.CharField(blank=True, db_default="", max_length=150),
        ),
        migrations.AddField(
            model_name="code",
            name="invitee",
            field=models.CharField(blank=True, db_default="", max_length=150),
        ),
        migrations.AddField(
            model_name="import",
            name="learning",
            field=models.BooleanField(db_default=False),
        ),
        migrations.AddField(
            model_name="import",
            name="sealed",
            field=models.TextField(blank=True, db_default=""),
        ),
        migrations.AddField(
            model_name="processstatus",
            name="heartbeat",
            field=models.DateTimeField(null=True),
        ),
        migrations.CreateModel(
            name="ImportOverlap",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("space", models.CharField(db_index=True, max_length=220)),
                ("hashes", models.BinaryField()),
                (
                    "record",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="overlaps",
                        to="bot.import",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        models.F("record"), models.F("space"), name="one_overlap"
                    )
                ],
            },
        ),
        migrations.RunPython(mend_rows, migrations.RunPython.noop),
    ]
