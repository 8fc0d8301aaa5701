import acquisition.models.resources
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('collections', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Worker',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=200, unique=True)),
                ('queue', models.CharField(max_length=20)),
                ('seen_at', models.DateTimeField()),
                ('urls_per_second', models.FloatField(default=0)),
                ('bytes_per_second', models.FloatField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name='Capture',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('state', models.CharField(choices=[('waiting', 'Waiting'), ('running', 'Running'), ('paused', 'Paused'), ('indexing', 'Indexing'), ('finished', 'Finished'), ('failed', 'Failed'), ('stopped', 'Stopped')], db_index=True, default='waiting', max_length=20)),
                ('crawl_settings', models.JSONField()),
                ('added_rules', models.JSONField(default=list)),
                ('host', models.CharField(blank=True, max_length=300)),
                ('priority', models.PositiveSmallIntegerField(default=50)),
                ('not_before', models.DateTimeField(null=True)),
                ('halt', models.CharField(blank=True, choices=[('pause', 'Pause'), ('disk', 'Disk'), ('stop', 'Stop')], max_length=10)),
                ('is_test', models.BooleanField(default=False)),
                ('withheld', models.BooleanField(default=False)),
                ('requested_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('started_at', models.DateTimeField(null=True)),
                ('finished_at', models.DateTimeField(null=True)),
                ('worker', models.CharField(blank=True, max_length=200)),
                ('lease_until', models.DateTimeField(null=True)),
                ('attempt', models.PositiveIntegerField(default=0)),
                ('index_attempt', models.PositiveIntegerField(default=0)),
                ('deaths', models.PositiveSmallIntegerField(default=0)),
                ('url_count', models.PositiveIntegerField(default=0)),
                ('byte_count', models.PositiveBigIntegerField(default=0)),
                ('error_count', models.PositiveIntegerField(default=0)),
                ('queued_count', models.PositiveIntegerField(default=0)),
                ('entry_url', models.TextField(blank=True)),
                ('captured_at', models.DateTimeField(null=True)),
                ('message', models.TextField(blank=True)),
                ('requested_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('site', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='captures', to='collections.site')),
            ],
        ),
        migrations.CreateModel(
            name='WarcFile',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=500, unique=True)),
                ('size', models.PositiveBigIntegerField()),
                ('sha256', models.CharField(max_length=64)),
                ('capture', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='files', to='acquisition.capture')),
            ],
        ),
        migrations.CreateModel(
            name='Resource',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('url', models.TextField()),
                ('key', acquisition.models.resources.BytewiseText()),
                ('at', models.DateTimeField()),
                ('status', models.PositiveSmallIntegerField()),
                ('mime', models.CharField(blank=True, max_length=100)),
                ('redirect', models.TextField(blank=True)),
                ('digest', models.CharField(max_length=100)),
                ('size', models.PositiveBigIntegerField()),
                ('offset', models.PositiveBigIntegerField()),
                ('length', models.PositiveBigIntegerField()),
                ('capture', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='resources', to='acquisition.capture')),
                ('original', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='revisits', to='acquisition.resource')),
                ('file', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='resources', to='acquisition.warcfile')),
            ],
            options={
                'indexes': [models.Index(fields=['key', 'at'], name='acquisition_key_3c2689_idx'), models.Index(fields=['digest'], name='acquisition_digest_f9a3d2_idx')],
            },
        ),
    ]
