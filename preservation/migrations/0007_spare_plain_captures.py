from typing import Any

from django.db import migrations


def spare(apps: Any, schema_editor: Any) -> None:
    """Hand out again the files of captures that only their engine shows to have had no browser."""
    uncut = apps.get_model("preservation", "ErasedRecord").objects.exclude(file=None).values("file")
    borrowing = apps.get_model("acquisition", "BorrowedPayload").objects.values("resource__file")
    files = apps.get_model("acquisition", "WarcFile").objects
    unknown = files.filter(awaits_erasure=True, source=None, capture__isnull=False, capture__has_renderings=None)
    rows = unknown.exclude(pk__in=uncut).exclude(pk__in=borrowing).values_list("pk", "capture__crawl_settings")
    for pk, settings in list(rows):
        if settings.get("engine", "plain") == "plain":
            files.filter(pk=pk).update(awaits_erasure=False)


class Migration(migrations.Migration):
    dependencies = [("preservation", "0006_built_links")]

    operations = [migrations.RunPython(spare, migrations.RunPython.noop, elidable=True)]
