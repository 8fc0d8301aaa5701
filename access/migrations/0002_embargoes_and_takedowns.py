from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("access", "0001_initial")]

    operations = [
        migrations.AddField(
            model_name="entrypage",
            name="is_erased",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="entrypage",
            name="stand_in_url",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="permission",
            name="owner_embargo_until",
            field=models.DateField(blank=True, null=True, verbose_name="the owner's embargo until"),
        ),
        migrations.AddField(
            model_name="permission",
            name="reply_is_waiting",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="span",
            name="embargo_days",
            field=models.PositiveIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="span",
            name="embargo_until",
            field=models.DateField(null=True),
        ),
        migrations.AlterField(
            model_name="span",
            name="kind",
            field=models.CharField(
                choices=[
                    ("takedown", "Takedown"),
                    ("answer", "Answer"),
                    ("override", "Override"),
                    ("embargo", "Embargo"),
                ],
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name='takedown',
            name='extent',
            field=models.CharField(choices=[('url', 'This address only'), ('prefix', 'This address and everything below it'), ('site', 'The whole site that has this address'), ('domain', 'The whole host, and its subdomains')], default='url', max_length=10, verbose_name='covers'),
        ),
    ]
