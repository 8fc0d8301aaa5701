from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('acquisition', '0006_sweeps'),
        ('collections', '0005_sign_ins'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name='capture',
            name='signed_in',
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name='capture',
            name='staff_only',
            field=models.BooleanField(default=False),
        ),
        migrations.AddIndex(
            model_name='capture',
            index=models.Index(condition=models.Q(('staff_only', True)), fields=['site'], name='staff_only_captures'),
        ),
    ]
