"""How the drill search is set up."""

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from acquisition.models import Capture
from catalog.records.headings import shown
from collection.models import Collection, ProducerType, Site
from core.db.tracked import Tracked

MAX_TITLE = 500  # and any other line of text
MAX_SORTED = 300  # of a name or title, in an index
MAX_ABSTRACT = 20_000
MAX_URI = 2000
MAX_ITEMS = 100  # names, subjects or places
# Not by `merged_into`: beside a list of ids, SQLite would use that index, and try every id for every site.
UNMERGED = ~models.Q(site__state=Site.State.MERGED)


class Record(Tracked):
    """A site's public description, the Web Archive Record. catalog.records.refresh fills what no cataloguer has set."""

    QUIET = ("stale", "facts")
    SHOWS = (
        *("imports", "site__url", "site__active_site_unlinked", "site__producer__name", "site__producer__type__name"),
        "site__collection__title",
    )

    class State(models.TextChoices):
        DRAFT = "draft", _("Draft")
        PUBLISHED = "published", _("Published")
        WITHDRAWN = "withdrawn", _("Withdrawn")

    MAIN = ("title", "alternative_title", "names", "abstract", "subjects", "language", "publisher", "places")
    DESCRIPTIVE = (*MAIN, "date", "rights", "collector", "identifiers", "notes", "finding_aid", "details")
    QUOTING = ("title", "abstract")  # these may hold the words of an archived page
    LISTS = ("names", "subjects", "places", "identifiers", "notes", "details")

    # The drill search reads these two of every record, and a row's first columns are the quickest to reach.
    facts = models.TextField(editable=False)  # see catalog.drill.facts
    keywords = models.TextField(editable=False)  # its texts and its site's, folded, one to a line

    site = models.OneToOneField(Site, models.PROTECT, related_name="record")
    state = models.CharField(max_length=20, choices=State, default=State.DRAFT)
    withdrawal_note = models.CharField(_("note for readers"), max_length=500, blank=True)

    title = models.CharField(_("title"), max_length=MAX_TITLE)
    alternative_title = models.CharField(_("alternative title"), max_length=MAX_TITLE, blank=True)
    names = models.JSONField(_("names"), default=list, blank=True)  # of catalog.records.headings.Name
    abstract = models.TextField(_("abstract"), blank=True)
    subjects = models.JSONField(_("subjects"), default=list, blank=True)  # of catalog.records.headings.Subject
    language = models.CharField(_("language"), max_length=3, blank=True)  # ISO 639-2/B
    publisher = models.CharField(_("publisher"), max_length=MAX_TITLE, blank=True)
    places = models.JSONField(_("geographic coverage"), default=list, blank=True)  # of text
    date = models.CharField(_("date"), max_length=MAX_TITLE, blank=True)  # of the site, in any words
    rights = models.TextField(_("rights"), blank=True)  # a statement only: it opens and closes nothing
    collector = models.CharField(_("collector"), max_length=MAX_TITLE, blank=True)
    identifiers = models.JSONField(_("local identifiers"), default=list, blank=True)  # of text
    notes = models.JSONField(_("notes"), default=list, blank=True)  # of text; public
    finding_aid = models.CharField(_("finding aid"), max_length=MAX_URI, blank=True)  # its address
    details = models.JSONField(_("other fields"), default=list, blank=True)  # of catalog.records.headings.Detail
    edited = models.JSONField(default=list, editable=False)  # the fields that a cataloguer set, which stay as they are
    # By list that is not edited, {"added": items, "removed": items}: it follows its pattern, apart from these.
    amendments = models.JSONField(default=dict, editable=False)
    other_languages = models.TextField(blank=True, editable=False)  # further imported codes, with spaces

    # What the front page of `source` says of itself. These words go when that capture closes.
    source = models.ForeignKey(Capture, models.SET_NULL, null=True, editable=False, related_name="+")
    page_title = models.CharField(max_length=MAX_TITLE, blank=True, editable=False)
    page_description = models.TextField(blank=True, editable=False)
    page_language = models.CharField(max_length=3, blank=True, editable=False)
    prefers_page = models.BooleanField(default=False)  # its description, to the abstract that a pattern constructs

    # For searching and sorting. Pages and files read dates and access from the site itself.
    sort_name = models.CharField(max_length=MAX_SORTED, editable=False)
    sort_title = models.CharField(max_length=MAX_SORTED, editable=False)
    first_captured = models.DateTimeField(null=True, editable=False)
    last_captured = models.DateTimeField(null=True, editable=False)
    years = models.JSONField(default=list, editable=False)  # in which it was captured

    condition = models.CharField(max_length=30, blank=True, editable=False)  # as last seen, to notice a change
    stale = models.BooleanField(default=True, editable=False, db_index=True)  # until it has taken in its site's news
    public_since = models.DateTimeField(null=True, editable=False, db_index=True)  # stays if it is withdrawn
    updated_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        indexes = [
            models.Index(fields=["site"], condition=models.Q(state="draft"), name="draft_records"),
            # The drill search sorts by these alone.
            models.Index(fields=["sort_name", "id", "site"]),
            models.Index(fields=["sort_title", "site"]),
            models.Index(fields=["first_captured", "site"]),
        ]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("catalog:record", args=[self.pk])

    @property
    def name(self) -> str:
        """Return what it is listed under."""
        return self.names[0]["name"] if self.names else self.title

    @property
    def set_by_hand(self) -> set[str]:
        """Return the fields that a cataloguer has set or amended."""
        return {*self.edited, *self.amendments}

    @property
    def languages(self) -> list[str]:
        return f"{self.language} {self.other_languages}".split()

    @property
    def subject_headings(self) -> list[str]:
        """Return the subjects as readers see them: Elections--Alaska."""
        return list(dict.fromkeys(shown(subject) for subject in self.subjects))

    @property
    def subjects_with_uris(self) -> list[tuple[str, str]]:
        """Return each of `subject_headings` with the URI of its authority record, or with ""."""
        uris = {shown(subject): subject["uri"] for subject in self.subjects if "uri" in subject}
        return [(heading, uris.get(heading, "")) for heading in self.subject_headings]


