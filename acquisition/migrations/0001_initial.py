import collection.profiles
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
    ]

    operations = [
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
            ],
        ),
        migrations.CreateModel(
            name='AlertRecipient',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
            ],
        ),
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
            ],
            options={
                'abstract': False,
            },
        ),
    ]
