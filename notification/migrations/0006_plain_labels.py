import django.core.validators
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('notification', '0005_whole_sites'),
    ]

    operations = [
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
