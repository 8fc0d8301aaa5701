from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('archive_site', '0002_plain_labels'),
    ]

    operations = [
        migrations.AddField(
            model_name='tally',
            name='last_file',
            field=models.BigIntegerField(default=0),
        ),
    ]
