from typing import Any

from django.db import migrations


def read_again(apps: Any, schema_editor: Any) -> None:
    """Have captures read again, since bodies with a wrong coding or type were read as empty or as rubbish."""
    apps.get_model("appraisal", "Reading").objects.exclude(rest_print="").update(prints={}, url_count=-1)


class Migration(migrations.Migration):
    dependencies = [("appraisal", "0004_sign_ins")]

    operations = [migrations.RunPython(read_again, migrations.RunPython.noop, elidable=True)]
