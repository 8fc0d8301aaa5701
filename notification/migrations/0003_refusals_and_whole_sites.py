import django.core.validators
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("notification", "0002_embargoes_apart")]

    operations = [
        migrations.RemoveField(model_name="decision", name="staff_embargo_until"),
        migrations.AddField(
            model_name="notice",
            name="refusal",
            field=models.CharField(blank=True, max_length=16),
        ),
        migrations.AddField(
            model_name="notice",
            name="refused_at",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="round",
            name="left_out_sites",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="round",
            name="pause_reason",
            field=models.CharField(blank=True, max_length=500),
        ),
        migrations.AlterField(
            model_name="notice",
            name="state",
            field=models.CharField(
                choices=[
                    ("draft", "Draft"),
                    ("queued", "Waiting to be sent"),
                    ("sending", "Being sent"),
                    ("sent", "Sent"),
                    ("filed", "In the outbox folder, not sent"),
                    ("unknown", "Fate unknown"),
                    ("bounced", "Undeliverable"),
                    ("refused", "Refused"),
                    ("cancelled", "Cancelled"),
                ],
                default="queued",
                max_length=20,
            ),
        ),
        migrations.AlterField(
            model_name="round",
            name="state",
            field=models.CharField(
                choices=[("draft", "Draft"), ("released", "Released"), ("paused", "Paused"), ("stopped", "Stopped")],
                default="draft",
                max_length=20,
            ),
        ),
        migrations.AddField(
            model_name='incoming',
            name='is_for_whole_site',
            field=models.BooleanField(default=False),
        ),
        migrations.AlterField(
            model_name='decision',
            name='basis',
            field=models.CharField(choices=[('page', "The owner's page"), ('reply', 'A reply by e-mail'), ('letter', 'A letter'), ('call', 'A call'), ('licence', 'A licence'), ('agreement', 'An agreement'), ('staff', 'Staff, on reading a message')], max_length=20),
        ),
        migrations.AlterField(
            model_name='notice',
            name='state',
            field=models.CharField(choices=[('draft', 'Draft'), ('queued', 'Waiting to be sent'), ('sending', 'Being sent'), ('sent', 'Sent'), ('filed', 'In the outbox folder, not sent'), ('unknown', 'Delivery unknown'), ('bounced', 'Undeliverable'), ('refused', 'Refused'), ('cancelled', 'Cancelled')], default='queued', max_length=20),
        ),
        migrations.AlterField(
            model_name='noticesettings',
            name='answer_days',
            field=models.PositiveSmallIntegerField(default=14, help_text='After this many days an owner counts as silent, and gets a reminder.', validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(365)], verbose_name='days to wait for an answer'),
        ),
        migrations.AlterField(
            model_name='noticesettings',
            name='refusal_stops_capture',
            field=models.BooleanField(default=False, help_text='Otherwise the site is still captured, and the answer decides only who may read it.', verbose_name='stop capturing a site whose owner refuses'),
        ),
        migrations.AlterField(
            model_name='noticesettings',
            name='reminders',
            field=models.PositiveSmallIntegerField(default=1, help_text='Up to three, each after that wait.', validators=[django.core.validators.MaxValueValidator(3)], verbose_name='reminders'),
        ),
        migrations.AlterField(
            model_name='noticesettings',
            name='use_webmaster',
            field=models.BooleanField(default=True, help_text='This is never tried on a shared platform, such as a social network.', verbose_name="try webmaster@ the site's domain when no other address is left"),
        ),
    ]
