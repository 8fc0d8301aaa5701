from django.db import models
from django.utils.translation import gettext_lazy as _

from collection.models import Contact, Site
from core.db.tracked import Tracked
from core.languages.catalogues import MAX_CODE
from notification.models.answers import Blanket
from notification.models.setup import NoticeSettings


class Progress(models.Model):
    """What notification has done to a site's Permission, so that it takes back only what it put there."""

    site = models.OneToOneField(Site, models.CASCADE, primary_key=True, related_name="notice_progress")
    noticed_on = models.DateField(null=True)
    exhausted_at = models.DateTimeField(null=True)  # when the last attempt failed, or staff gave up
    last_resort = models.CharField(max_length=20, choices=NoticeSettings.LastResort, blank=True)  # now in force
    blanket = models.ForeignKey(Blanket, models.SET_NULL, null=True, related_name="holdings")
    blanket_source = models.CharField(max_length=500, blank=True)  # as it was written into the Permission
    unguessable_url = models.TextField(blank=True)  # the site's address, if webmaster@ is of no use for it
    searched_at = models.DateTimeField(null=True)  # when its captured pages were last searched for contacts
    language = models.CharField(max_length=MAX_CODE, blank=True)  # of letters, if staff have set it


class FoundContact(Tracked):
    """A way to reach an owner, seen in the site's own captured pages. A person decides whether to use it."""

    class State(models.TextChoices):
        SUGGESTED = "suggested", _("Suggested")
        ACCEPTED = "accepted", _("Accepted")
        DISMISSED = "dismissed", _("Dismissed")

    site = models.ForeignKey(Site, models.CASCADE, related_name="found_contacts")
    kind = models.CharField(max_length=10, choices=Contact.Kind)
    address = models.CharField(max_length=500)
    page = models.TextField()  # the URL at which it was seen
    score = models.SmallIntegerField()
    state = models.CharField(max_length=20, choices=State, default=State.SUGGESTED)

    class Meta:
        ordering = ["-score", "pk"]
        constraints = [models.UniqueConstraint(fields=["site", "kind", "address"], name="each_contact_found_once")]

    def __str__(self) -> str:
        return self.address
