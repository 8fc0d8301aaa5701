from typing import Any

from django.db import migrations, models


def check_again(apps: Any, schema_editor: Any) -> None:
    """Have the checks run again on the captures that they may have misjudged: stopped ones and patched ones."""
    misjudged = models.Q(capture__halt="stop") | models.Q(capture__patches__state="finished")
    apps.get_model("qa", "Check").objects.filter(misjudged).update(is_due=True, tries=0)


class Migration(migrations.Migration):
    dependencies = [
        ("qa", "0001_initial"),
    ]

    operations = [
        migrations.RunPython(check_again, migrations.RunPython.noop, elidable=True),
    ]
