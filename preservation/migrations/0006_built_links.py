from typing import Any

from django.db import migrations


def clear_again(apps: Any, schema_editor: Any) -> None:
    """Have earlier erasures followed up, which left the links that a browser had built from the erased data."""
    touched = apps.get_model("preservation", "ErasedRecord").objects.exclude(capture=None).values("capture")
    files = apps.get_model("acquisition", "WarcFile").objects.filter(capture__in=touched, source=None)
    files.exclude(capture__has_renderings=False).update(awaits_erasure=True)


class Migration(migrations.Migration):
    dependencies = [("acquisition", "0009_jobs_references_renderings"), ("preservation", "0005_restore_id")]

    operations = [migrations.RunPython(clear_again, migrations.RunPython.noop, elidable=True)]
