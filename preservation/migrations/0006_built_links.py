from typing import Any

from django.db import migrations


def clear_again(apps: Any, schema_editor: Any) -> None:
    """Have earlier erasures followed up, which left the links that a browser had built from the erased data."""
    touched = apps.get_model("preservation", "ErasedRecord").objects.exclude(capture=None).values("capture")
    captures = apps.get_model("acquisition", "Capture").objects.filter(pk__in=touched).exclude(has_renderings=False)
    files = apps.get_model("acquisition", "WarcFile").objects.filter(source=None)
    for pk, has_renderings, settings in list(captures.values_list("pk", "has_renderings", "crawl_settings")):
        if has_renderings or settings.get("engine", "plain") != "plain":  # in old captures, only the engine tells
            files.filter(capture=pk).update(awaits_erasure=True)


class Migration(migrations.Migration):
    dependencies = [("acquisition", "0009_jobs_references_renderings"), ("preservation", "0005_restore_id")]

    operations = [migrations.RunPython(clear_again, migrations.RunPython.noop, elidable=True)]
