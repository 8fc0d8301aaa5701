import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('acquisition', '0001_initial'),
        ('collections', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name='alert',
            name='collection',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='collections.collection'),
        ),
        migrations.AddField(
            model_name='alert',
            name='site',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='collections.site'),
        ),
        migrations.AddField(
            model_name='alertrecipient',
            name='collection',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='alert_recipients', to='collections.collection'),
        ),
        migrations.AddField(
            model_name='alertrecipient',
            name='user',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL),
        ),
        migrations.CreateModel(
            name='Deletion',
            fields=[
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('capture', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='deletion', serialize=False, to='acquisition.capture')),
                ('former_state', models.CharField(max_length=20)),
                ('reason', models.CharField(max_length=500)),
                ('deleted_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('purged_at', models.DateTimeField(null=True)),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.AddField(
            model_name='capture',
            name='requested_by',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL),
        ),
        migrations.AddField(
            model_name='capture',
            name='site',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='captures', to='collections.site'),
        ),
        migrations.AddField(
            model_name='crawl',
            name='bucket',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.RESTRICT, related_name='crawls', to='collections.bucket'),
        ),
        migrations.AddField(
            model_name='crawl',
            name='started_by',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL),
        ),
        migrations.AddField(
            model_name='crawlentry',
            name='capture',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='crawl_entries', to='acquisition.capture'),
        ),
        migrations.AddField(
            model_name='crawlentry',
            name='crawl',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='entries', to='acquisition.crawl'),
        ),
        migrations.AddField(
            model_name='crawlrequest',
            name='bucket',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.RESTRICT, related_name='requests', to='collections.bucket'),
        ),
        migrations.AddField(
            model_name='crawlrequest',
            name='site',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='crawl_requests', to='collections.site'),
        ),
        migrations.AddField(
            model_name='crawlrequest',
            name='started_by',
            field=models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL),
        ),
        migrations.AddField(
            model_name='crawlrequest',
            name='stopped_by',
            field=models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL),
        ),
        migrations.AddField(
            model_name='crawlentry',
            name='request',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='entries', to='acquisition.crawlrequest'),
        ),
        migrations.AddField(
            model_name='eventwindow',
            name='bucket',
            field=models.ForeignKey(on_delete=django.db.models.deletion.RESTRICT, related_name='+', to='collections.bucket'),
        ),
        migrations.AddField(
            model_name='eventwindow',
            name='collection',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='event_windows', to='collections.collection'),
        ),
        migrations.AddField(
            model_name='eventwindow',
            name='planned_by',
            field=models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL),
        ),
        migrations.AddField(
            model_name='eventwindow',
            name='sites',
            field=models.ManyToManyField(blank=True, related_name='event_windows', to='collections.site'),
        ),
        migrations.AddField(
            model_name='crawlrequest',
            name='window',
            field=models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.RESTRICT, related_name='requests', to='acquisition.eventwindow'),
        ),
        migrations.AddField(
            model_name='patch',
            name='capture',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='patches', to='acquisition.capture'),
        ),
        migrations.AddField(
            model_name='patch',
            name='requested_by',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL),
        ),
        migrations.AddField(
            model_name='resource',
            name='capture',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='resources', to='acquisition.capture'),
        ),
        migrations.AddField(
            model_name='resource',
            name='original',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='revisits', to='acquisition.resource'),
        ),
        migrations.AddField(
            model_name='span',
            name='capture',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='acquisition.capture'),
        ),
        migrations.AddField(
            model_name='warcfile',
            name='capture',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='files', to='acquisition.capture'),
        ),
        migrations.AddField(
            model_name='span',
            name='file',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='spans', to='acquisition.warcfile'),
        ),
        migrations.AddField(
            model_name='resource',
            name='file',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='resources', to='acquisition.warcfile'),
        ),
        migrations.AddField(
            model_name='warcimport',
            name='captures',
            field=models.ManyToManyField(related_name='imports', to='acquisition.capture'),
        ),
        migrations.AddField(
            model_name='warcimport',
            name='collection',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='warc_imports', to='collections.collection'),
        ),
        migrations.AddField(
            model_name='warcimport',
            name='uploaded_by',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL),
        ),
        migrations.AddField(
            model_name='warcfile',
            name='source',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='files', to='acquisition.warcimport'),
        ),
        migrations.AddConstraint(
            model_name='alert',
            constraint=models.UniqueConstraint(condition=models.Q(('cleared_at', None)), fields=('kind', 'key'), name='one_open_alert'),
        ),
        migrations.AddConstraint(
            model_name='alertrecipient',
            constraint=models.UniqueConstraint(fields=('collection', 'user'), name='named_once'),
        ),
        migrations.AddField(
            model_name='deletion',
            name='deleted_by',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL),
        ),
        migrations.AddIndex(
            model_name='capture',
            index=models.Index(condition=models.Q(('finished_at__isnull', False)), fields=['state', 'finished_at', 'requested_at', 'is_test', 'site', 'url_count'], name='ended_captures'),
        ),
        migrations.AddConstraint(
            model_name='crawl',
            constraint=models.UniqueConstraint(fields=('bucket', 'number'), name='one_crawl_per_number'),
        ),
        migrations.AddConstraint(
            model_name='crawl',
            constraint=models.UniqueConstraint(fields=('bucket', 'due_at'), name='one_crawl_per_turn'),
        ),
        migrations.AddIndex(
            model_name='crawlentry',
            index=models.Index(fields=['crawl', 'state'], name='acquisition_crawl_i_f6d7fe_idx'),
        ),
        migrations.AddIndex(
            model_name='crawlentry',
            index=models.Index(fields=['crawl', 'changed_at'], name='acquisition_crawl_i_371f11_idx'),
        ),
        migrations.AddConstraint(
            model_name='crawlentry',
            constraint=models.UniqueConstraint(fields=('crawl', 'request'), name='one_entry_per_request'),
        ),
        migrations.AddIndex(
            model_name='crawlrequest',
            index=models.Index(fields=['bucket', 'standing', 'started_at'], name='acquisition_bucket__912d53_idx'),
        ),
        migrations.AddConstraint(
            model_name='crawlrequest',
            constraint=models.UniqueConstraint(condition=models.Q(('stopped_at', None), ('window', None)), fields=('site', 'bucket'), name='one_stay_per_bucket'),
        ),
        migrations.AddConstraint(
            model_name='crawlrequest',
            constraint=models.UniqueConstraint(condition=models.Q(('stopped_at', None), ('window__isnull', False)), fields=('window', 'site'), name='one_stay_per_window'),
        ),
        migrations.AddIndex(
            model_name='resource',
            index=models.Index(fields=['key', 'at'], name='acquisition_key_3c2689_idx'),
        ),
        migrations.AddIndex(
            model_name='resource',
            index=models.Index(fields=['digest'], name='acquisition_digest_f9a3d2_idx'),
        ),
        migrations.AddIndex(
            model_name='resource',
            index=models.Index(condition=models.Q(('is_orphan', True)), fields=['id'], name='orphans'),
        ),
        migrations.AddConstraint(
            model_name='warcimport',
            constraint=models.UniqueConstraint(fields=('collection', 'sha256'), name='import_a_file_once'),
        ),
    ]
