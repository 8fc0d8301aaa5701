from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy as _

from collection.models.collections import Collection


class Role(models.Model):
    """A person's job in one collection. Administrators are Django's superusers, and need none."""

    class Name(models.TextChoices):
        NOMINATOR = "nominator", _("Nominator")
        CURATOR = "curator", _("Curator")
        ACQUISITION = "acquisition", _("Acquisition specialist")
        REVIEWER = "reviewer", _("QA reviewer")
        CATALOGUER = "cataloguer", _("Cataloguer")
        PARTNER = "partner", _("Partner")

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="roles")
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="roles")
    name = models.CharField(max_length=20, choices=Name)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "collection", "name"], name="one_of_each_role")]

    def __str__(self) -> str:
        return self.get_name_display()


class ApiToken(models.Model):
    """Lets a program act as a person. Only a hash of the secret is kept."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="api_tokens")
    name = models.CharField(_("name"), max_length=100, help_text=_("What will use it, so that you know it later."))
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.name
