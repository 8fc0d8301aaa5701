from typing import Any

from django.db import migrations, models


def read_again(apps: Any, schema_editor: Any) -> None:
    """Have pages indexed again, since words that a span divided were indexed as two."""
    apps.get_model("catalog", "TextCopy").objects.filter(text__kind="html").update(is_outdated=True)
    apps.get_model("catalog", "Text").objects.filter(kind="html").update(digest="")


class Migration(migrations.Migration):
    dependencies = [("catalog", "0003_refresh_imported_records")]

    operations = [
        migrations.AddField("textcopy", "is_outdated", models.BooleanField(default=False)),
        migrations.RunPython(read_again, migrations.RunPython.noop, elidable=True),
    ]