class Revision(Tracked):
    """One change that a person made to a record."""

    record = models.ForeignKey(Record, models.CASCADE, related_name="revisions")
    at = models.DateTimeField(default=timezone.now)
    actor = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+", db_index=False)
    changes = models.JSONField()  # by field: {"before": …, "after": …, "was_edited": …, "is_edited": …}

    class Meta:
        ordering = ["-pk"]


class ImportedRecord(models.Model):
    """Another archive's MODS, kept whole, so that an export gives back what we have no field for."""

    record = models.ForeignKey(Record, models.CASCADE, related_name="imports")
    identifier = models.CharField(max_length=500, blank=True)  # in that archive
    is_adopted = models.BooleanField(default=False)  # the record was filled from it; otherwise it is another version
    xml = models.TextField()
    earlier_xml = models.TextField(blank=True)  # the edition that this replaced, for undoing

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.identifier


class WaitingImport(models.Model):
    """Imported MODS for a record that has been published. Only staff see it, until a cataloguer accepts it."""

    record = models.ForeignKey(Record, models.CASCADE, related_name="waiting_imports")
    identifier = models.CharField(max_length=500, blank=True)
    xml = models.TextField()
    # If it is our own MODS come back, by changed field: {"was": a mark of what the record held, "value": …}.
    edits = models.JSONField(default=dict)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.identifier


class RecordSheet(models.Model):
    """What an uploaded spreadsheet would change, held while its sender previews it. See catalog.sheets."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="+")
    sender = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    name = models.CharField(max_length=255)
    created_at = models.DateTimeField(default=timezone.now)
    plan = models.JSONField()

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("catalog:sheet", args=[self.collection.slug, self.pk])


PER_PAGE = 10


class Layout(models.Model):
    """The facets and columns of one drill page, in order. See catalog.drill.layouts."""

    collection = models.ForeignKey(Collection, models.CASCADE, null=True, related_name="+")  # none: across them all
    producer_type = models.OneToOneField(ProducerType, models.CASCADE, null=True, related_name="+")
    facets = models.JSONField()
    columns = models.JSONField()
    per_page = models.PositiveSmallIntegerField(default=PER_PAGE)
