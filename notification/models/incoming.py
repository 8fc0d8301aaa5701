from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from collection.models import Collection, Site
from core.db.tracked import Tracked
from notification.models.notices import Notice


class Incoming(Tracked):
    """Mail that came in, a takedown request, or an owner's comment. What a person must look at is the inbox."""

    QUIET = ("original",)
    SHOWS = ("sites",)

    class Kind(models.TextChoices):
        OTHER = "other", _("Reply")
        TAKEDOWN = "takedown", _("Takedown request")
        COMMENT = "comment", _("Owner's comment")
        BOUNCE = "bounce", _("Bounce")
        DELAY = "delay", _("Delay")
        AUTO_REPLY = "auto-reply", _("Auto-reply")

    class State(models.TextChoices):
        PENDING = "pending", _("To do")
        DONE = "done", _("Done")

    digest = models.CharField(max_length=64, unique=True)  # the same for the same message, however it was read
    kind = models.CharField(max_length=20, choices=Kind)
    state = models.CharField(max_length=20, choices=State, default=State.PENDING, db_index=True)
    collection = models.ForeignKey(Collection, models.CASCADE, null=True, related_name="incoming")  # none: unmatched
    notice = models.ForeignKey(Notice, models.SET_NULL, null=True, related_name="incoming")
    sites = models.ManyToManyField(Site, related_name="incoming")
    sender = models.CharField(max_length=500, blank=True)
    sender_name = models.CharField(max_length=200, blank=True)
    subject = models.CharField(max_length=500, blank=True)
    text = models.TextField(blank=True)
    attachments = models.JSONField(default=list)  # their names
    original = models.BinaryField(null=True)
    has_private_links = models.BooleanField(default=False)  # in `original`; they are cut out of `text`
    url = models.TextField(blank=True)  # that a takedown request names
    is_for_whole_site = models.BooleanField(default=False)  # the request, and not only for that page
    network = models.CharField(max_length=64, blank=True)  # a keyed hash, to limit the rate of takedown requests
    received_at = models.DateTimeField(default=timezone.now, db_index=True)
    outcome = models.CharField(max_length=500, blank=True)
    closed_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    closed_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.subject or self.get_kind_display()


class MailLink(models.Model):
    """The status of the outgoing or the incoming mail server."""

    SMTP, IMAP = "smtp", "imap"

    name = models.CharField(max_length=10, primary_key=True)
    trouble = models.CharField(max_length=500, blank=True)
    trouble_since = models.DateTimeField(null=True)
    worked_at = models.DateTimeField(null=True)
    folder = models.CharField(max_length=64, blank=True)  # a hash of the IMAP folder's address and UIDVALIDITY
    last_uid = models.PositiveBigIntegerField(default=0)

    def __str__(self) -> str:
        return self.name

    @classmethod
    def report(cls, name: str, trouble: str = "") -> None:
        link, _created = cls.objects.get_or_create(name=name)
        now = timezone.now()
        changes = {"trouble_since": link.trouble_since or now} if trouble else {"trouble_since": None, "worked_at": now}
        cls.objects.filter(name=name).update(trouble=trouble[:500], **changes)
