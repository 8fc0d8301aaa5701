
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('collections', '0005_sign_ins'),
    ]

    operations = [
        migrations.CreateModel(
            name='ListedDetails',
            fields=[
                ('site', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='listed', serialize=False, to='collections.site')),
                ('elements', models.JSONField(default=dict)),
                ('is_private', models.BooleanField(default=False)),
                ('has_seed_type', models.BooleanField(default=False)),
            ],
        ),
    ]
