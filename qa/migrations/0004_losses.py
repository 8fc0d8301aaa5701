from typing import Any

from django.db import migrations, models


def forget_empty_pages_words(apps: Any, schema_editor: Any) -> None:
    """The words of an empty page identify no site. Beside a rendered capture's, they would suggest a new owner."""
    apps.get_model("qa", "Check").objects.filter(codes__contains="needs-browser").update(words="")


class Migration(migrations.Migration):
    dependencies = [("qa", "0003_page_fingerprints")]

    operations = [
        migrations.AddField("check", "is_replay_due", models.BooleanField(default=True)),
        migrations.AddField("page", "losses", models.TextField(blank=True)),
        migrations.RunPython(forget_empty_pages_words, migrations.RunPython.noop, elidable=True),
    ]
