import django.core.validators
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
        migrations.CreateModel(
            name='Policy',
            fields=[
                ('collection', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='qa_policy', serialize=False, to='collections.collection')),
                ('rate', models.FloatField(default=10, help_text='The share of captures that a person looks at, besides those that are queued for a reason.', validators=[django.core.validators.MinValueValidator(0), django.core.validators.MaxValueValidator(100)], verbose_name='Verification rate (%)')),
                ('deadline_hours', models.PositiveIntegerField(default=72, help_text='From the end of a capture to its review.', validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(8784)], verbose_name='Deadline (hours)')),
                ('owed', models.FloatField(default=0, editable=False)),
                ('few_files', models.PositiveIntegerField(default=10, help_text='A capture with fewer files than this is pointed out.', validators=[django.core.validators.MinValueValidator(0), django.core.validators.MaxValueValidator(100000)], verbose_name='Few files')),
                ('unreached_percent', models.PositiveIntegerField(default=25, help_text='Serious when a limit left this share of the known URLs unfetched.', validators=[django.core.validators.MinValueValidator(0), django.core.validators.MaxValueValidator(100)], verbose_name='Limit reached (%)')),
                ('completeness_percent', models.PositiveIntegerField(default=90, help_text='Missing requisites are pointed out below this share obtained.', validators=[django.core.validators.MinValueValidator(0), django.core.validators.MaxValueValidator(100)], verbose_name='Completeness (%)')),
                ('damage_percent', models.PositiveIntegerField(default=25, help_text='Missing requisites are serious from this damage score.', validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(100)], verbose_name='Damage (%)')),
                ('error_percent', models.PositiveIntegerField(default=20, help_text='Pointed out from this share of failed requests, and serious from twice it.', validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(100)], verbose_name='Errors (%)')),
                ('off_site_percent', models.PositiveIntegerField(default=50, help_text="The share from other sites that the site's pages do not need.", validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(100)], verbose_name='Off-site content (%)')),
                ('size_factor', models.PositiveIntegerField(default=3, help_text="How many times larger or smaller than the site's usual capture.", validators=[django.core.validators.MinValueValidator(2), django.core.validators.MaxValueValidator(1000)], verbose_name='Size jump (times)')),
                ('drift_percent', models.PositiveIntegerField(default=20, help_text='The site has become another if it keeps fewer of its words than this.', validators=[django.core.validators.MinValueValidator(0), django.core.validators.MaxValueValidator(100)], verbose_name='Content drift (%)')),
                ('dormant_days', models.PositiveIntegerField(default=365, help_text='How long a site must have stayed the same.', validators=[django.core.validators.MinValueValidator(0), django.core.validators.MaxValueValidator(36500)], verbose_name='Dormant after (days)')),
                ('dormant_captures', models.PositiveIntegerField(default=3, help_text='And in how many captures running.', validators=[django.core.validators.MinValueValidator(2), django.core.validators.MaxValueValidator(100000)], verbose_name='Dormant after (captures)')),
            ],
        ),
        migrations.CreateModel(
            name='Case',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('capture_count', models.PositiveIntegerField(default=1)),
                ('reason', models.CharField(max_length=10)),
                ('score', models.PositiveIntegerField(default=0)),
                ('due_at', models.DateTimeField()),
                ('held_until', models.DateTimeField(null=True)),
                ('capture', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='acquisition.capture')),
                ('holder', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('site', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='qa_case', to='collections.site')),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='Gap',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('url', models.TextField()),
                ('referrer', models.TextField()),
                ('kind', models.CharField(choices=[('stylesheet', 'Stylesheet'), ('large-image', 'Large image'), ('media', 'Sound or video'), ('image', 'Image'), ('script', 'Script'), ('frame', 'Frame'), ('font', 'Font'), ('other', 'Other'), ('icon', 'Icon'), ('tracker', 'Tracker')], max_length=12)),
                ('page_count', models.PositiveIntegerField()),
                ('status', models.IntegerField()),
                ('rule', models.TextField(blank=True)),
                ('capture', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='qa_gaps', to='acquisition.capture')),
            ],
        ),
        migrations.CreateModel(
            name='Page',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('url', models.TextField()),
                ('is_sampled', models.BooleanField(default=False)),
                ('needed', models.PositiveIntegerField()),
                ('obtained', models.PositiveIntegerField()),
                ('completeness', models.FloatField()),
                ('damage', models.FloatField()),
                ('missing', models.TextField(blank=True)),
                ('capture', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='qa_pages', to='acquisition.capture')),
            ],
        ),
        migrations.CreateModel(
            name='Referral',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('request', models.TextField(max_length=4000)),
                ('sent_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('answer', models.TextField(blank=True, max_length=4000)),
                ('closed_at', models.DateTimeField(null=True)),
                ('capture', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='referrals', to='acquisition.capture')),
                ('closed_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('sent_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'ordering': ['pk'],
            },
        ),
        migrations.CreateModel(
            name='Review',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('at', models.DateTimeField(default=django.utils.timezone.now)),
                ('verdict', models.CharField(choices=[('accept', 'Accept'), ('accept-with-issues', 'Accept with issues'), ('recapture', 'Recapture'), ('withhold', 'Withhold')], max_length=20, verbose_name='verdict')),
                ('settings_verified', models.BooleanField(default=False, verbose_name='Settings and metadata are right')),
                ('stylesheet_verified', models.BooleanField(default=False, verbose_name='The stylesheet is there')),
                ('content_verified', models.BooleanField(default=False, verbose_name='Highly significant content is there')),
                ('pages_seen', models.PositiveIntegerField(default=0)),
                ('issues', models.TextField(blank=True, max_length=4000, verbose_name='outstanding issues')),
                ('actions', models.TextField(blank=True, max_length=4000, verbose_name='actions taken')),
                ('capture', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='reviews', to='acquisition.capture')),
                ('reviewer', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'ordering': ['-pk'],
            },
        ),
        migrations.CreateModel(
            name='Round',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('number', models.PositiveIntegerField()),
                ('since', models.DateTimeField(null=True)),
                ('started_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('collection', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='qa_rounds', to='collections.collection')),
                ('started_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='Check',
            fields=[
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('capture', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='qa_check', serialize=False, to='acquisition.capture')),
                ('at', models.DateTimeField()),
                ('arrived_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('is_due', models.BooleanField(default=True)),
                ('worker', models.CharField(blank=True, max_length=40)),
                ('lease_until', models.DateTimeField(null=True)),
                ('tries', models.PositiveSmallIntegerField(default=0)),
                ('checked_at', models.DateTimeField(null=True)),
                ('file_count', models.PositiveIntegerField(default=0)),
                ('byte_count', models.PositiveBigIntegerField(default=0)),
                ('page_count', models.PositiveIntegerField(default=0)),
                ('completeness', models.FloatField(null=True)),
                ('damage', models.FloatField(null=True)),
                ('codes', models.CharField(blank=True, max_length=400)),
                ('severity', models.PositiveSmallIntegerField(default=0)),
                ('score', models.PositiveIntegerField(default=0)),
                ('reach', models.CharField(blank=True, max_length=40)),
                ('is_sound', models.BooleanField(default=False)),
                ('title', models.CharField(blank=True, max_length=200)),
                ('words', models.TextField(blank=True)),
                ('fingerprint', models.CharField(blank=True, max_length=40)),
                ('same_since', models.DateTimeField(null=True)),
                ('same_count', models.PositiveIntegerField(default=1)),
                ('draw', models.FloatField(null=True)),
                ('chance', models.FloatField(null=True)),
                ('reason', models.CharField(blank=True, choices=[('finding', 'Serious finding'), ('report', "Reader's report"), ('priority', 'High priority'), ('sample', 'Random sample'), ('chosen', 'Chosen by staff')], max_length=10)),
                ('queued_at', models.DateTimeField(null=True)),
                ('verified_at', models.DateTimeField(null=True)),
                ('on_time', models.BooleanField(default=False)),
                ('case', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='checks', to='qa.case')),
                ('site', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='qa_checks', to='collections.site')),
                ('review', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='checks', to='qa.review')),
                ('round', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='checks', to='qa.round')),
            ],
        ),
        migrations.CreateModel(
            name='VisualCheck',
            fields=[
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('due_at', models.DateTimeField(default=django.utils.timezone.now, null=True)),
                ('tries', models.PositiveSmallIntegerField(default=0)),
                ('is_wanted', models.BooleanField(default=False)),
                ('done_at', models.DateTimeField(null=True)),
                ('capture', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='visual_check', serialize=False, to='acquisition.capture')),
            ],
            options={
                'indexes': [models.Index(condition=models.Q(('due_at__isnull', False)), fields=['capture'], name='visual_checks_due')],
            },
        ),
        migrations.CreateModel(
            name='ReplayedPage',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('url', models.TextField()),
                ('was_shown', models.BooleanField(default=True)),
                ('failed_requests', models.JSONField(default=list)),
                ('picture_match', models.FloatField(null=True)),
                ('text_match', models.FloatField(null=True)),
                ('picture', models.BinaryField(null=True)),
                ('difference', models.BinaryField(null=True)),
                ('visual_check', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='pages', to='qa.visualcheck')),
            ],
            options={
                'ordering': ['pk'],
            },
        ),
        migrations.CreateModel(
            name='Acceptance',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('code', models.CharField(choices=[('failed', 'Failed'), ('few-files', 'Few files'), ('limit-reached', 'Limit reached'), ('seed-redirected', 'Seed redirected'), ('robots-blocked', 'Blocked by robots.txt'), ('missing-css', 'Stylesheet missing'), ('missing-requisites', 'Requisites missing'), ('many-errors', 'Many errors'), ('soft-404', 'Error page in disguise'), ('blocked', 'Challenge or sign-in page'), ('parked', 'Parked domain'), ('needs-browser', 'Needs a browser'), ('trap', 'Crawler trap'), ('off-site-bloat', 'Much from other sites'), ('size-jump', 'Jump in size'), ('content-drift', 'Has become another site'), ('dormant', 'Dormant'), ('replay-differs', 'Replay looks different')], max_length=20)),
                ('severity', models.PositiveSmallIntegerField(choices=[(1, 'Notice'), (2, 'Warning'), (3, 'Serious')])),
                ('accepted_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('accepted_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('site', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='qa_acceptances', to='collections.site')),
            ],
            options={
                'ordering': ['pk'],
                'constraints': [models.UniqueConstraint(fields=('site', 'code'), name='one_acceptance_per_code')],
            },
        ),
        migrations.CreateModel(
            name='Finding',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('code', models.CharField(choices=[('failed', 'Failed'), ('few-files', 'Few files'), ('limit-reached', 'Limit reached'), ('seed-redirected', 'Seed redirected'), ('robots-blocked', 'Blocked by robots.txt'), ('missing-css', 'Stylesheet missing'), ('missing-requisites', 'Requisites missing'), ('many-errors', 'Many errors'), ('soft-404', 'Error page in disguise'), ('blocked', 'Challenge or sign-in page'), ('parked', 'Parked domain'), ('needs-browser', 'Needs a browser'), ('trap', 'Crawler trap'), ('off-site-bloat', 'Much from other sites'), ('size-jump', 'Jump in size'), ('content-drift', 'Has become another site'), ('dormant', 'Dormant'), ('replay-differs', 'Replay looks different')], db_index=True, max_length=20)),
                ('severity', models.PositiveSmallIntegerField(choices=[(1, 'Notice'), (2, 'Warning'), (3, 'Serious')])),
                ('summary', models.TextField()),
                ('evidence', models.JSONField(default=list)),
                ('remedy', models.CharField(max_length=30)),
                ('subject', models.TextField(blank=True)),
                ('accepted', models.BooleanField(default=False)),
                ('is_late', models.BooleanField(default=False)),
                ('capture', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='findings', to='acquisition.capture')),
            ],
            options={
                'ordering': ['-severity', 'pk'],
                'constraints': [models.UniqueConstraint(fields=('capture', 'code'), name='one_finding_per_code')],
            },
        ),
        migrations.AddConstraint(
            model_name='round',
            constraint=models.UniqueConstraint(fields=('collection', 'number'), name='one_round_per_number'),
        ),
        migrations.AddIndex(
            model_name='check',
            index=models.Index(fields=['site', 'at'], name='qa_check_site_id_bfbec1_idx'),
        ),
        migrations.AddIndex(
            model_name='check',
            index=models.Index(fields=['arrived_at', 'site', 'capture', 'checked_at', 'verified_at', 'on_time', 'page_count', 'severity'], name='qa_check_arrived_9533c3_idx'),
        ),
        migrations.AddIndex(
            model_name='check',
            index=models.Index(condition=models.Q(('is_due', True)), fields=['capture'], name='checks_due'),
        ),
        migrations.AddIndex(
            model_name='check',
            index=models.Index(condition=models.Q(('queued_at__isnull', False)), fields=['site'], name='checks_queued'),
        ),
    ]
