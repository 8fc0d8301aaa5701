from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('acquisition', '0005_seek_maps'),
        ('collections', '0004_automatic_engine'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='SweepMark',
            fields=[
                ('name', models.CharField(max_length=50, primary_key=True, serialize=False)),
                ('position', models.BigIntegerField(default=0)),
                ('newest', models.BigIntegerField(default=0)),
                ('began_at', models.DateTimeField(null=True)),
                ('key', models.CharField(blank=True, max_length=64)),
            ],
        ),
        migrations.RemoveIndex(
            model_name='resource',
            name='worth_mapping',
        ),
        migrations.AlterField(
            model_name='warcfile',
            name='awaits_erasure',
            field=models.BooleanField(default=False),
        ),
        migrations.AddIndex(
            model_name='capture',
            index=models.Index(condition=models.Q(('is_test', True)), fields=['id'], name='test_captures'),
        ),
        migrations.AddIndex(
            model_name='capture',
            index=models.Index(fields=['changed_at'], name='changed_captures'),
        ),
        migrations.AddIndex(
            model_name='warcfile',
            index=models.Index(condition=models.Q(('awaits_erasure', True)), fields=['id'], name='files_awaiting_erasure'),
        ),
    ]
