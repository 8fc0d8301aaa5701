from django.db import migrations


class Migration(migrations.Migration):
    """The model's name changes, and its table's does not."""

    dependencies = [("acquisition", "0002_borrowed_payloads")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.AlterModelTable("span", "acquisition_span"),
                migrations.RenameModel("Span", "RecordSpan"),
            ]
        )
    ]
