"""A record as JSON: the same for its download and for the API."""

from rest_framework import serializers

from catalog.formats.mods import as_given_out
from catalog.formats.mods_reader import other_details
from catalog.models import Record
from catalog.models.records import MAX_ABSTRACT, MAX_ITEMS, MAX_TITLE, MAX_URI
from catalog.records.description import Description
from catalog.records.headings import KINDS, PARTS, parts_of, shown, typed

_URI_HELP = "Of its authority record. It is left out if there is none."


class NameSerializer(serializers.Serializer):
    name = serializers.CharField(max_length=MAX_TITLE)
    kind = serializers.CharField(default="", allow_blank=True, help_text=", ".join(filter(None, KINDS)))
    role = serializers.CharField(default="", allow_blank=True, max_length=MAX_TITLE)
    uri = serializers.CharField(required=False, allow_blank=True, max_length=MAX_URI, help_text=_URI_HELP)

    def validate_kind(self, kind: str) -> str:
        return serializers.ChoiceField(list(KINDS)).to_internal_value(kind)


class SubjectSerializer(serializers.Serializer):
    heading = serializers.CharField(
        max_length=MAX_ABSTRACT, help_text=f"Elections--place: Alaska. A part may begin with {', '.join(PARTS)}."
    )
    label = serializers.CharField(read_only=True, help_text="As readers see it: Elections--Alaska.")  # type: ignore[assignment]
    scheme = serializers.CharField(default="", allow_blank=True, max_length=MAX_TITLE)
    uri = serializers.CharField(required=False, allow_blank=True, max_length=MAX_URI, help_text=_URI_HELP)

    def to_representation(self, instance: dict) -> dict:
        heading = {"heading": typed(instance), "label": shown(instance)}  # type: ignore[arg-type]
        return heading | {key: instance[key] for key in ("scheme", "uri") if key in instance}

    def validate(self, attrs: dict) -> dict:
        return {
            "parts": parts_of(attrs.get("heading", "")),
            "scheme": attrs.get("scheme", ""),
            "uri": attrs.get("uri", ""),
        }


class RecordDetailSerializer(serializers.Serializer):
    label = serializers.CharField(max_length=MAX_TITLE)  # type: ignore[assignment]
    text = serializers.CharField(max_length=MAX_ABSTRACT)

    def validate(self, attrs: dict) -> dict:
        return {"label": attrs.get("label", ""), "text": attrs.get("text", "")}


class DescriptiveSerializer(serializers.Serializer):
    """The fields that a cataloguer can set."""

    title = serializers.CharField(required=False)
    alternative_title = serializers.CharField(required=False, allow_blank=True)
    names = serializers.ListField(child=NameSerializer(), required=False, max_length=MAX_ITEMS)
    abstract = serializers.CharField(required=False, allow_blank=True)
    subjects = serializers.ListField(child=SubjectSerializer(), required=False, max_length=MAX_ITEMS)
    language = serializers.CharField(required=False, allow_blank=True, help_text="An ISO 639-2/B code.")
    publisher = serializers.CharField(required=False, allow_blank=True)
    places = serializers.ListField(child=serializers.CharField(), required=False, max_length=MAX_ITEMS)
    date = serializers.CharField(required=False, allow_blank=True)
    rights = serializers.CharField(required=False, allow_blank=True)
    collector = serializers.CharField(required=False, allow_blank=True)
    identifiers = serializers.ListField(child=serializers.CharField(), required=False, max_length=MAX_ITEMS)
    notes = serializers.ListField(child=serializers.CharField(), required=False, max_length=MAX_ITEMS)
    finding_aid = serializers.CharField(required=False, allow_blank=True, help_text="Its web address.")
    details = serializers.ListField(child=RecordDetailSerializer(), required=False, max_length=MAX_ITEMS)


class RecordSerializer(serializers.Serializer):
    """A Web Archive Record."""

    id = serializers.IntegerField(source="record.pk")
    identifier = serializers.CharField()
    site = serializers.IntegerField(source="record.site_id")
    state = serializers.ChoiceField(Record.State.choices, source="record.state")
    title = serializers.CharField(source="record.title")
    alternative_title = serializers.CharField(source="record.alternative_title")
    name = serializers.CharField(source="record.site.producer.name", help_text="The name of its producer.")
    names = NameSerializer(source="record.names", many=True)
    abstract = serializers.CharField(source="record.abstract")
    subjects = SubjectSerializer(source="record.subjects", many=True)
    language = serializers.CharField(source="record.language")
    languages = serializers.ListField(
        source="record.languages",
        child=serializers.CharField(),
        help_text="Includes those of an imported record or list.",
    )
    publisher = serializers.CharField(source="record.publisher")
    places = serializers.ListField(source="record.places", child=serializers.CharField())
    date = serializers.CharField(source="record.date", help_text="Of the site itself, in any words.")
    rights = serializers.CharField(source="record.rights")
    collector = serializers.CharField(source="record.collector")
    identifiers = serializers.ListField(source="record.identifiers", child=serializers.CharField())
    notes = serializers.ListField(source="record.notes", child=serializers.CharField())
    finding_aid = serializers.CharField(source="record.finding_aid")
    details = RecordDetailSerializer(source="record.details", many=True, help_text="Its other fields.")
    genre = serializers.SerializerMethodField()
    producer_type = serializers.CharField(source="record.site.producer.type.slug", allow_null=True)
    producer_type_name = serializers.CharField(source="record.site.producer.type", allow_null=True)
    values = serializers.SerializerMethodField()
    first_captured = serializers.DateTimeField(allow_null=True)
    last_captured = serializers.DateTimeField(allow_null=True)
    access_condition = serializers.CharField()
    url = serializers.CharField(source="record.site.url")
    active_site = serializers.CharField(source="active_url", help_text="Empty once the address is in other hands.")
    archived_site = serializers.CharField(source="archived_url", help_text="Empty unless a capture is open.")
    collection = serializers.CharField(source="record.site.collection.slug")
    collection_title = serializers.CharField(source="record.site.collection.title")
    collections = serializers.SerializerMethodField(help_text="The short names of all that show it, its own first.")
    citation = serializers.CharField()
    imported = serializers.SerializerMethodField(help_text="What other archives' records add.")
    changed_at = serializers.DateTimeField(source="record.changed_at")

    def get_genre(self, about: Description) -> str:
        return "web site"

    def get_collections(self, about: Description) -> list[str]:
        return [collection.slug for collection in about.collections]

    def get_values(self, about: Description) -> dict[str, list[str]]:
        return {field.key: texts for field, texts in about.values.items()}

    def get_imported(self, about: Description) -> list[dict[str, list[str]]]:
        return [other_details(as_given_out(each, about), each.is_adopted, about.record) for each in about.imports]
