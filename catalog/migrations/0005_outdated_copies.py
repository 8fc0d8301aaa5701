from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('acquisition', '0006_sweeps'),
        ('catalog', '0004_outdated_texts'),
    ]

    operations = [
        migrations.AddIndex(
            model_name='textcopy',
            index=models.Index(condition=models.Q(('is_outdated', True)), fields=['resource'], name='outdated_copies'),
        ),
    ]
