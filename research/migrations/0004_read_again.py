from typing import Any

from django.db import migrations
from django.utils import timezone


def read_again(apps: Any, schema_editor: Any) -> None:
    """Have all changes worked out anew. Beside new wordings, the old ones would show changes that never were."""
    for name in ("Change", "Version", "Wording"):
        schema_editor.execute(f"DELETE FROM {apps.get_model('research', name)._meta.db_table}")
    apps.get_model("research", "CaptureSummary").objects.update(due_at=timezone.now())


class Migration(migrations.Migration):
    dependencies = [("research", "0003_menus")]

    operations = [migrations.RunPython(read_again, migrations.RunPython.noop, elidable=True)]
