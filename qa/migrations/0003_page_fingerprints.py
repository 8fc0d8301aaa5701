from typing import Any

from django.db import migrations, models


def read_again(apps: Any, schema_editor: Any) -> None:
    """Empty the old fingerprints, which ignored figures, and check again the captures that they showed as dormant."""
    checks = apps.get_model("qa", "Check").objects
    checks.update(fingerprint="")
    checks.filter(codes__contains="dormant", capture__state="finished").update(is_due=True)


class Migration(migrations.Migration):
    dependencies = [("qa", "0002_finding_codes")]

    operations = [
        migrations.AlterField("check", "fingerprint", models.TextField(blank=True)),
        migrations.RunPython(read_again, migrations.RunPython.noop, elidable=True),
    ]
