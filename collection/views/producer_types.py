"""Producer types and their fields."""

from django.contrib import messages
from django.db import transaction
from django.db.models import Count, OuterRef, Subquery
from django.db.models.functions import Coalesce
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from collection.forms.collections import DefaultProfileForm
from collection.forms.fields import DeleteTypeForm, FieldForm, ProducerTypeForm, VocabularyForm
from collection.models import Collection, Field, Producer, ProducerType, Site, Vocabulary
from collection.permissions import Ability, collection_for, signed_in
from collection.profiles import Profile
from collection.profiles.crawl_settings import usual_profile
from collection.profiles.descriptions import describe
from collection.schema import custom_fields, producer_types
from collection.schema.vocabularies import vocabulary_named
from collection.views.collections import deletion, move_as_asked, stored_or_new
from core.web.confirmation import Group, Question, ask_first
from core.web.form_errors import errors_on


def type_list(request: HttpRequest, slug: str) -> HttpResponse:
    collection = collection_for(request.user, Ability.MANAGE, slug)
    if request.method == "POST":
        move_as_asked(request, collection.producer_types.all())
        return redirect(request.path)
    return types_and_vocabularies(request, collection, VocabularyForm(instance=Vocabulary(collection=collection)))


def types_and_vocabularies(request: HttpRequest, collection: Collection, form: VocabularyForm) -> HttpResponse:
    counted = Producer.objects.filter(type=OuterRef("pk")).order_by().values("type").annotate(n=Count("pk")).values("n")
    types = collection.producer_types.annotate(producer_count=Coalesce(Subquery(counted), 0)).order_by("position", "pk")
    vocabularies = collection.vocabularies.annotate(term_count=Count("terms")).order_by("name")
    context = {
        "collection": collection,
        "types": types.select_related("default_bucket").prefetch_related("fields"),
        "vocabularies": vocabularies.prefetch_related("fields__producer_type"),
        "form": form,
    }
    return render(request, "collection/setup/types.html", context)


