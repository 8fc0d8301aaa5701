import secrets

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils.translation import gettext

from acquisition.models import Capture
from collection.models import Collection, Site
from core.db.tracked import Tracked

PAGE_KEY_DIGITS = 40


def new_link_key() -> str:
    return secrets.token_urlsafe(18)


def new_page_key() -> str:
    """Return a key that can follow a replay address's timestamp, where the service worker keeps only digits."""
    return str(secrets.randbelow(10**PAGE_KEY_DIGITS)).zfill(PAGE_KEY_DIGITS)


class UnlistedLink(Tracked):
    """An unlisted link to the captures that one press of "Archive now" asked for."""

    SHOWS = ("pages",)

    collection = models.ForeignKey(Collection, models.PROTECT, related_name="unlisted_links")
    key = models.CharField(max_length=32, unique=True, default=new_link_key, editable=False)
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    revoked_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    revoked_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return gettext("Link %d") % self.pk

    def get_absolute_url(self) -> str:
        return reverse("unlisted_link", args=[self.pk])

    @property
    def address(self) -> str:
        """Return the link itself, which is a secret."""
        return settings.APP_URL + reverse("shared", args=[self.key], urlconf=settings.ROOT_URLCONF)


class SharedPage(models.Model):
    """One pasted address, and its capture.

    Archived scripts can read the address at which they are replayed. So that holds the page's own key, which opens
    its one capture and leads on to the link's others of that site, and never the link's key.
    """

    link = models.ForeignKey(UnlistedLink, models.CASCADE, related_name="pages")
    key = models.CharField(max_length=PAGE_KEY_DIGITS, unique=True, default=new_page_key, editable=False)
    url = models.TextField(blank=True)  # empty where the text was no address
    problem = models.TextField(blank=True)  # why it has no capture
    site = models.ForeignKey(Site, models.SET_NULL, null=True, related_name="shared_pages")
    capture = models.ForeignKey(Capture, models.SET_NULL, null=True, related_name="shared_pages")
    public_only = models.BooleanField(default=False)  # whoever asked had no right in the site's home collection
    # If the site was made to gather single pages: the seed key of the front page of their host or account.
    gathered_for = models.CharField(max_length=300, blank=True, db_index=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.url or self.problem
