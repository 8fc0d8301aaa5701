"""The universe of producers, and each one's page and contacts."""

from typing import Any

from django.contrib import messages
from django.db.models import Prefetch, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from collection.filters import ProducerFilters, WithinCollection
from collection.forms.sites import AddressForm, ContactForm, ProducerForm, ProducerMergeForm, ReasonForm
from collection.models import Collection, Contact, Producer, Site
from collection.nominations.decisions import nominate
from collection.nominations.proposals import Proposal
from collection.permissions import Ability, Visitor, collection_for, collections_for, require, signed_in
from collection.schema.values import stored_values
from collection.sites import contacts, producers
from collection.sites.merge import merge_producers
from collection.sites.seed_keys import seed_key
from collection.views.sites import ask_before_retyping, done, merge_if_confirmed, page_about
from core.web.confirmation import Group, Question, ask_first
from core.web.form_errors import errors_on, succeeds
from core.web.listing import Badge, Column, Listing


class Filters(WithinCollection, ProducerFilters):
    pass


class FoundSiteForm(AddressForm, ReasonForm):
    field_order = ["url"]


def _values(producer: Producer) -> str:
    return " · ".join(map(str, sorted(producer.field_values.all(), key=lambda row: (row.field.position, row.pk))))


def _sites(producer: Any) -> object:
    return " ".join(site.url for site in producer.found) or Badge(str(_("Not found yet")), "busy")


COLUMNS = [
    Column("name", _("Producer"), lambda p: p.name or _("No name"), "sort_name", Producer.get_absolute_url),
    Column("type", _("Producer type"), lambda producer: producer.type, "type__name"),
    Column("values", _("Details"), _values),
    Column("sites", _("Site"), _sites, style="url"),
]


def producer_for(user: Visitor, ability: Ability, **lookup: Any) -> Producer:
    visible = Producer.objects.filter(collection__in=collections_for(user, Ability.VIEW))
    producer = get_object_or_404(visible.select_related("collection", "type"), **lookup)
    require(user, ability, producer.collection)
    return producer


def producer_list(request: HttpRequest, slug: str) -> HttpResponseBase:
    collection = collection_for(request.user, Ability.CURATE if request.method == "POST" else Ability.VIEW, slug)
    found = Prefetch("sites", Site.objects.filter(state__in=producers.FOUND).order_by("pk"), to_attr="found")
    rows = producers.universe(collection.producers.select_related("type"))
    rows = rows.prefetch_related(found, "field_values__term", "field_values__field")
    listing = Listing(request, Filters(request.GET, rows, collection), COLUMNS, "name", ids_first=True)
    if request.method == "POST":
        return _remove(request, collection, listing.selected())
    return listing.respond("collection/sites/producers.html", {"collection": collection}, f"{slug}-producers")


def _remove(request: HttpRequest, collection: Collection, ticked: QuerySet[Producer]) -> HttpResponse:
    chosen = Producer.objects.filter(pk__in=ticked.values("pk")).order_by("sort_name", "pk")
    removable = chosen.filter(sites=None)
    if not removable.exists():
        messages.error(request, _("Tick at least one producer that has never had a site."))
        return redirect(request.get_full_path())
    staying = chosen.exclude(sites=None)
    groups = [
        Group(gettext("To be removed"), list(removable.values_list("name", flat=True))),
        Group(gettext("Kept, because they have had a site"), [each.name or gettext("No name") for each in staying]),
    ]
    effect = gettext("Their values and contacts are removed too. This cannot be undone.")
    question = Question(gettext("Remove these producers?"), effect, gettext("Remove"), request.get_full_path(), groups)
    if page := ask_first(request, question, collection=collection):
        return page
    count = producers.remove_producers(removable)
    messages.success(request, ngettext("%d producer is removed.", "%d producers are removed.", count) % count)
    return redirect(request.get_full_path())


def new_producer(request: HttpRequest, slug: str) -> HttpResponse:
    collection = collection_for(request.user, Ability.CURATE, slug)
    form = ProducerForm(collection, None, request.POST or None, request.GET.get("type"))
    if form.is_valid():
        with errors_on(form):
            data = form.cleaned_data
            producer = producers.add_producer(collection, data["name"], data["type"], form.own_values())
            return done(request, producer, _("The producer is listed."))
    context = {"collection": collection, "form": form, "heading": _("List a producer")}
    return render(request, "collection/sites/details.html", context)


