import acquisition.models.resources
import collection.profiles
import django.core.validators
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
            name='Capture',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('state', models.CharField(choices=[('waiting', 'Waiting'), ('running', 'Running'), ('paused', 'Paused'), ('indexing', 'Indexing'), ('finished', 'Finished'), ('failed', 'Failed'), ('stopped', 'Stopped'), ('deleted', 'Deleted')], db_index=True, default='waiting', max_length=20)),
                ('crawl_settings', models.JSONField()),
                ('added_rules', models.JSONField(default=list)),
                ('host', models.CharField(blank=True, max_length=300)),
                ('priority', models.PositiveSmallIntegerField(default=50)),
                ('not_before', models.DateTimeField(null=True)),
                ('halt', models.CharField(blank=True, choices=[('pause', 'Pause'), ('disk', 'Disk'), ('stop', 'Stop')], max_length=10)),
                ('is_test', models.BooleanField(default=False)),
                ('is_kept', models.BooleanField(default=False)),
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
                ('site', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='captures', to='collections.site')),
            ],
        ),
        migrations.CreateModel(
            name='Pulse',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('at', models.DateTimeField()),
            ],
        ),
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
            name='Crawl',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('number', models.PositiveIntegerField()),
                ('due_at', models.DateTimeField(null=True)),
                ('missed_turns', models.PositiveIntegerField(default=0)),
                ('started_at', models.DateTimeField(db_index=True)),
                ('hold', models.CharField(blank=True, choices=[('closed', 'The collection is closed.'), ('not-started', "Crawls wait for the collection's start date."), ('ended', "The collection's end date has passed."), ('budget', "The collection's storage budget is used up."), ('inactive', 'The site is inactive.'), ('no-seeds', 'The site has no current seed.'), ('forbidden', 'Capturing the site is not allowed.'), ('profile', 'The profile cannot be used.'), ('still-running', 'Its last capture in this bucket was still under way.'), ('failed', 'The capture failed.'), ('stopped', 'The capture was stopped.'), ('not-fetched', 'The agent had not yet fetched an earlier crawl of it.'), ('not-delivered', 'The agent did not deliver it.')], max_length=20)),
                ('is_listed', models.BooleanField(db_index=True, default=False)),
                ('deliver_by', models.DateTimeField(null=True)),
                ('fetched_at', models.DateTimeField(null=True)),
                ('agent_finished_at', models.DateTimeField(null=True)),
                ('agent', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('bucket', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.RESTRICT, related_name='crawls', to='collections.bucket')),
                ('started_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='CrawlRequest',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('profile', collection.profiles.ProfileField(blank=True, editable=False, null=True)),
                ('origin', models.CharField(choices=[('approval', 'First capture'), ('frequency', "The site's frequency"), ('staff', 'Added by staff'), ('window', 'Event window')], default='staff', max_length=10)),
                ('standing', models.CharField(choices=[('active', 'Active'), ('held', 'Held'), ('leaving', 'Leaving'), ('suspended', 'Suspended'), ('done', 'Done')], default='active', max_length=10)),
                ('started_at', models.DateTimeField()),
                ('stopped_at', models.DateTimeField(null=True)),
                ('stop_reason', models.CharField(blank=True, max_length=500)),
                ('bucket', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.RESTRICT, related_name='requests', to='collections.bucket')),
                ('site', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='crawl_requests', to='collections.site')),
                ('started_by', models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('stopped_by', models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='CrawlEntry',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('url', models.TextField()),
                ('state', models.CharField(choices=[('pending', 'Under way'), ('captured', 'Captured'), ('failed', 'Failed'), ('skipped', 'Skipped')], db_index=True, default='pending', max_length=10)),
                ('reason', models.CharField(blank=True, choices=[('closed', 'The collection is closed.'), ('not-started', "Crawls wait for the collection's start date."), ('ended', "The collection's end date has passed."), ('budget', "The collection's storage budget is used up."), ('inactive', 'The site is inactive.'), ('no-seeds', 'The site has no current seed.'), ('forbidden', 'Capturing the site is not allowed.'), ('profile', 'The profile cannot be used.'), ('still-running', 'Its last capture in this bucket was still under way.'), ('failed', 'The capture failed.'), ('stopped', 'The capture was stopped.'), ('not-fetched', 'The agent had not yet fetched an earlier crawl of it.'), ('not-delivered', 'The agent did not deliver it.')], max_length=20)),
                ('detail', models.TextField(blank=True)),
                ('tries', models.PositiveSmallIntegerField(default=0)),
                ('retry_at', models.DateTimeField(db_index=True, null=True)),
                ('asked_of_agent', models.BooleanField(default=False)),
                ('awaits_agent', models.BooleanField(default=False)),
                ('capture', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='crawl_entries', to='acquisition.capture')),
                ('crawl', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='entries', to='acquisition.crawl')),
                ('request', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='entries', to='acquisition.crawlrequest')),
            ],
        ),
        migrations.CreateModel(
            name='EventWindow',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('name', models.CharField(max_length=200, verbose_name='name')),
                ('profile', collection.profiles.ProfileField(blank=True, editable=False, null=True)),
                ('starts_at', models.DateTimeField(verbose_name='from')),
                ('ends_at', models.DateTimeField(verbose_name='until')),
                ('state', models.CharField(choices=[('planned', 'Planned'), ('open', 'Open'), ('over', 'Over')], default='planned', editable=False, max_length=10)),
                ('bucket', models.ForeignKey(on_delete=django.db.models.deletion.RESTRICT, related_name='+', to='collections.bucket')),
                ('collection', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='event_windows', to='collections.collection')),
                ('planned_by', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('sites', models.ManyToManyField(blank=True, related_name='event_windows', to='collections.site')),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.AddField(
            model_name='crawlrequest',
            name='window',
            field=models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.RESTRICT, related_name='requests', to='acquisition.eventwindow'),
        ),
        migrations.CreateModel(
            name='Handover',
            fields=[
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('bucket', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='handover', serialize=False, to='collections.bucket')),
                ('hours_allowed', models.PositiveSmallIntegerField(default=48, help_text='From the start of a crawl until its files must be here. After that, staff get an alert.', validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(2160)], verbose_name='hours allowed')),
                ('handed_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('agent', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('handed_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='Patch',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('wanted', models.JSONField()),
                ('crawl_settings', models.JSONField()),
                ('state', models.CharField(choices=[('waiting', 'Waiting'), ('running', 'Running'), ('indexing', 'Indexing'), ('finished', 'Finished'), ('failed', 'Failed')], db_index=True, default='waiting', max_length=20)),
                ('requested_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('finished_at', models.DateTimeField(null=True)),
                ('lease_until', models.DateTimeField(null=True)),
                ('attempt', models.PositiveIntegerField(default=0)),
                ('message', models.TextField(blank=True)),
                ('capture', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='patches', to='acquisition.capture')),
                ('requested_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'ordering': ['pk'],
            },
        ),
        migrations.CreateModel(
            name='WarcFile',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=500, unique=True)),
                ('size', models.PositiveBigIntegerField()),
                ('md5', models.CharField(max_length=32)),
                ('sha1', models.CharField(max_length=40)),
                ('sha256', models.CharField(max_length=64)),
                ('awaits_erasure', models.BooleanField(db_index=True, default=False)),
                ('capture', models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='files', to='acquisition.capture')),
            ],
        ),
        migrations.CreateModel(
            name='Span',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('offset', models.PositiveBigIntegerField()),
                ('capture', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='acquisition.capture')),
                ('file', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='spans', to='acquisition.warcfile')),
            ],
        ),
        migrations.CreateModel(
            name='Resource',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('url', models.TextField()),
                ('key', acquisition.models.resources.BytewiseText()),
                ('method', models.CharField(default='GET', max_length=10)),
                ('request_digest', models.CharField(blank=True, max_length=40)),
                ('at', models.DateTimeField()),
                ('status', models.PositiveSmallIntegerField()),
                ('mime', models.CharField(blank=True, max_length=100)),
                ('redirect', models.TextField(blank=True)),
                ('digest', models.CharField(max_length=100)),
                ('size', models.PositiveBigIntegerField()),
                ('offset', models.PositiveBigIntegerField()),
                ('length', models.PositiveBigIntegerField()),
                ('is_orphan', models.BooleanField(default=False)),
                ('capture', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='resources', to='acquisition.capture')),
                ('original', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='revisits', to='acquisition.resource')),
                ('file', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='resources', to='acquisition.warcfile')),
            ],
        ),
        migrations.CreateModel(
            name='WarcImport',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('name', models.CharField(max_length=150)),
                ('stored_as', models.CharField(max_length=500)),
                ('size', models.PositiveBigIntegerField()),
                ('md5', models.CharField(max_length=32)),
                ('sha1', models.CharField(max_length=40)),
                ('sha256', models.CharField(max_length=64)),
                ('uploaded_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('state', models.CharField(choices=[('waiting', 'Waiting'), ('running', 'Running'), ('finished', 'Finished'), ('failed', 'Refused')], default='waiting', max_length=20)),
                ('attempt', models.PositiveIntegerField(default=0)),
                ('lease_until', models.DateTimeField(null=True)),
                ('record_count', models.PositiveIntegerField(default=0)),
                ('unmatched_count', models.PositiveIntegerField(default=0)),
                ('new_site_count', models.PositiveIntegerField(default=0)),
                ('problems', models.JSONField(default=list)),
                ('captures', models.ManyToManyField(related_name='imports', to='acquisition.capture')),
                ('collection', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='warc_imports', to='collections.collection')),
                ('crawl', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='deliveries', to='acquisition.crawl')),
                ('uploaded_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.AddField(
            model_name='warcfile',
            name='source',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='files', to='acquisition.warcimport'),
        ),
        migrations.CreateModel(
            name='Alert',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('kind', models.CharField(choices=[('workers', 'Workers have stopped'), ('scheduler', 'The scheduler has stopped'), ('disk', 'The disk is nearly full'), ('late', 'A bucket is late'), ('agent', 'An agent has not delivered'), ('site', 'A high-priority site failed'), ('end-date', "The collection's end date"), ('budget', "The collection's storage budget")], max_length=20)),
                ('key', models.CharField(max_length=100)),
                ('text', models.TextField()),
                ('raised_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('cleared_at', models.DateTimeField(null=True)),
                ('mail_at', models.DateTimeField(db_index=True, default=django.utils.timezone.now, null=True)),
                ('mailer', models.CharField(blank=True, max_length=32)),
                ('told', models.JSONField(default=list)),
                ('collection', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='collections.collection')),
                ('site', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='collections.site')),
            ],
            options={
                'constraints': [models.UniqueConstraint(condition=models.Q(('cleared_at', None)), fields=('kind', 'key'), name='one_open_alert')],
            },
        ),
        migrations.CreateModel(
            name='AlertRecipient',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('collection', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='alert_recipients', to='collections.collection')),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('collection', 'user'), name='named_once')],
            },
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
                ('deleted_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.AddIndex(
            model_name='capture',
            index=models.Index(condition=models.Q(('finished_at__isnull', False)), fields=['state', 'finished_at', 'requested_at', 'is_test', 'site', 'url_count'], name='ended_captures'),
        ),
        migrations.AddIndex(
            model_name='capture',
            index=models.Index(fields=['site', 'state', 'is_test', 'id', 'url_count'], name='acquisition_site_id_0ea4b2_idx'),
        ),
        migrations.AddIndex(
            model_name='capture',
            index=models.Index(condition=models.Q(('withheld', True)), fields=['site'], name='withheld_captures'),
        ),
        migrations.AddIndex(
            model_name='capture',
            index=models.Index(condition=models.Q(('halt', 'pause')), fields=['id'], name='paused_captures'),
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
        migrations.AddIndex(
            model_name='crawlentry',
            index=models.Index(condition=models.Q(('awaits_agent', True)), fields=['crawl'], name='awaited_entries'),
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
            index=models.Index(fields=['file', 'at'], name='acquisition_file_id_221d5e_idx'),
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
        migrations.AddIndex(
            model_name='warcfile',
            index=models.Index(fields=['capture', 'size'], name='acquisition_capture_9852b5_idx'),
        ),
    ]
