from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('collections', '0004_automatic_engine'),
    ]

    operations = [
        migrations.AddField(
            model_name='sitepassword',
            name='failure',
            field=models.CharField(blank=True, max_length=20),
        ),
        migrations.AddField(
            model_name='sitepassword',
            name='method',
            field=models.CharField(choices=[('basic', 'Basic authentication'), ('form', 'Sign-in form'), ('cookies', 'Pasted cookies')], default='basic', max_length=10),
        ),
        migrations.AddField(
            model_name='sitepassword',
            name='sign_in_page',
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name='sitepassword',
            name='stamp',
            field=models.CharField(blank=True, max_length=32),
        ),
    ]
