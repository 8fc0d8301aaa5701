from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from core.db.append_only import AppendOnly


class AuditEntry(AppendOnly):
    """A line of the audit log. It names people, sites and collections as they were, and outlasts them."""

    class Kind(models.TextChoices):
        SIGN_IN = "sign-in", _("Sign-in")
        FAILURE = "failure", _("Failed sign-in")
        PERSON = "person", _("People")
        ROLE = "role", _("Roles")
        TOKEN = "token", _("Tokens")
        SETTING = "setting", _("Settings")
        ACCESS = "access", _("Access")
        EXPORT = "export", _("Exports")
        ERASURE = "erasure", _("Erasures")
        BACKUP = "backup", _("Backups")

    class By(models.TextChoices):
        PERSON = "person", _("A person")
        TOKEN = "token", _("A token")
        COMMAND = "command", _("A command on the server")
        OWNER = "owner", _("An owner, by their link")
        VISITOR = "visitor", _("Someone not signed in")
        GLEANERY = "gleanery", _("Gleanery")

    at = models.DateTimeField(default=timezone.now)
    by = models.CharField(max_length=10, choices=By)
    user_id = models.BigIntegerField(null=True)
    username = models.CharField(max_length=150, blank=True)
    via = models.TextField(blank=True)  # which token, command or link
    address = models.CharField(max_length=100, blank=True)
    kind = models.CharField(max_length=10, choices=Kind)
    action = models.CharField(max_length=60)
    text = models.TextField()  # with the changes in words
    collection = models.CharField(max_length=60, blank=True)  # its slug
    subjects = models.TextField(blank=True)  # what it was done to, one on each line
    changes = models.JSONField(default=dict)  # {name: {"old": ..., "new": ...}}

    class Meta:
        indexes = [
            models.Index(fields=["at", "id"], name="audit_by_time"),
            models.Index(fields=["kind", "at", "id"], name="audit_by_kind"),
            models.Index(fields=["user_id", "at", "id"], name="audit_by_person"),
            models.Index(fields=["collection", "at", "id"], name="audit_by_collection"),
        ]

    def __str__(self) -> str:
        return self.text

    @property
    def who(self) -> str:
        name = self.username or self.get_by_display()
        return f"{name} ({self.via})" if self.via else name


class AuditOverflow(models.Model):
    """How many entries of a kind were left out in a flood, until the log is told the number."""

    kind = models.CharField(max_length=10, choices=AuditEntry.Kind, primary_key=True)
    count = models.PositiveBigIntegerField(default=0)
    since = models.DateTimeField(default=timezone.now)


class StartSettings(models.Model):
    """The environment with which a command was last started. Of what may be secret, it holds only keyed hashes."""

    command = models.CharField(max_length=100, primary_key=True)
    values = models.JSONField(default=dict)
