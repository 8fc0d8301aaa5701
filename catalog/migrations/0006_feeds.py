from typing import Any

from django.db import migrations, models


def read_again(apps: Any, schema_editor: Any) -> None:
    """Have pages indexed again that may be feeds under the wrong type. Other feeds are found by the hourly review."""
    copies = apps.get_model("catalog", "TextCopy").objects.filter(
        text__kind="html", resource__url__iregex=r"feed|rss|atom|\.xml|\.rdf"
    )
    apps.get_model("catalog", "Text").objects.filter(pk__in=copies.values("text")).update(digest="")
    copies.update(is_outdated=True)


class Migration(migrations.Migration):
    dependencies = [("catalog", "0005_outdated_copies")]

    operations = [
        migrations.AlterField(
            "text",
            "kind",
            models.CharField(choices=[("html", "Web pages"), ("pdf", "PDF files"), ("feed", "Feeds")], max_length=4),
        ),
        migrations.RunPython(read_again, migrations.RunPython.noop, elidable=True),
    ]