def type_page(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    kind = _managed_type(request, slug, pk)
    if request.method == "POST":
        move_as_asked(request, kind.fields.all())
        return redirect(request.path)
    context = {
        "collection": kind.collection,
        "kind": kind,
        "fields": kind.fields.select_related("vocabulary"),
        "profile": describe(usual_profile(kind.collection, kind)),
    }
    return render(request, "collection/setup/type.html", context)


def edit_type(request: HttpRequest, slug: str, pk: int | None = None) -> HttpResponse:
    collection = collection_for(request.user, Ability.MANAGE, slug)
    kind = stored_or_new(collection.producer_types.all(), pk, collection=collection)
    form = ProducerTypeForm(request.POST or None, kind)
    usual = collection.default_profile or Profile()
    profile_form = DefaultProfileForm(request.POST or None, profile=kind.default_profile, default=usual)
    if all([form.is_valid(), profile_form.is_valid()]):  # both, so that each shows its conflicts at once
        with errors_on(form):
            kind.default_profile = profile_form.profile()
            producer_types.save_producer_type(kind, signed_in(request))
            messages.success(request, _("The producer type is saved."))
            return redirect("collection:type", slug, kind.pk)
    context = {"collection": collection, "kind": kind, "form": form, "profile_form": profile_form}
    return render(request, "collection/setup/edit_type.html", context)


def delete_type(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    kind = _managed_type(request, slug, pk)
    form = DeleteTypeForm(request.POST if request.method == "POST" else None, kind)
    if form.fields and not form.is_valid():
        context = {"collection": kind.collection, "item": kind, "form": form}
        return render(request, "collection/setup/delete.html", context)
    successor = form.cleaned_data["successor"] if form.fields else None
    if asking := ask_first(request, _deleting_type(kind, successor), collection=kind.collection):
        return asking
    producer_types.delete_producer_type(kind, signed_in(request), successor)
    messages.success(request, _("The producer type “%(name)s” is deleted.") % {"name": kind})
    return redirect("collection:types", slug)


def _deleting_type(kind: ProducerType, successor: ProducerType | None) -> Question:
    lost: list[str] = []
    kept: list[str] = []
    for field, heir in producer_types.heirs_of(kind, successor).items():
        count = field.field_values.count()
        line = ngettext("%(field)s: %(count)d value", "%(field)s: %(count)d values", count)
        (kept if heir else lost).append(line % {"field": field, "count": count})
    producers = list(kind.producers.filter(merged_into=None).order_by("pk").values_list("name", flat=True))
    moving = _("Producers that move to %s") % successor if successor else _("Producers that will have no type")
    groups = [
        *_changes_in_access(kind, successor),
        Group(_("Fields that are permanently lost"), lost, is_warning=True),
        Group(_("Fields whose values are kept"), kept),
        Group(moving, [name or _("(no name)") for name in producers]),
    ]
    effect = _("This cannot be undone. Sites that followed its frequency or profile will follow their new default.")
    return deletion(kind, effect, reverse("collection:type", args=[kind.collection.slug, kind.pk]), groups)


def _changes_in_access(kind: ProducerType, successor: ProducerType | None) -> list[Group]:
    """Name the sites whose access changes. Until a collection is launched, a producer type's launch decides it."""
    will_be_launched = bool(successor and successor.launched_at)
    if kind.collection.launched_at or will_be_launched == bool(kind.launched_at):
        return []
    published = Site.objects.filter(producer__type=kind).exclude(published_at=None).order_by("pk")
    opened = _("Sites that become public, because %s is launched") % successor
    heading = opened if will_be_launched else _("Sites that stop being public")
    return [Group(heading, list(published.values_list("url", flat=True)), is_warning=True)]


def edit_field(request: HttpRequest, slug: str, type_pk: int, pk: int | None = None) -> HttpResponse:
    kind = _managed_type(request, slug, type_pk)
    field = stored_or_new(kind.fields.all(), pk, producer_type=kind)
    form = FieldForm(request.POST or None, field)
    if form.is_valid():
        with errors_on(form), transaction.atomic():
            if field.kind == Field.Kind.TERMS and not field.vocabulary:
                field.vocabulary = vocabulary_named(kind.collection, field.label)
            custom_fields.save_field(field, signed_in(request))
            messages.success(request, _("The field “%(label)s” is saved.") % {"label": field})
            if field.vocabulary and not field.vocabulary.terms.exists():
                return redirect("collection:vocabulary", slug, field.vocabulary.pk)
            return redirect("collection:type", slug, kind.pk)
    context = {"collection": kind.collection, "kind": kind, "item": field, "form": form}
    return render(request, "collection/setup/field.html", context)


def delete_field(request: HttpRequest, slug: str, type_pk: int, pk: int) -> HttpResponse:
    kind = _managed_type(request, slug, type_pk)
    field = get_object_or_404(kind.fields, pk=pk)
    count = field.field_values.count()
    loss = ngettext("Its %d value will be lost permanently.", "Its %d values will be lost permanently.", count) % count
    rows = field.field_values.order_by("pk").values_list("site__url", "producer__name", "term__label", "text")
    values = Group(_("Values"), [f"{url or name}: {term or text}" for url, name, term, text in rows])
    back = reverse("collection:field", args=[slug, type_pk, pk])
    question = deletion(field, loss if count else _("It has no values."), back, [values])
    if asking := ask_first(request, question, collection=kind.collection):
        return asking
    custom_fields.delete_field(field, signed_in(request))
    messages.success(request, _("The field “%(label)s” is deleted.") % {"label": field})
    return redirect("collection:type", slug, type_pk)


def _managed_type(request: HttpRequest, slug: str, pk: int) -> ProducerType:
    return get_object_or_404(collection_for(request.user, Ability.MANAGE, slug).producer_types, pk=pk)
