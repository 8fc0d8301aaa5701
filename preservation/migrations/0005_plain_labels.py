from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('preservation', '0004_package_formats'),
    ]

    operations = [
        migrations.AlterField(
            model_name='storedfile',
            name='kind',
            field=models.CharField(choices=[('warc', 'WARC file'), ('original', 'Original import'), ('logs', 'Crawl log and reports'), ('order', 'Erasure order')], max_length=10),
        ),
    ]
