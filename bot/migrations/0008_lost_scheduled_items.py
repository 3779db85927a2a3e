from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("bot", "0007_backfill")]

    operations = [
        migrations.AddField(
            "scheduleditem", "lost", models.BooleanField(db_index=True, default=False)
        )
    ]
