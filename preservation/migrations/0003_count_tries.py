from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("preservation", "0002_unsearched_files")]

    operations = [migrations.AddField("pagemap", "tries", models.PositiveSmallIntegerField(default=0))]
