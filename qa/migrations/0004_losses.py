from typing import Any

from django.db import migrations, models
from django.db.models import Exists, OuterRef


def check_again(apps: Any, schema_editor: Any) -> None:
    """Check each site's latest capture again, since it may have been called complete though its scripts never ran."""
    checks = apps.get_model("qa", "Check").objects
    checks.filter(codes__contains="needs-browser").update(words="")  # those of an empty page identify no site
    finished = checks.filter(capture__state="finished")
    later = finished.filter(site=OuterRef("site"), at__gt=OuterRef("at"))
    finished.filter(~Exists(later)).update(is_due=True)


class Migration(migrations.Migration):
    dependencies = [("qa", "0003_page_fingerprints")]

    operations = [
        migrations.AddField("check", "is_replay_due", models.BooleanField(default=True)),
        migrations.AddField("page", "losses", models.TextField(blank=True)),
        migrations.RunPython(check_again, migrations.RunPython.noop, elidable=True),
    ]