def producer_page(request: HttpRequest, pk: int) -> HttpResponse:
    producer = producer_for(request.user, Ability.NOMINATE if request.method == "POST" else Ability.VIEW, pk=pk)
    if producer.merged_into:
        return redirect(producer.merged_into)
    form = FoundSiteForm(request.POST or None)

    def add_site() -> None:
        if not producer.sites.exists():
            Producer.objects.filter(pk=pk).update(listed=True)
        nominate(producer.collection, Proposal(**form.cleaned_data, producer=producer), signed_in(request))

    if succeeds(form, add_site):
        site = producer.collection.seeds.get(key=seed_key(form.cleaned_data["url"])).site
        return done(request, site, _("The site is nominated, and awaits a decision."))
    context = {"form": form, "producer": producer, "values": stored_values(producer)}
    return page_about(request, producer, "producer", sites=producer.sites.order_by("pk"), **context)


def edit_producer(request: HttpRequest, pk: int) -> HttpResponse:
    producer = producer_for(request.user, Ability.CURATE, pk=pk)
    form = ProducerForm(producer.collection, producer, request.POST or None, request.GET.get("type"))
    if page := ask_before_retyping(request, form):
        return page
    if succeeds(form, lambda: form.save(signed_in(request))):
        return done(request, producer)
    return page_about(request, producer, "details", form=form, heading=_("Edit the producer"))


def merge_producer(request: HttpRequest, pk: int) -> HttpResponse:
    producer = producer_for(request.user, Ability.CURATE, pk=pk)
    if producer.merged_into:
        return redirect(producer.merged_into)
    form = ProducerMergeForm(producer, request.GET.get("q", producer.name), request.POST or None)
    if form.is_valid():
        kept = form.cleaned_data["kept"]
        user = signed_in(request)
        title = _("Merge “%(merged)s” into “%(kept)s”?") % {"merged": producer, "kept": kept}
        effect = _(
            "Each site keeps its own record, captures and access. Each contact can then answer for all the sites. "
            "This cannot be undone."
        )
        with errors_on(form):
            page = merge_if_confirmed(
                request, producer.collection, title, str(effect), lambda: [merge_producers(producer, kept, user)]
            )
            return page or done(request, kept, _("The two are now one producer."))
    return page_about(request, producer, "merge_producer", form=form, heading=_("Merge into another producer"))


@require_POST
def forget_name(request: HttpRequest, pk: int) -> HttpResponse:
    producer = producer_for(request.user, Ability.CURATE, former_names=pk)
    former = producer.former_names.get(pk=pk)
    title = _("Remove the former name “%s”?") % former.name
    effect = _("Its sites are no longer found by that name. This cannot be undone.")
    question = Question(title, effect, _("Remove the name"), producer.get_absolute_url())
    if page := ask_first(request, question, collection=producer.collection):
        return page
    producers.forget_name(former, signed_in(request))
    return done(request, producer, _("The former name is removed."))


def new_contact(request: HttpRequest, pk: int) -> HttpResponse:
    return _contact_page(request, Contact(producer=producer_for(request.user, Ability.CURATE, pk=pk)))


def edit_contact(request: HttpRequest, pk: int) -> HttpResponse:
    return _contact_page(request, producer_for(request.user, Ability.CURATE, contacts=pk).contacts.get(pk=pk))


def _contact_page(request: HttpRequest, contact: Contact) -> HttpResponse:
    found = contact.producer.sites.filter(state__in=producers.FOUND)[:2]
    home: Site | Producer = found[0] if len(found) == 1 else contact.producer
    if contact.pk and request.POST.get("action") == "remove":
        title = _("Remove the contact %s?") % contact.address
        effect = _("Gleanery keeps no note of it, nor of whether it works. This cannot be undone.")
        question = Question(title, effect, _("Remove the contact"), request.path)
        if page := ask_first(request, question, collection=home.collection):
            return page
        contacts.remove_contact(contact, signed_in(request))
        return done(request, home, _("The contact is removed."))
    form = ContactForm(request.POST or None, instance=contact)

    def save() -> None:
        if contact.pk:
            form.stored()
        contacts.save_contact(contact, signed_in(request))

    heading = _("Change a contact") if contact.pk else _("Add a contact")
    if succeeds(form, save):
        return done(request, home)
    return page_about(request, home, "contact", form=form, heading=heading)
