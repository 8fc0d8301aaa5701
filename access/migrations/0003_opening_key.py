from typing import Any

from django.db import migrations, models

import acquisition.models.resources


def open_at_front_pages(apps: Any, schema_editor: Any) -> None:
    apps.get_model("access", "EntryPage").objects.update(opening_key=models.F("key"))


class Migration(migrations.Migration):
    dependencies = [("access", "0002_embargoes_and_takedowns")]

    operations = [
        migrations.AddField("entrypage", "opening_key", acquisition.models.resources.BytewiseText(default="")),
        migrations.RunPython(open_at_front_pages, migrations.RunPython.noop, elidable=True),
    ]
