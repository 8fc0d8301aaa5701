from typing import Any, NoReturn

from django.conf import settings
from django.contrib.auth.models import User
from django.db import models
from django.db.models.signals import post_save
from django.dispatch import receiver
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from collection.models.collections import Collection
from core.db.tracked import Tracked


class Role(Tracked):
    """A person's job in one collection. Administrators are Django's superusers, and need none."""

    class Name(models.TextChoices):
        NOMINATOR = "nominator", _("Nominator")
        CURATOR = "curator", _("Curator")
        ACQUISITION = "acquisition", _("Acquisition specialist")
        REVIEWER = "reviewer", _("QA reviewer")
        CATALOGUER = "cataloguer", _("Cataloguer")
        PARTNER = "partner", _("Partner")
        AGENT = "agent", _("Collection agent")
        RESEARCHER = "researcher", _("Researcher")

    DUTIES = {
        Name.NOMINATOR: _("proposes sites"),
        Name.CURATOR: _("does everything in the collection"),
        Name.ACQUISITION: _("approves, edits, schedules and captures sites"),
        Name.REVIEWER: _("checks captures, and captures again"),
        Name.CATALOGUER: _("edits and publishes records"),
        Name.PARTNER: _("nominates and reads through the API"),
        Name.AGENT: _("captures the buckets that are handed to it, through the API"),
        Name.RESEARCHER: _("downloads datasets of what is public, if the collection offers them"),
    }

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="roles")
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="roles")
    name = models.CharField(max_length=20, choices=Name)
    from_group = models.BooleanField(default=False, editable=False)  # so it ends when they leave the group

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "collection", "name"], name="one_of_each_role")]

    def __str__(self) -> str:
        return self.get_name_display()


class ApiToken(models.Model):
    """Lets a program act as a person. Only a hash of the secret is kept."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="api_tokens")
    name = models.CharField(
        _("What will use the token, so that you can recognise it."),
        max_length=100,
        help_text=_("What will use it, so that you know it later."),
    )
    digest = models.CharField(max_length=64, unique=True, editable=False)
    can_write = models.BooleanField(default=False)
    is_limited = models.BooleanField(default=True)  # to `collections`; apart, so that an empty list never means "all"
    collections = models.ManyToManyField(Collection, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    last_used_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.name

    @property
    def reach(self) -> str:
        if not self.is_limited:
            return str(_("All of its owner's"))
        return "; ".join(sorted(map(str, self.collections.all()))) or str(_("None"))

    @property
    def rights(self) -> str:
        return str(_("Read and write") if self.can_write else _("Read only"))


class LimitedUser(User):
    """A person as a token for some collections shows them: no administrator, and with no role anywhere else.

    Code that reads `is_superuser` or `roles` therefore obeys the limit without knowing of it.
    """

    within: frozenset[int] = frozenset()
    has_every_ability = False  # within them, as the owner is an administrator

    class Meta:
        proxy = True
        auto_created = True  # keeps it out of the migrations, where it has nothing to store

    def save(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError("Saving a LimitedUser would demote the person.")

    @classmethod
    def holding(cls, token: ApiToken) -> "LimitedUser":
        user = cls._default_manager.get(pk=token.user_id)
        user.within = frozenset(token.collections.values_list("pk", flat=True))
        user.has_every_ability = user.is_superuser
        user.is_superuser = user.is_staff = False
        return user

    @property
    def roles(self) -> models.QuerySet[Role]:  # type: ignore[override]
        return Role.objects.filter(user=self.pk, collection__in=self.within)


class Invitation(Tracked):
    """An account on offer. Only a hash of the link's secret is kept, and accepting deletes the invitation."""

    email = models.EmailField(_("e-mail address"))
    collection = models.ForeignKey(Collection, models.CASCADE, null=True, blank=True, related_name="invitations")
    roles = models.JSONField(default=list, blank=True)  # values of Role.Name
    is_administrator = models.BooleanField(default=False)
    invited_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    digest = models.CharField(max_length=64, unique=True, editable=False)
    expires_at = models.DateTimeField(editable=False)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.email

    @property
    def has_expired(self) -> bool:
        return self.expires_at <= timezone.now()

    @property
    def offer(self) -> str:
        parts = [str(_("Administrator"))] if self.is_administrator else []
        if self.collection:
            names = ", ".join(str(Role.Name(name).label) for name in self.roles)
            parts.append(_("%(roles)s in %(collection)s") % {"roles": names, "collection": self.collection})
        return "; ".join(parts)


class PasswordMail(models.Model):
    """A record that a password link was mailed to someone a short while ago."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    sent_at = models.DateTimeField(default=timezone.now)


@receiver(post_save, sender=User)
def stamp_newcomer(instance: User, created: bool, **signal: Any) -> None:
    if created:
        PersonStamp.objects.create(user_id=instance.pk)


class PersonStamp(Tracked):
    """Keeps the time for Django's own model of a user, which has no place for it."""

    SHOWS = (
        *("user__username", "user__first_name", "user__last_name", "user__email"),
        *("user__is_active", "user__is_superuser", "user__last_login"),
        *("user__second_factor__user", "user__identity__subject"),
    )

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, primary_key=True, related_name="stamp")
