from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("research", "0002_datasets")]

    operations = [migrations.AddField(model_name="wording", name="menus", field=models.JSONField(default=list))]
