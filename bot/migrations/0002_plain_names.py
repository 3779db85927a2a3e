"""Renames models and a field in Python only. The tables and their columns stay as they are."""

from django.db import migrations, models

RENAMED = {
    "Allowance": "RateLimit",
    "Errand": "ScheduledItem",
    "Part": "ProcessStatus",
    "Work": "Job",
}


class Migration(migrations.Migration):
    dependencies = [("bot", "0001_initial")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                *(migrations.AlterModelTable(old, f"bot_{old.lower()}") for old in RENAMED),
                *(migrations.RenameModel(old, new) for old, new in RENAMED.items()),
                migrations.RemoveConstraint("job", "one_chore"),
                migrations.RenameField("job", "chore", "kind"),
                migrations.AlterField(
                    "job", "kind", models.CharField(db_column="chore", max_length=40)
                ),
                migrations.AddConstraint(
                    "job", models.UniqueConstraint("kind", "space", name="one_chore")
                ),
                migrations.AlterField(
                    "scheduleditem",
                    "identity",
                    models.ForeignKey(
                        "bot.identity", models.CASCADE, related_name="scheduled_items"
                    ),
                ),
            ]
        )
    ]
