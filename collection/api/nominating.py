"""What the nomination routes take and give, and nominating one site or many. Both are safe to repeat."""

from dataclasses import replace
from functools import cache, partial
from typing import Any, NamedTuple

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import models
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from collection.api.base import KnownCollection, VisibleSite
from collection.api.profiles import ProfileSerializer
from collection.api.references import named_type, own_bucket, read_values
from collection.models import Collection, Contact, Nomination, NominationMessage
from collection.models.nominations import MAX_TEXT
from collection.nominations.idempotency import nominate_once
from collection.nominations.news import profile_in_words
from collection.nominations.proposals import MAX_NAME, Proposal
from collection.permissions import Ability, abilities, require
from collection.profiles import Profile
from collection.profiles.crawl_settings import usual_profile
from collection.schema.values import Schema
from collection.sites.seed_keys import clean_seed
from core.api.errors import Conflict, shaped
from core.api.serializers import ItemSerializer, ids

MAX_AT_ONCE = 1000


class NominationMessageSerializer(serializers.ModelSerializer):
    class Meta:
        model = NominationMessage
        fields = ["at", "text", "from_nominator"]


class NominationSerializer(ItemSerializer):
    collection = serializers.CharField(source="site.collection.slug")
    url = serializers.CharField(source="site.url")
    sentence = serializers.SerializerMethodField(help_text="The profile, in plain words.")
    messages = NominationMessageSerializer(many=True)

    class Meta:
        model = Nomination
        fields = ["id", "collection", "site", "url", "reason", "sentence", "state", "answer", "messages"]
        fields += ["created_at", "decided_at"]

    def get_sentence(self, nomination: Nomination) -> str:
        return profile_in_words(nomination.site)


class AddressSerializer(serializers.Serializer):
    url = serializers.CharField()

    def validate_url(self, text: str) -> str:
        return clean_seed(text)


class LiveCheckSerializer(AddressSerializer):
    collection = KnownCollection()
    profile = ProfileSerializer(required=False)


class RemarkSerializer(serializers.Serializer):
    code = serializers.CharField(
        help_text="answers, redirect, slash, robots, robots-requisites, error, unreachable or unchecked"
    )
    text = serializers.CharField()
    url = serializers.CharField(help_text="A better seed, if there is one.")
    robots = serializers.CharField(help_text="A way to treat robots.txt that would lift the block.")


class RemarksSerializer(serializers.Serializer):
    remarks = RemarkSerializer(many=True)


class AdjustmentSerializer(AddressSerializer):
    """What is left out stays as it is."""

    url = serializers.CharField(required=False)
    profile = ProfileSerializer(required=False, allow_null=True, help_text="Null means the default.")
    bucket = serializers.CharField(
        required=False, allow_null=True, allow_blank=True, help_text="Its slug. Null means the default."
    )


class ReasonSerializer(serializers.Serializer):
    reason = serializers.CharField(max_length=MAX_TEXT)


class QuestionSerializer(serializers.Serializer):
    question = serializers.CharField(max_length=MAX_TEXT)


class NominatorAnswerSerializer(serializers.Serializer):
    answer = serializers.CharField(max_length=MAX_TEXT)


class NominationMergeSerializer(serializers.Serializer):
    into = VisibleSite(help_text="The site to keep.")


