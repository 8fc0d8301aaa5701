"""A collection's own description of its sites, kept as data."""

from django.core.validators import MinValueValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from collection.models.collections import MAX_STATEMENT, Collection
from collection.profiles import ProfileField
from core.db.tracked import Tracked


class ProducerType(Tracked):
    """A class of site within a collection, with its own fields."""

    SHOWS = ("fields",)

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="producer_types")
    slug = models.SlugField(max_length=60)
    name = models.CharField(_("name"), max_length=100)
    definition = models.TextField(
        _("definition"), max_length=MAX_STATEMENT, blank=True, help_text=_("What counts as one. Shown to the public.")
    )
    source = models.TextField(
        _("source"), max_length=MAX_STATEMENT, blank=True, help_text=_("Where you found them. Shown to the public.")
    )
    sampling_statement = models.TextField(
        _("sampling statement"),
        max_length=MAX_STATEMENT,
        blank=True,
        help_text=_("Whether you collect all of them or a sample, and how it was drawn. Shown to the public."),
    )
    personal = models.BooleanField(_("the producers are people, not organisations"), default=False)
    default_profile = ProfileField()
    default_bucket = models.ForeignKey(
        "Bucket", models.RESTRICT, verbose_name=_("default frequency"), null=True, blank=True, related_name="+"
    )
    record_patterns = models.JSONField(default=dict, blank=True, editable=False)  # see catalog.records.patterns
    launched_at = models.DateTimeField(null=True, blank=True, editable=False)  # ahead of its collection
    position = models.PositiveIntegerField(default=0)

    class Meta:
        ordering = ["position", "pk"]
        constraints = [models.UniqueConstraint(fields=["collection", "slug"], name="one_producer_type_per_slug")]

    def __str__(self) -> str:
        return self.name


class Vocabulary(Tracked):
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="vocabularies")
    name = models.CharField(_("name"), max_length=100)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["collection", "name"], name="one_vocabulary_per_name")]

    def __str__(self) -> str:
        return self.name


class Term(Tracked):
    vocabulary = models.ForeignKey(Vocabulary, models.CASCADE, related_name="terms")
    label = models.CharField(_("term"), max_length=200)
    aliases = models.JSONField(default=list, blank=True)  # other spellings that lists use, such as a state's code

    class Meta:
        ordering = ["label"]
        constraints = [models.UniqueConstraint(fields=["vocabulary", "label"], name="one_term_per_label")]

    def __str__(self) -> str:
        return self.label


class Field(Tracked):
    class Kind(models.TextChoices):
        TEXT = "text", _("Text")
        NUMBER = "number", _("Number")
        DATE = "date", _("Date")
        YES_NO = "yes-no", _("Yes or no")
        TERMS = "terms", _("Terms from a vocabulary")

    class About(models.TextChoices):
        PRODUCER = "producer", _("The producer")
        SITE = "site", _("The site")

    producer_type = models.ForeignKey(ProducerType, models.CASCADE, related_name="fields")
    key = models.SlugField(max_length=60)
    label = models.CharField(_("label"), max_length=100)
    help_text = models.CharField(_("guidance for nominators"), max_length=300, blank=True)
    kind = models.CharField(_("kind"), max_length=10, choices=Kind, default=Kind.TEXT)
    about = models.CharField(_("describes"), max_length=10, choices=About, default=About.PRODUCER)
    vocabulary = models.ForeignKey(Vocabulary, models.RESTRICT, null=True, blank=True, related_name="fields")
    most = models.PositiveSmallIntegerField(_("maximum terms"), default=1, validators=[MinValueValidator(1)])
    is_facet = models.BooleanField(_("readers can narrow a search by it"), default=False)
    is_column = models.BooleanField(_("shown in search results"), default=False)
    position = models.PositiveIntegerField(default=0)

    class Meta:
        ordering = ["position", "pk"]
        constraints = [models.UniqueConstraint(fields=["producer_type", "key"], name="one_field_per_key")]

    def __str__(self) -> str:
        return self.label

    @property
    def takes_several(self) -> bool:
        return self.kind == self.Kind.TERMS and self.most > 1


class FieldValue(models.Model):
    """One value of one field. It belongs to a producer or to a site, as the field's `about` says."""

    field = models.ForeignKey(Field, models.CASCADE, related_name="field_values", db_index=False)
    producer = models.ForeignKey("Producer", models.CASCADE, null=True, related_name="field_values")
    site = models.ForeignKey("Site", models.CASCADE, null=True, related_name="field_values")
    term = models.ForeignKey(Term, models.RESTRICT, null=True, related_name="field_values")
    text = models.CharField(max_length=500, blank=True)  # of every kind but terms, as core.value_parsing gives it

    class Meta:
        indexes = [models.Index(fields=["field", "term", "text", "producer", "site"])]  # all that a facet reads
        constraints = [
            models.CheckConstraint(
                condition=models.Q(producer__isnull=True) ^ models.Q(site__isnull=True), name="value_has_one_owner"
            )
        ]

    def __str__(self) -> str:
        return self.term.label if self.term else self.text
