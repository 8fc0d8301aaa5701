
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('catalog', '0007_mislabelled_bodies'),
    ]

    operations = [
        migrations.AddField(
            model_name='record',
            name='collector',
            field=models.CharField(blank=True, max_length=500, verbose_name='collector'),
        ),
        migrations.AddField(
            model_name='record',
            name='date',
            field=models.CharField(blank=True, max_length=500, verbose_name='date'),
        ),
        migrations.AddField(
            model_name='record',
            name='details',
            field=models.JSONField(blank=True, default=list, verbose_name='other fields'),
        ),
        migrations.AddField(
            model_name='record',
            name='identifiers',
            field=models.JSONField(blank=True, default=list, verbose_name='other identifiers'),
        ),
        migrations.AddField(
            model_name='record',
            name='rights',
            field=models.TextField(blank=True, verbose_name='rights'),
        ),
    ]
