from django.db import migrations


class Migration(migrations.Migration):
    """The model's name changes, and its table's does not."""

    dependencies = [("catalog", "0003_refresh_imported_records")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.AlterModelTable("copy", "catalog_copy"),
                migrations.RenameModel("Copy", "TextCopy"),
            ]
        )
    ]
