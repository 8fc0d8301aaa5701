from django.db import models
from django.utils.translation import gettext_lazy as _

from collection.models.collections import Collection
from collection.models.fields import ProducerType


class Producer(models.Model):
    """Who makes a site. Every site has one, whose name may not be known yet; a producer may have no site."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="producers")
    type = models.ForeignKey(ProducerType, models.RESTRICT, null=True, blank=True, related_name="producers")
    name = models.CharField(_("name"), max_length=300, blank=True)

    def __str__(self) -> str:
        return self.name


class Contact(models.Model):
    """A way to reach a producer. Never shown to the public or to partners."""

    class Kind(models.TextChoices):
        EMAIL = "email", _("E-mail")
        POST = "post", _("Post")
        PHONE = "phone", _("Phone")
        FORM = "form", _("Web form")

    producer = models.ForeignKey(Producer, models.CASCADE, related_name="contacts")
    kind = models.CharField(_("kind"), max_length=10, choices=Kind, default=Kind.EMAIL)
    address = models.CharField(_("address or number"), max_length=500)
    name = models.CharField(_("contact's name"), max_length=200, blank=True)
    source = models.CharField(_("source"), max_length=300, blank=True)  # how we came by it

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["producer", "kind", "address"], name="one_of_each_contact")]

    def __str__(self) -> str:
        return self.address
