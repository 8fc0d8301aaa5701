from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from access.models import Answer
from collection.models import Collection, Site
from core.db.tracked import Tracked
from notification.models.notices import Notice


class Basis(models.TextChoices):
    """How an answer came to us."""

    PAGE = "page", _("The owner's page")
    REPLY = "reply", _("A reply by e-mail")
    LETTER = "letter", _("A letter")
    CALL = "call", _("A call")
    LICENCE = "licence", _("A licence")
    AGREEMENT = "agreement", _("An agreement")
    STAFF = "staff", _("Staff, on reading a message")


class Decision(Tracked):
    """An answer as it was given. Access reads the current one from the site's Permission; these are the history."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="decisions")
    answer = models.CharField(max_length=20, choices=Answer)
    basis = models.CharField(max_length=20, choices=Basis)
    notice = models.ForeignKey(Notice, models.SET_NULL, null=True, related_name="decisions")
    embargo_until = models.DateField(null=True)  # the owner's, as it stood after this answer
    comment = models.TextField(blank=True)
    answered_on = models.DateField()
    recorded_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    recorded_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.get_answer_display()


class Blanket(Tracked):
    """An answer for every site on a domain, present and future, that has none of its own."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="blankets")
    domain = models.CharField(_("domain"), max_length=253)
    answer = models.CharField(_("answer"), max_length=20, choices=Answer)
    source = models.CharField(_("source"), max_length=200)
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    withdrawn_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["collection", "domain"], condition=models.Q(withdrawn_at=None), name="one_blanket_per_domain"
            )
        ]

    def __str__(self) -> str:
        return gettext("Blanket permission for %(domain)s: %(source)s") % {"domain": self.domain, "source": self.source}
