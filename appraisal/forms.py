from django import forms
from django.utils.translation import gettext_lazy as _

from appraisal.analysis.resource_samples import MAX_SEED, MAX_SIZE
from appraisal.models import Exploration, ResourceSample, Source
from collection.seedlists.reader import MAX_BYTES
from core.web.fields import EncodingField
from core.web.merging_form import MergingForm

_ADMISSION = ["daily_cap", "least_authors"]


class FeedForm(MergingForm, forms.ModelForm):
    url = forms.CharField(
        label=_("Address of the feed"),
        help_text=_("RSS or Atom. For a Mastodon tag, add .rss to its address: https://social.example/tags/flood.rss"),
    )

    class Meta:
        model = Source
        fields = ["url", "name", "keywords", "minutes", *_ADMISSION]


class ExportForm(MergingForm, forms.ModelForm):
    """The settings of an export that has been uploaded."""

    class Meta:
        model = Source
        fields = ["name", "keywords", *_ADMISSION]


class UploadForm(ExportForm):
    file = forms.FileField(
        label=_("Export of posts"),
        help_text=_("CSV, xlsx or JSON Lines, up to 100 MB, with each post's text and ideally its author and date."),
    )
    encoding = forms.CharField(required=False, widget=forms.HiddenInput)
    field_order = ["file", "encoding"]

    def source_and_content(self) -> tuple[Source, bytes]:
        file = self.cleaned_data["file"]
        self.instance.name = self.instance.name or file.name[:200]
        return self.instance, file.read(MAX_BYTES + 1)

    def ask_for_encoding(self, content: bytes) -> None:
        """Show lines of the file in each encoding."""
        self.fields["encoding"] = self["encoding"].field = EncodingField(content)
        self.add_error("file", _("Choose its encoding below, and choose the file again."))


class ExplorationForm(forms.ModelForm):
    class Meta:
        model = Exploration
        fields = ["budget", "keywords", "published_from", "published_until"]
        widgets = dict.fromkeys(("published_from", "published_until"), forms.DateInput({"type": "date"}, "%Y-%m-%d"))
        help_texts = {"published_from": _("Pages that are dated outside this period are not counted or followed.")}


class SampleForm(forms.Form):
    size = forms.IntegerField(label=_("Size"), min_value=1, max_value=MAX_SIZE, initial=100)
    stratified_by = forms.ChoiceField(
        label=_("Stratify by"),
        choices=[("", _("Nothing: draw at random")), *ResourceSample.Strata.choices],
        required=False,
        help_text=_("Each kind then gets its exact share of the sample."),
    )
    seed = forms.IntegerField(
        label=_("Random seed"),
        min_value=0,
        max_value=MAX_SEED,
        required=False,
        help_text=_("Enter an earlier sample's seed to repeat it."),
    )
    pages_only = forms.BooleanField(label=_("Only web pages"), required=False)
