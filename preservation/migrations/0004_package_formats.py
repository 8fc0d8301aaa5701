from django.db import migrations, models

import preservation.models.packages


class Migration(migrations.Migration):
    dependencies = [("preservation", "0003_count_tries")]

    operations = [
        migrations.AlterField(
            "package", "format", models.CharField(choices=preservation.models.packages.format_choices, max_length=10)
        )
    ]
