from django.db import models
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from collection.models.collections import Collection
from collection.models.derived import DerivedText
from collection.models.fields import ProducerType
from core.db.tracked import Tracked
from core.text import folded

MAX_NAME = 300


class Producer(Tracked):
    """Who makes a site. Every site has one, whose name may not be known yet; a producer may have no site."""

    QUIET = ("sort_name",)
    SHOWS = ("former_names", "sites__id", "field_values", "field_values__term__label")

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="producers")
    type = models.ForeignKey(ProducerType, models.RESTRICT, null=True, blank=True, related_name="producers")
    name = models.CharField(_("name"), max_length=MAX_NAME, blank=True)
    sort_name = DerivedText(source="name_for_sorting")
    # It was listed before any site was found, so it stays in the universe even if a site proposed for it is rejected.
    listed = models.BooleanField(default=False, editable=False)
    merged_into = models.ForeignKey("self", models.SET_NULL, null=True, editable=False, related_name="+")

    class Meta:
        indexes = [models.Index(fields=["collection", "sort_name", "id"])]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("collection:producer", args=[self.pk])

    def name_for_sorting(self) -> str:
        return folded(self.name)[:MAX_NAME]


class FormerName(models.Model):
    producer = models.ForeignKey(Producer, models.CASCADE, related_name="former_names")
    name = models.CharField(_("name"), max_length=MAX_NAME)
    until = models.DateField(_("until"))
    sort_name = DerivedText(source="name_for_sorting")

    class Meta:
        ordering = ["-until", "-pk"]

    def __str__(self) -> str:
        return self.name

    def name_for_sorting(self) -> str:
        return folded(self.name)


class Contact(Tracked):
    """A way to reach a producer. Never shown to the public or to partners."""

    class Kind(models.TextChoices):
        EMAIL = "email", _("E-mail")
        POST = "post", _("Post")
        PHONE = "phone", _("Phone")
        FORM = "form", _("Web form")

    class Rank(models.IntegerChoices):
        """The order in which contacts are tried."""

        OWNERS_CHOICE = 0
        KNOWN = 1
        GUESSED = 2

    producer = models.ForeignKey(Producer, models.CASCADE, related_name="contacts")
    kind = models.CharField(_("kind"), max_length=10, choices=Kind, default=Kind.EMAIL)
    address = models.CharField(_("address or number"), max_length=500)
    name = models.CharField(_("contact's name"), max_length=200, blank=True)
    source = models.CharField(_("source"), max_length=300, blank=True)  # how we came by it
    works = models.BooleanField(_("does it work?"), null=True, blank=True)
    trouble = models.CharField(max_length=500, blank=True, editable=False)  # why it does not, as a mail server put it
    rank = models.PositiveSmallIntegerField(choices=Rank, default=Rank.KNOWN, editable=False)

    class Meta:
        ordering = ["rank", "pk"]
        constraints = [models.UniqueConstraint(fields=["producer", "kind", "address"], name="one_of_each_contact")]

    def __str__(self) -> str:
        return self.address
