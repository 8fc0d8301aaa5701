from typing import Any

from django.db import migrations


def read_again(apps: Any, schema_editor: Any) -> None:
    """Empty the fingerprints, since bodies with a wrong coding or type were read as empty or as rubbish."""
    apps.get_model("qa", "Check").objects.exclude(fingerprint="").update(fingerprint="")


class Migration(migrations.Migration):
    dependencies = [("qa", "0004_losses")]

    operations = [migrations.RunPython(read_again, migrations.RunPython.noop, elidable=True)]
