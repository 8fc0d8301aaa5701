from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('acquisition', '0006_sweeps'),
        ('preservation', '0003_closures'),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name='storedfile',
            name='ownerless_files',
        ),
        migrations.AddIndex(
            model_name='storedfile',
            index=models.Index(condition=models.Q(('capture', None), ('erasure', None), ('source', None), ('warc', None)), fields=['warc', 'source', 'capture', 'erasure'], name='ownerless_files'),
        ),
    ]
