from typing import Any

from django.db import migrations


def refresh_imported(apps: Any, schema_editor: Any) -> None:
    """Have imported records worked out afresh, with their own years and all their languages."""
    apps.get_model("catalog", "Record").objects.filter(imports__is_adopted=True).update(stale=True)


class Migration(migrations.Migration):
    dependencies = [("catalog", "0002_amendments_and_waiting_imports")]

    operations = [migrations.RunPython(refresh_imported, migrations.RunPython.noop, elidable=True)]
