from typing import Any

from django.db import migrations


def read_again(apps: Any, schema_editor: Any) -> None:
    """Have pages indexed again, since bodies with a wrong coding or type were read as empty or as rubbish."""
    apps.get_model("catalog", "TextCopy").objects.update(is_outdated=True)
    apps.get_model("catalog", "Text").objects.update(digest="")


class Migration(migrations.Migration):
    dependencies = [("catalog", "0006_feeds")]

    operations = [migrations.RunPython(read_again, migrations.RunPython.noop, elidable=True)]
