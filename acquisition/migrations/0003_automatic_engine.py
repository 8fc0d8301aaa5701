from dataclasses import replace
from typing import Any

from django.db import migrations, models


def move_to_automatic(apps: Any, schema_editor: Any) -> None:
    """The forms of crawl requests and event windows offer no engine, so nobody chose the Plain that they stored."""
    for name in ("CrawlRequest", "EventWindow"):
        rows = apps.get_model("acquisition", name).objects
        plain = list(rows.filter(profile__engine="plain").only("profile"))
        for row in plain:
            row.profile = replace(row.profile, engine="automatic")
        rows.bulk_update(plain, ["profile"], batch_size=200)


class Migration(migrations.Migration):
    dependencies = [("acquisition", "0002_borrowed_payloads_and_held_imports")]

    operations = [
        migrations.AddField(model_name="capture", name="has_renderings", field=models.BooleanField(null=True)),
        migrations.RunPython(move_to_automatic, migrations.RunPython.noop, elidable=True),
    ]
