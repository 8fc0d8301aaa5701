from typing import Any

from django.db import migrations, models


def check_again(apps: Any, schema_editor: Any) -> None:
    """Have the checks run again on the captures that they may have misjudged: stopped ones and patched ones."""
    misjudged = models.Q(capture__halt="stop") | models.Q(capture__patches__state="finished")
    apps.get_model("qa", "Check").objects.filter(misjudged).update(is_due=True, tries=0)


class Migration(migrations.Migration):
    dependencies = [
        ("qa", "0001_initial"),
    ]

    operations = [
        migrations.AlterField(
            model_name="acceptance",
            name="code",
            field=models.CharField(
                choices=[
                    ("failed", "Failed"),
                    ("stopped-early", "Stopped early"),
                    ("few-files", "Few files"),
                    ("limit-reached", "Limit reached"),
                    ("seed-redirected", "Seed redirected"),
                    ("robots-blocked", "Blocked by robots.txt"),
                    ("missing-css", "Stylesheet missing"),
                    ("missing-requisites", "Requisites missing"),
                    ("many-errors", "Many errors"),
                    ("soft-404", "Error page in disguise"),
                    ("blocked", "Challenge or sign-in page"),
                    ("parked", "Parked domain"),
                    ("needs-browser", "Needs a browser"),
                    ("trap", "Crawler trap"),
                    ("off-site-bloat", "Much from other sites"),
                    ("size-jump", "Jump in size"),
                    ("content-drift", "Has become another site"),
                    ("dormant", "Dormant"),
                    ("replay-differs", "Replay looks different"),
                ],
                max_length=20,
            ),
        ),
        migrations.AlterField(
            model_name="finding",
            name="code",
            field=models.CharField(
                choices=[
                    ("failed", "Failed"),
                    ("stopped-early", "Stopped early"),
                    ("few-files", "Few files"),
                    ("limit-reached", "Limit reached"),
                    ("seed-redirected", "Seed redirected"),
                    ("robots-blocked", "Blocked by robots.txt"),
                    ("missing-css", "Stylesheet missing"),
                    ("missing-requisites", "Requisites missing"),
                    ("many-errors", "Many errors"),
                    ("soft-404", "Error page in disguise"),
                    ("blocked", "Challenge or sign-in page"),
                    ("parked", "Parked domain"),
                    ("needs-browser", "Needs a browser"),
                    ("trap", "Crawler trap"),
                    ("off-site-bloat", "Much from other sites"),
                    ("size-jump", "Jump in size"),
                    ("content-drift", "Has become another site"),
                    ("dormant", "Dormant"),
                    ("replay-differs", "Replay looks different"),
                ],
                db_index=True,
                max_length=20,
            ),
        ),
        migrations.RunPython(check_again, migrations.RunPython.noop, elidable=True),
    ]
