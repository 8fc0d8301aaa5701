from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from collection.models.collections import Collection
from collection.models.people import Role
from core.db.tracked import Tracked

MAX_NAME_LENGTH = 255  # OpenID Connect's limit for a subject


class Identity(models.Model):
    """Who a person is at the OpenID provider. An e-mail address can pass to someone else, and a subject cannot."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, related_name="identity")
    issuer = models.TextField()
    subject = models.CharField(max_length=MAX_NAME_LENGTH)
    groups = models.JSONField(default=list)
    confirmed_at = models.DateTimeField(default=timezone.now)  # when the provider last named the groups
    is_administrator_by_group = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["issuer", "subject"], name="one_account_for_each_identity")]


class GroupRole(Tracked):
    """What the members of one of the provider's groups get: a role in a collection, or else the whole archive."""

    ADMINISTRATOR = "administrator"
    CHOICES = [*Role.Name.choices, (ADMINISTRATOR, _("Administrator"))]

    group = models.CharField(_("group"), max_length=MAX_NAME_LENGTH)
    role = models.CharField(_("role"), max_length=20, choices=CHOICES)
    collection = models.ForeignKey(Collection, models.CASCADE, null=True, blank=True, related_name="group_roles")

    def __str__(self) -> str:
        return self.group


class SecondFactor(models.Model):
    """A person's authenticator app, and their recovery codes."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, related_name="second_factor")
    sealed_secret = models.TextField()
    last_step = models.BigIntegerField()  # of the last code that was accepted, so that none works twice
    recovery_digests = models.JSONField(default=list)
    failures = models.PositiveIntegerField(default=0)  # in a row
    locked_until = models.DateTimeField(null=True)


class SignInPolicy(models.Model):
    """The archive's one row, if an administrator has ever changed it."""

    requires_second_factor = models.BooleanField(default=False)
