from typing import Any

from django.db import migrations


def read_again(apps: Any, schema_editor: Any) -> None:
    """Have captures read again, since their fingerprints cannot be compared with those that are taken now."""
    apps.get_model("appraisal", "Reading").objects.exclude(rest_print="").update(prints={}, url_count=-1)


class Migration(migrations.Migration):
    dependencies = [("appraisal", "0002_count_tries")]

    operations = [
        migrations.RunPython(read_again, migrations.RunPython.noop),
    ]
