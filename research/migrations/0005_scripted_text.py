from django.db import migrations, models

BASES = [("plain", "Plain"), ("partial", "Partial"), ("rendered", "Rendered"), ("shell", "Shell")]


class Migration(migrations.Migration):
    dependencies = [("research", "0004_read_again")]

    operations = [
        migrations.AddField("wording", "basis", models.CharField(choices=BASES, default="plain", max_length=8)),
        migrations.AddField("wording", "scripted", models.JSONField(default=list)),
        migrations.AddField("wording", "scripted_words", models.TextField(default="")),
        migrations.AddField("change", "is_of_scripts", models.BooleanField(default=False)),
    ]
