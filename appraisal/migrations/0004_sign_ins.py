import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('appraisal', '0003_automatic_engine'),
        ('collections', '0005_sign_ins'),
    ]

    operations = [
        migrations.CreateModel(
            name='SignInTrial',
            fields=[
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('due_at', models.DateTimeField(db_index=True, editable=False, null=True)),
                ('lease_until', models.DateTimeField(editable=False, null=True)),
                ('attempt', models.PositiveIntegerField(default=0, editable=False)),
                ('tries', models.PositiveSmallIntegerField(default=0, editable=False)),
                ('site', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='sign_in_trial', serialize=False, to='collections.site')),
                ('tried_at', models.DateTimeField(null=True)),
                ('result', models.CharField(blank=True, max_length=20)),
                ('message', models.TextField(blank=True)),
                ('picture', models.BinaryField(null=True)),
                ('password', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='collections.sitepassword')),
            ],
            options={
                'abstract': False,
            },
        ),
    ]