class BulkDecisionSerializer(serializers.Serializer):
    collection = KnownCollection()
    nominations = ids(MAX_AT_ONCE)
    decision = serializers.ChoiceField(["approve", "reject", "ask", "merge", "reconsider"])
    text = serializers.CharField(max_length=MAX_TEXT, default="", help_text="The reason, or the question.")
    into = VisibleSite(required=False, help_text="For a merge, the site to keep.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs["decision"] == "merge" and "into" not in attrs:
            raise ValidationError({"into": _("Say which site to keep.")})
        return attrs


class DecidedSerializer(serializers.Serializer):
    decided = serializers.IntegerField(help_text="Those that were decided before are left alone.")
    left_alone = serializers.ListField(child=serializers.IntegerField(), help_text="The ids that did not change.")


class Outcome(models.TextChoices):
    CREATED = "created"
    EXISTING = "existing"
    REFUSED = "refused"


class _Result(NamedTuple):
    outcome: str
    nomination: Nomination | None = None
    error: Exception | None = None


class ProposedContactSerializer(serializers.ModelSerializer):
    class Meta:
        model = Contact
        fields = ["kind", "address", "name"]
        validators: list[Any] = []

    def validate(self, attrs: dict[str, str]) -> Contact:
        contact = Contact(source=_("Nomination"), **attrs)
        if contact.kind == Contact.Kind.EMAIL:
            validate_email(contact.address)
        return contact


class ProposedSiteSerializer(AddressSerializer):
    """Only those who decide on nominations may set robots.txt, prefixes, patterns, limits and the pause."""

    url = serializers.CharField(help_text="The site's address. The scheme may be left out.")
    name = serializers.CharField(max_length=MAX_NAME, default="", allow_blank=True, help_text="The producer's name.")
    producer_type = serializers.CharField(
        default=None, allow_null=True, allow_blank=True, help_text="Its slug or its name."
    )
    values = serializers.DictField(
        child=serializers.CharField(allow_blank=True),
        default=dict,
        help_text="By the key of one of that type's fields. Separate several terms with semicolons.",
    )
    reason = serializers.CharField(max_length=MAX_TEXT, default="", allow_blank=True)
    contacts = serializers.ListField(child=ProposedContactSerializer(), max_length=50, default=list)
    profile = ProfileSerializer(required=False, allow_null=True, help_text="Null means the default.")
    bucket = serializers.CharField(
        default=None, allow_null=True, allow_blank=True, help_text="Its slug. Null means the default."
    )


class ProposalSerializer(ProposedSiteSerializer):
    collection = KnownCollection(help_text="Its short name.")


class _Items(serializers.ListField):
    """Leaves each item to be checked by itself, so that a bad one does not hold up the rest."""

    def run_child_validation(self, data: Any) -> list[Any]:
        return list(data)


class BulkProposalSerializer(serializers.Serializer):
    collection = KnownCollection(help_text="Its short name.")
    nominations = _Items(child=ProposedSiteSerializer(), max_length=MAX_AT_ONCE)


class NominatedSerializer(NominationSerializer):
    is_new = serializers.BooleanField(help_text="False if it was there before this request, which changed nothing.")

    class Meta(NominationSerializer.Meta):
        fields = ["is_new", *NominationSerializer.Meta.fields]


@extend_schema_field({"allOf": [{"$ref": "#/components/schemas/Error"}]})
class _ErrorField(serializers.Field):
    def to_representation(self, value: Exception) -> dict[str, Any]:
        return shaped(value)


class BulkResultSerializer(serializers.Serializer):
    outcome = serializers.ChoiceField(Outcome.values)
    nomination = NominationSerializer(allow_null=True, help_text="Null if it was refused, or is not yours to see.")
    error = _ErrorField(allow_null=True, help_text="Why there is no nomination.")


class BulkResultsSerializer(serializers.Serializer):
    created = serializers.IntegerField()
    existing = serializers.IntegerField()
    refused = serializers.IntegerField()
    results = BulkResultSerializer(many=True, help_text="One for each item, in the order sent.")


class Nominator:
    """Someone who nominates to one collection. What their proposals have in common is read once."""

    def __init__(self, user: User, collection: Collection) -> None:
        require(user, Ability.NOMINATE, collection)
        self._user = user
        self._collection = collection
        self._abilities = abilities(user, collection)
        self._schema = Schema(collection)
        self._bucket_named = cache(partial(own_bucket, collection))

    def one(self, given: dict[str, Any]) -> dict[str, Any]:
        (result,) = self._results([self._proposal(given)])
        if result.error:
            raise result.error
        return {"is_new": result.outcome == Outcome.CREATED, **NominationSerializer(result.nomination).data}

    def many(self, items: list[Any]) -> dict[str, Any]:
        proposals, results = {}, {}
        serializer = ProposedSiteSerializer()
        for index, item in enumerate(items):
            try:
                proposals[index] = self._proposal(serializer.run_validation(item))
            except (ValidationError, serializers.ValidationError) as error:
                results[index] = _Result(Outcome.REFUSED, error=error)
        results.update(zip(proposals, self._results(list(proposals.values())), strict=True))
        counts = {name: sum(each.outcome == name for each in results.values()) for name in Outcome.values}
        return BulkResultsSerializer(counts | {"results": [results[index] for index in range(len(items))]}).data

    def _results(self, proposals: list[Proposal]) -> list[_Result]:
        return [self._result(*each) for each in nominate_once(self._collection, proposals, self._user)]

    def _result(self, nomination: Nomination | None, is_new: bool) -> _Result:
        if not nomination:
            closed = ValidationError(_("This collection is closed, and takes no nominations."))
            return _Result(Outcome.REFUSED, error=closed)
        if nomination.nominator_id == self._user.pk or Ability.VIEW in self._abilities:
            return _Result(Outcome.CREATED if is_new else Outcome.EXISTING, nomination)
        theirs = Conflict(_("Someone else has nominated this site already."), "nominated-by-another")
        return _Result(Outcome.EXISTING, error=theirs)

    def _proposal(self, given: dict[str, Any]) -> Proposal:
        kind = named_type(self._schema, given["producer_type"])
        profile = given.get("profile")
        if profile and Ability.DECIDE not in self._abilities:
            profile = _within_bounds(profile, usual_profile(self._collection, kind))
        values = read_values(self._schema, kind, given["values"], of_site=True)
        bucket = self._bucket_named(given["bucket"])
        return Proposal(given["url"], given["name"], kind, values, given["reason"], profile, bucket, given["contacts"])


def _within_bounds(asked: Profile, usual: Profile) -> Profile:
    """Return the default profile with the scope and hosts asked for, which are all that a nominator may choose."""
    hosts = [rule for rule in asked.rules if rule["kind"] == "host"]
    shape: dict[str, Any] = {"scope": asked.scope, "depth": asked.depth, "linked_pages": asked.linked_pages}
    if asked != Profile(rules=hosts, **shape):
        raise ValidationError({"profile": _("You may set only scope, depth, linked_pages and rules for hosts.")})
    return replace(usual, rules=[*usual.rules, *(rule for rule in hosts if rule not in usual.rules)], **shape)
