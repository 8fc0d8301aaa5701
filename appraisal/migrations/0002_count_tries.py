from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("appraisal", "0001_initial")]

    operations = [
        migrations.AddField(model, "tries", models.PositiveSmallIntegerField(default=0, editable=False))
        for model in ("examination", "exploration", "livecheck", "source")
    ]
