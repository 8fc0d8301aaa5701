from typing import Any

from django.db import migrations


def fold_again(apps: Any, schema_editor: Any) -> None:
    """Have every record's keywords, sorting and subjects worked out afresh."""
    apps.get_model("catalog", "Record").objects.update(stale=True)


class Migration(migrations.Migration):
    dependencies = [("catalog", "0008_listed_details"), ("collections", "0008_fold_again")]

    operations = [migrations.RunPython(fold_again, migrations.RunPython.noop, elidable=True)]
