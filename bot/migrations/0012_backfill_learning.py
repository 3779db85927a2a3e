from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("bot", "0011_observed_health")]

    operations = [
        migrations.AddField(
            model_name="backfill",
            name="learning",
            field=models.BooleanField(db_default=False, default=False),
        ),
    ]
