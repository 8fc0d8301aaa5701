from django.db import models


class AppendOnly(models.Model):
    """A row that the database refuses to change or delete: see core.db.triggers. So it can have no foreign key."""

    class Meta:
        abstract = True
