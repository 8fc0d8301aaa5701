import django.core.validators
import django.db.models.deletion
import django.utils.timezone
import notification.models.notices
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
            name='MailLink',
            fields=[
                ('name', models.CharField(max_length=10, primary_key=True, serialize=False)),
                ('trouble', models.CharField(blank=True, max_length=500)),
                ('trouble_since', models.DateTimeField(null=True)),
                ('worked_at', models.DateTimeField(null=True)),
                ('folder', models.CharField(blank=True, max_length=64)),
                ('last_uid', models.PositiveBigIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name='NoticeSettings',
            fields=[
                ('collection', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='notice_settings', serialize=False, to='collections.collection')),
                ('automatic', models.BooleanField(default=False, help_text='This includes the sites approved already. Under opt-in and legal deposit they get the permission request, and otherwise the notice.', verbose_name='write to the owner of every approved site automatically')),
                ('use_webmaster', models.BooleanField(default=True, help_text='Never on a shared platform, such as a social network.', verbose_name="try webmaster@ the site's domain when no other address is left")),
                ('answer_days', models.PositiveSmallIntegerField(default=14, help_text='After this an owner counts as silent, and is reminded.', validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(365)], verbose_name='days to wait for an answer')),
                ('reminders', models.PositiveSmallIntegerField(default=1, help_text='From none to three, that far apart.', validators=[django.core.validators.MaxValueValidator(3)], verbose_name='reminders')),
                ('last_resort', models.CharField(choices=[('wait', 'Change nothing: the site waits on the worklist for another contact'), ('notice', 'Count our attempts as notice given'), ('reading-room', 'Show the site in the reading room only, until its owner is reached'), ('close', 'Close the site to all but staff, until its owner is reached')], default='wait', max_length=20, verbose_name='when every attempt fails')),
                ('refusal_stops_capture', models.BooleanField(default=False, help_text='Otherwise capture goes on, and the answer governs access alone.', verbose_name='stop capturing a site whose owner refuses')),
            ],
        ),
        migrations.CreateModel(
            name='Blanket',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('domain', models.CharField(max_length=253, verbose_name='domain')),
                ('answer', models.CharField(choices=[('refused', 'Refused'), ('reading-room', 'Reading room only'), ('granted', 'Public access granted')], max_length=20, verbose_name='answer')),
                ('source', models.CharField(max_length=200, verbose_name='source')),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('withdrawn_at', models.DateTimeField(null=True)),
                ('collection', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='blankets', to='collections.collection')),
                ('created_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='FoundContact',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('kind', models.CharField(choices=[('email', 'E-mail'), ('post', 'Post'), ('phone', 'Phone'), ('form', 'Web form')], max_length=10)),
                ('address', models.CharField(max_length=500)),
                ('page', models.TextField()),
                ('score', models.SmallIntegerField()),
                ('state', models.CharField(choices=[('suggested', 'Suggested'), ('accepted', 'Accepted'), ('dismissed', 'Dismissed')], default='suggested', max_length=20)),
                ('site', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='found_contacts', to='collections.site')),
            ],
            options={
                'ordering': ['-score', 'pk'],
            },
        ),
        migrations.CreateModel(
            name='Letter',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('notice', 'Notice'), ('permission', 'Permission request'), ('reminder', 'Reminder'), ('unblock', 'Request to lift a robots.txt exclusion'), ('block', 'Request to add a robots.txt exclusion')], max_length=20)),
                ('subject', models.CharField(max_length=200, verbose_name='subject')),
                ('text', models.TextField(max_length=20000, verbose_name='text')),
                ('collection', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='letters', to='collections.collection')),
            ],
        ),
        migrations.CreateModel(
            name='Notice',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('kind', models.CharField(choices=[('notice', 'Notice'), ('permission', 'Permission request'), ('reminder', 'Reminder'), ('unblock', 'Request to lift a robots.txt exclusion'), ('block', 'Request to add a robots.txt exclusion')], max_length=20, verbose_name='letter')),
                ('channel', models.CharField(choices=[('email', 'E-mail'), ('post', 'Post'), ('phone', 'Phone'), ('form', 'Web form')], default='email', max_length=10)),
                ('address', models.CharField(db_index=True, max_length=500)),
                ('name', models.CharField(blank=True, max_length=200)),
                ('state', models.CharField(choices=[('draft', 'Draft'), ('queued', 'Waiting to be sent'), ('sending', 'Being sent'), ('sent', 'Sent'), ('filed', 'In the outbox folder, not sent'), ('unknown', 'Fate unknown'), ('bounced', 'Undeliverable'), ('cancelled', 'Cancelled')], default='queued', max_length=20)),
                ('token', models.CharField(default=notification.models.notices.new_token, max_length=40, unique=True)),
                ('link_is_closed', models.BooleanField(default=False)),
                ('reference', models.CharField(default=notification.models.notices.new_token, max_length=40, unique=True)),
                ('subject', models.TextField(blank=True)),
                ('text', models.TextField(blank=True)),
                ('detail', models.TextField(blank=True)),
                ('is_logged', models.BooleanField(default=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('not_before', models.DateTimeField(null=True)),
                ('deferrals', models.PositiveSmallIntegerField(default=0)),
                ('claimed_at', models.DateTimeField(db_index=True, null=True)),
                ('sent_at', models.DateTimeField(null=True)),
                ('delayed_at', models.DateTimeField(null=True)),
                ('failed_at', models.DateTimeField(null=True)),
                ('is_to_be_settled', models.BooleanField(default=False)),
                ('collection', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='notices', to='collections.collection')),
                ('logged_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='Incoming',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('digest', models.CharField(max_length=64, unique=True)),
                ('kind', models.CharField(choices=[('other', 'Reply'), ('takedown', 'Takedown request'), ('comment', "Owner's comment"), ('bounce', 'Bounce'), ('delay', 'Delay'), ('auto-reply', 'Auto-reply')], max_length=20)),
                ('state', models.CharField(choices=[('pending', 'To do'), ('done', 'Done')], db_index=True, default='pending', max_length=20)),
                ('sender', models.CharField(blank=True, max_length=500)),
                ('sender_name', models.CharField(blank=True, max_length=200)),
                ('subject', models.CharField(blank=True, max_length=500)),
                ('text', models.TextField(blank=True)),
                ('attachments', models.JSONField(default=list)),
                ('original', models.BinaryField(null=True)),
                ('has_private_links', models.BooleanField(default=False)),
                ('url', models.TextField(blank=True)),
                ('network', models.CharField(blank=True, max_length=64)),
                ('received_at', models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ('outcome', models.CharField(blank=True, max_length=500)),
                ('closed_at', models.DateTimeField(null=True)),
                ('closed_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('collection', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='incoming', to='collections.collection')),
                ('sites', models.ManyToManyField(related_name='incoming', to='collections.site')),
                ('notice', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='incoming', to='notification.notice')),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='Decision',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('answer', models.CharField(choices=[('refused', 'Refused'), ('reading-room', 'Reading room only'), ('granted', 'Public access granted')], max_length=20)),
                ('basis', models.CharField(choices=[('page', "The owner's page"), ('reply', 'A reply by e-mail'), ('letter', 'A letter'), ('call', 'A call'), ('licence', 'A licence'), ('agreement', 'An agreement')], max_length=20)),
                ('embargo_until', models.DateField(null=True)),
                ('staff_embargo_until', models.DateField(null=True)),
                ('comment', models.TextField(blank=True)),
                ('answered_on', models.DateField()),
                ('recorded_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('recorded_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('site', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='decisions', to='collections.site')),
                ('notice', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='decisions', to='notification.notice')),
            ],
            options={
                'ordering': ['pk'],
            },
        ),
        migrations.CreateModel(
            name='Attempt',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('number', models.PositiveSmallIntegerField(default=1)),
                ('paths', models.JSONField(default=list)),
                ('site', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='notice_attempts', to='collections.site')),
                ('notice', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='attempts', to='notification.notice')),
            ],
            options={
                'ordering': ['pk'],
            },
        ),
        migrations.CreateModel(
            name='Progress',
            fields=[
                ('site', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='notice_progress', serialize=False, to='collections.site')),
                ('noticed_on', models.DateField(null=True)),
                ('exhausted_at', models.DateTimeField(null=True)),
                ('last_resort', models.CharField(blank=True, choices=[('wait', 'Change nothing: the site waits on the worklist for another contact'), ('notice', 'Count our attempts as notice given'), ('reading-room', 'Show the site in the reading room only, until its owner is reached'), ('close', 'Close the site to all but staff, until its owner is reached')], max_length=20)),
                ('blanket_source', models.CharField(blank=True, max_length=500)),
                ('unguessable_url', models.TextField(blank=True)),
                ('searched_at', models.DateTimeField(null=True)),
                ('blanket', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='holdings', to='notification.blanket')),
            ],
        ),
        migrations.CreateModel(
            name='Round',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('name', models.CharField(max_length=200, verbose_name='name')),
                ('kind', models.CharField(choices=[('notice', 'Notice'), ('permission', 'Permission request'), ('reminder', 'Reminder'), ('unblock', 'Request to lift a robots.txt exclusion'), ('block', 'Request to add a robots.txt exclusion')], max_length=20, verbose_name='letter')),
                ('state', models.CharField(choices=[('draft', 'Draft'), ('released', 'Released'), ('stopped', 'Stopped')], default='draft', max_length=20)),
                ('subject', models.CharField(blank=True, max_length=200)),
                ('text', models.TextField(blank=True)),
                ('left_out', models.JSONField(default=dict)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('released_at', models.DateTimeField(null=True)),
                ('collection', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='rounds', to='collections.collection')),
                ('created_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('released_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.AddField(
            model_name='notice',
            name='round',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='notices', to='notification.round'),
        ),
        migrations.AddConstraint(
            model_name='blanket',
            constraint=models.UniqueConstraint(condition=models.Q(('withdrawn_at', None)), fields=('collection', 'domain'), name='one_blanket_per_domain'),
        ),
        migrations.AddConstraint(
            model_name='foundcontact',
            constraint=models.UniqueConstraint(fields=('site', 'kind', 'address'), name='each_contact_found_once'),
        ),
        migrations.AddConstraint(
            model_name='letter',
            constraint=models.UniqueConstraint(fields=('collection', 'kind'), name='one_letter_of_each_kind'),
        ),
        migrations.AddConstraint(
            model_name='attempt',
            constraint=models.UniqueConstraint(fields=('notice', 'site'), name='a_site_once_in_a_notice'),
        ),
        migrations.AddIndex(
            model_name='notice',
            index=models.Index(fields=['state', 'id'], name='notificatio_state_b5aa13_idx'),
        ),
        migrations.AddIndex(
            model_name='notice',
            index=models.Index(condition=models.Q(('is_to_be_settled', True)), fields=['id'], name='unsettled_notices'),
        ),
    ]
