"""Closing again what a snapshot says is closed. What it says is open stays as it is."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from typing import Any, TypeVar

from django.db import transaction
from django.db.models import Model, Q
from django.utils import timezone
from django.utils.translation import gettext as _

from access.models import Audience, Permission, PolicyDetails, Span, Takedown, UnlistedLink
from access.policy import launches, permissions, surt_ranges, takedowns, unlisted_links
from access.policy.decision import listed
from access.policy.move_guard import keep_closed
from access.policy.rules import today
from access.policy.staff_only import close_capture, unlist_pages
from access.policy.surt_ranges import in_ranges, refresh_sites
from access.policy.withholding import set_withheld
from acquisition.models import Capture, Resource
from catalog.models import Record
from catalog.records.publication import withdraw
from collection.models import Collection, Site
from collection.sites.listed_details import mark_private
from core.web.pieces import moment
from preservation.closures.people import shut_out_again
from preservation.closures.snapshot import POLICY_TERMS, SPAN_TERMS
from preservation.erasure.coverage import Cover, column, other_scheme
from preservation.erasure.ledger import account_for, take_up_orders, unknown_orders
from preservation.models import Erasure

M = TypeVar("M", bound=Model)
Snapshot = dict[str, Any]

_OPEN_SOON = Q(withheld=False) | Q(sorting__releases=True)  # captures that are not withheld, or only until sorted
_STRICTNESS = [Collection.Policy[name].value for name in ("OPEN", "OPT_OUT", "LEGAL_DEPOSIT", "OPT_IN")]


def reapply(snapshot: Snapshot) -> list[str]:
    """Apply each closure that the database lacks, and return a line about each."""
    take_up_orders(_order_files(snapshot))
    with transaction.atomic():
        steps = (
            _collections,
            _sites,
            _moves,
            _divided,
            _captures,
            _signed_in,
            _takedowns,
            _lost_spans,
            _links,
            _people,
        )
        return [line for step in steps for line in step(snapshot)]


@transaction.atomic
def close_for_erasures(snapshot: Snapshot) -> list[str]:
    """Take down what the erasures that the database lacks would destroy, and return a line about each takedown."""
    collection = Collection.objects.order_by("pk").first()
    if not collection:
        return []
    reason = _(
        "An erasure of %s covers this, and was not carried out: it was ordered in another restored archive, which may "
        "have been a rehearsal. An administrator should order the erasure again, or lift this takedown."
    )
    lines = []
    for erasure in unknown_orders(_order_files(snapshot)):
        for takedown in _takedowns_for(erasure):
            takedown.collection = collection
            takedown.reason = reason % moment(erasure.ordered_at)
            if not takedowns.same_in_force(takedown):
                takedowns.put_in_force(takedown, surt_ranges.of_takedown(takedown))
                lines.append(f"{_('Taken down: %s') % takedown.url} ({collection}). {takedown.reason}")
    return lines


def _takedowns_for(erasure: Erasure) -> Iterator[Takedown]:
    """Yield unsaved takedowns that together close all that an erasure covers."""
    ends = [erasure.captured_until, erasure.lifted_at and timezone.localdate(erasure.lifted_at)]
    dates = {"captured_from": erasure.captured_from, "captured_until": min(filter(None, ends), default=None)}
    for address in erasure.addresses:
        if address.startswith("*."):
            yield Takedown(url=f"http://{address[2:]}/", extent=Takedown.Extent.DOMAIN, **dates)
        elif not other_scheme(address):  # those are not in the index
            extent = Takedown.Extent.PREFIX if address.endswith("*") else Takedown.Extent.URL
            yield Takedown(url=address.removesuffix("*"), extent=extent, **dates)
    if erasure.same_content:
        cover = Cover(erasure)
        for url in sorted(set(column("url", "pk", cover.going() - cover.named()))):
            yield Takedown(url=url)


def _order_files(snapshot: Snapshot) -> dict[str, bytes]:
    return {name: text.encode() for name, text in snapshot["erasures"].items()}


def _built(model: type[M], values: dict[str, Any]) -> M:
    """Return an unsaved row, with its dates read back from their text."""
    fields = {field.attname: field for field in model._meta.concrete_fields}
    return model(**{name: fields[name].to_python(value) for name, value in values.items()})


def _collections(snapshot: Snapshot) -> Iterator[str]:
    for later in snapshot["collections"]:
        collection = Collection.objects.filter(slug=later["slug"]).first()
        if not collection:
            continue
        both = (permissions.details_of(collection), _built(PolicyDetails, later["details"]))
        details = permissions.longer_embargo(*both) | {"notice_days": max(each.notice_days for each in both)}
        policy = max(collection.policy, later["policy"], key=_STRICTNESS.index)
        if policy != collection.policy or any(getattr(both[0], name) != details[name] for name in POLICY_TERMS):
            permissions.set_policy(collection, None, policy, **details)
            yield f"{collection}: {' '.join(permissions.policy_in_words(collection))}"
        audience = min(both[0].datasets, later.get("datasets", both[0].datasets), key=Audience.values.index)
        if audience != both[0].datasets:
            permissions.set_dataset_audience(collection, None, audience)
            yield _("%s: who may download datasets") % collection
        launched = collection.producer_types.exclude(launched_at=None).exclude(pk__in=later["launched_types"])
        if later["is_launched"]:
            continue
        for kind in [None] if collection.launched_at else list(launched):
            launches.undo_launch(collection, None, kind)
            yield _("Launch undone: %s") % (kind or collection)


def _sites(snapshot: Snapshot) -> Iterator[str]:
    """Apply answers, embargoes, overrides and withdrawals. A site that was merged later gets those of the kept one."""
    decided = {values["site_id"]: values for values in snapshot["permissions"]}
    withdrawals = dict(snapshot["withdrawals"])
    private = set(snapshot.get("private", ()))
    merged_into = {pk: kept for pk, _made, kept in snapshot["sites"] if kept}
    made = {pk: at for pk, at, _kept in snapshot["sites"]}
    for site in Site.objects.filter(merged_into=None).select_related("permission").iterator():
        if made.get(site.pk) != str(site.created_at):
            continue
        pk = site.pk
        while pk in merged_into:
            pk = merged_into[pk]
        if pk in private:
            mark_private([site.pk])
            refresh_sites([site.pk])
        stored = getattr(site, "permission", None) or Permission(site=site)
        if pk in decided and permissions.tighten(stored, _built(Permission, decided[pk]), None):
            yield _("%s: its answer, notice, embargo or override") % site.url
        if pk in withdrawals and withdraw(Record.objects.filter(site=site), None, withdrawals[pk], drafts_too=True):
            yield _("%s: its record is withdrawn") % site.url


def _moves(snapshot: Snapshot) -> Iterator[str]:
    """Close what a later move or join closed. The site itself stays where the backup has it."""
    details = {each["slug"]: _built(PolicyDetails, each["details"]) for each in snapshot["collections"]}
    reason = _("It went to a stricter collection after the backup from which the archive was restored")
    for later in snapshot.get("moved", ()):
        sites = Site.objects.filter(pk=later["site"], created_at=later["made"], merged_into=None)
        site = sites.exclude(collection__slug=later["slug"]).first()
        if not site:
            continue
        if keep_closed(site, later["level"], details[later["slug"]], reason, None):
            yield _("%s: it is as closed as in the collection to which it went") % site.url
        if not later["is_listed"] and withdraw(Record.objects.filter(listed(via="site__"), site=site), None):
            yield _("%s: its record is withdrawn") % site.url


def _divided(snapshot: Snapshot) -> Iterator[str]:
    """Withhold the captures that have got back records which a list had moved to other sites.

    One that waits to be sorted stays withheld afterwards too: a person may have withheld what was made from it.
    """
    reason = _(
        "A seed list moved some of its files to other sites after the backup. Import it again, then release this."
    )
    for pk, requested_at, divided_at in snapshot.get("divided", ()):
        captures = Capture.objects.filter(pk=pk, requested_at=requested_at)
        if capture := captures.filter(_OPEN_SOON).exclude(sorting__divided_at__gte=divided_at).first():
            yield f"{_withhold(capture, reason)}. {reason}"


def _captures(snapshot: Snapshot) -> Iterator[str]:
    shown = Capture.objects.filter(_OPEN_SOON).exclude(state=Capture.State.DELETED)
    reason = _("It was withheld or deleted after the backup from which the archive was restored.")
    unsorted = set(snapshot.get("unsorted", ()))
    for pk, requested_at in snapshot["captures"]:
        capture = shown.filter(pk=pk, requested_at=requested_at).first()
        if capture and not (capture.withheld and pk in unsorted):  # or it waits to be sorted, as it did before
            yield _withhold(capture, reason)


def _withhold(capture: Capture, reason: str) -> str:
    set_withheld(capture, True, reason, None)
    return _("%(url)s: capture %(number)d is withheld") % {"url": capture.seed_url, "number": capture.pk}


def _signed_in(snapshot: Snapshot) -> Iterator[str]:
    reason = _("It became so after the backup from which the archive was restored.")
    for pk, requested_at in snapshot.get("staff_only", ()):
        shown = Capture.objects.filter(pk=pk, requested_at=requested_at, staff_only=False)
        capture = shown.first()
        if capture and (unlist_pages(shown, capture.site_id, None) or close_capture(capture, reason, None)):
            yield _("%(url)s: capture %(number)d is for staff only") % {"url": capture.seed_url, "number": pk}


def _takedowns(snapshot: Snapshot) -> Iterator[str]:
    for later in snapshot["takedowns"]:
        takedown = _built(Takedown, later["terms"])
        takedown.created_by = account_for(later["author"])
        yield from _take_down(takedown, later["slug"], later["spans"])


def _lost_spans(snapshot: Snapshot) -> Iterator[str]:
    """Take down what an answer or embargo closes through a site, or a seed, that is newer than the backup."""
    present = set(Span.objects.values_list("kind", "low", "high"))
    lost = defaultdict(list)
    for span in snapshot["spans"]:
        is_running = span["embargo_days"] or date.fromisoformat(span["embargo_until"] or str(date.max)) > today()
        if is_running and (span["kind"], span["low"], span["high"]) not in present:
            lost[span["slug"], span["url"]].append({name: span[name] for name in SPAN_TERMS})
    reason = _("An answer or an embargo closed this after the backup. Record that again, then lift this takedown.")
    for (slug, url), spans in lost.items():
        if Resource.objects.filter(in_ranges((span["low"], span["high"]) for span in spans)).exists():
            yield from _take_down(Takedown(url=url, extent=Takedown.Extent.SITE, reason=reason), slug, spans)


def _links(snapshot: Snapshot) -> Iterator[str]:
    for pk, created_at in snapshot.get("revoked_links", ()):
        if unlisted_links.revoke(UnlistedLink.objects.filter(pk=pk, created_at=created_at), None):
            yield _("The unlisted link no. %d is revoked") % pk


def _people(snapshot: Snapshot) -> Iterator[str]:
    if "people" in snapshot:  # 0.1.0 listed none
        yield from shut_out_again(snapshot["people"])


def _take_down(takedown: Takedown, slug: str, spans: list[dict[str, Any]]) -> Iterator[str]:
    """Put a takedown in force. It covers every collection, so another answers for it if its own is too new."""
    collection = Collection.objects.filter(slug=slug).first() or Collection.objects.order_by("pk").first()
    if not collection:
        return
    takedown.collection = collection
    if not takedowns.same_in_force(takedown):
        takedowns.put_in_force(takedown, [_built(Span, {"kind": Span.Kind.TAKEDOWN, **span}) for span in spans])
        yield _("Taken down: %s") % takedown.url
