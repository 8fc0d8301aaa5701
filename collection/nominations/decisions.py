"""Nominating a site, and deciding on nominations. Functions that take several skip those already decided."""

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from collection.models import Bucket, Collection, Nomination, NominationMessage, Producer, Site
from collection.models.nominations import MAX_TEXT
from collection.nominations import held_contacts
from collection.nominations.news import REACHABLE, tell, tell_the_merged
from collection.nominations.proposals import Proposal, nominate_all
from collection.permissions import Ability, collections_for
from collection.profiles import Profile
from collection.profiles.crawl_settings import profile_of
from collection.profiles.descriptions import describe
from collection.profiles.inherited import default_frequency
from collection.signals import sites_adjusted, sites_approved
from collection.sites.listing_actions import list_where_collected, possible_homes
from collection.sites.merge import Merger, merge_sites
from collection.sites.seed_keys import seed_key
from collection.sites.seeds import add_seed, make_main, remove_seed
from collection.sites.states import announce_change, lock, update
from collection.timeline import Actor, note
from core.batches import batches
from core.languages.choice import in_english
from core.text import printable

State = Nomination.State


def nominate(collection: Collection, proposal: Proposal, actor: Actor) -> Nomination:
    """Nominate a site. Raise ValidationError if the collection is closed, or has the site and has not rejected it."""
    if collection.closed_at:
        raise ValidationError(_("This collection is closed, and takes no nominations."))
    if stored := nominate_all(collection, [proposal], actor):
        return stored[0]
    if again := nominate_again(collection, proposal, actor):
        return again
    site = collection.seeds.get(key=seed_key(proposal.url)).site
    message = _("This collection already has this site: %(site)s (%(state)s).")
    details = {"site": site, "state": site.get_state_display().lower()}
    raise ValidationError({"url": ValidationError(message % details, code="duplicate")})


@transaction.atomic
def add(collection: Collection, proposal: Proposal, actor: Actor) -> Site:
    """Nominate and approve in one step, for someone who may decide. Raise ValidationError as `nominate` does."""
    nomination = nominate(collection, proposal, actor)
    approve(Nomination.objects.filter(pk=nomination.pk), actor)
    return Site.objects.get(pk=nomination.site_id)


@transaction.atomic
def nominate_again(collection: Collection, proposal: Proposal, actor: Actor) -> Nomination | None:
    """Put a rejected site in the queue under a new nomination. Return None if the site is not a rejected one."""
    rejected = collection.sites.filter(seeds__key=proposal.key, state=Site.State.REJECTED)
    site = rejected.select_for_update(of=["self"]).first()
    if not site:
        return None
    update([site.pk], state=Site.State.NOMINATED)
    note([site.pk], actor, "nominated", _("Nominated again"))
    return site.nominations.create(
        nominator=actor,
        seed_key=proposal.key,
        reason="\n".join(filter(None, [proposal.reason, *_details_in_words(proposal)])),
        held_contacts=held_contacts.as_held(proposal.contacts),
    )


def _details_in_words(proposal: Proposal) -> list[str]:
    """Return what else a repeat says. The site keeps its own details, and whoever decides can compare them."""
    details: dict[object, object] = {
        _("Producer"): proposal.name or proposal.producer,
        _("Producer type"): proposal.producer_type,
        **{field.label: "; ".join(map(str, chosen)) for field, chosen in proposal.values.items()},
        _("Profile"): proposal.profile and describe(proposal.profile, proposal.url),
        _("Frequency"): proposal.bucket,
    }
    lines = [f"{label}: {value}" for label, value in details.items() if value]
    return [_("Details given this time, which are not yet on the site's page:"), *lines] if lines else []


@transaction.atomic
def approve(nominations: QuerySet[Nomination], actor: Actor, *, apart: bool = False) -> int:
    """Return how many were approved. Raises ValidationError if their collection is closed.

    A site that another collection has becomes a listing of that one, unless it is to be kept `apart`.
    """
    if nominations.filter(state__in=Nomination.UNDECIDED, site__collection__closed_at__isnull=False).exists():
        raise ValidationError(_("This collection is closed, and takes no new sites. Reopen it to approve them."))
    chosen = _undecided(nominations)
    held_contacts.hand_over(chosen)
    site_ids = _move(chosen, State.APPROVED, Site.State.APPROVED, actor, _("Approved"))
    if not apart:
        list_where_collected(site_ids, actor)
    sites_approved.send(Site, site_ids=site_ids, actor=actor)
    return len(site_ids)


@transaction.atomic
def admit_as_inactive(nominations: QuerySet[Nomination], actor: Actor, text: str) -> None:
    """Approve sites without asking for any capture of them. `text` says why, on their timelines."""
    site_ids = _move(_undecided(nominations), State.APPROVED, Site.State.INACTIVE, actor, text)
    homes = possible_homes(actor)
    if actor:  # what is imported goes to the home, where they must be able to release it
        homes = homes.filter(collection__in=collections_for(actor, Ability.CURATE))
    list_where_collected(site_ids, actor, homes)
    sites_approved.send(Site, site_ids=site_ids, actor=actor)


@transaction.atomic
def reject(nominations: QuerySet[Nomination], actor: Actor, reason: str) -> int:
    reason = _required(reason, "reason", _("Give a reason for rejecting."))
    text = _("Rejected: %(reason)s") % {"reason": reason}
    chosen = _undecided(nominations)
    _move(chosen, State.REJECTED, Site.State.REJECTED, actor, text, reason)
    held_contacts.take_back(chosen)
    return len(chosen)


@transaction.atomic
def ask(nominations: QuerySet[Nomination], actor: Actor, question: str) -> int:
    """Return nominations with a question. One that a command made has nobody to answer, and stays where it is."""
    question = _required(question, "question", _("Write the question for the nominator."))
    text = _("Returned with a question: %(question)s") % {"question": question}
    chosen = _undecided(nominations.filter(REACHABLE))
    return len(_move(chosen, State.RETURNED, Site.State.NOMINATED, actor, text, question))


@in_english()
@transaction.atomic
def answer(nomination: Nomination, actor: Actor, text: str) -> None:
    """Store the nominator's answer, and put the nomination back in the queue."""
    text = _required(text, "answer", _("Write your answer."))
    if not Nomination.objects.filter(pk=nomination.pk, state=State.RETURNED).update(state=State.PENDING, answer=""):
        raise ValidationError({"answer": _("This nomination is no longer waiting for an answer.")})
    NominationMessage.objects.create(nomination=nomination, text=text, from_nominator=True)
    note([nomination.site_id], actor, "answered", _("The nominator answered: %(answer)s") % {"answer": text})


@transaction.atomic
def reconsider(nominations: QuerySet[Nomination], actor: Actor) -> int:
    """Put rejected nominations back in the queue."""
    chosen = _locked(nominations.filter(state=State.REJECTED, site__state=Site.State.REJECTED), State.REJECTED)
    latest = {site_id: pk for pk, site_id in chosen.items()}  # a site may have been rejected twice
    chosen = {pk: site_id for site_id, pk in latest.items()}
    return len(_move(chosen, State.PENDING, Site.State.NOMINATED, actor, _("Put back in the queue")))


@transaction.atomic
def merge(nominations: QuerySet[Nomination], kept: Site, actor: Actor) -> list[Merger]:
    """Merge the nominated sites into `kept`. `collection.nominations.news` closes the nominations, as in any merge."""
    site_ids = set(_undecided(nominations.exclude(site=kept)).values())
    return [merge_sites(site, kept, actor) for site in Site.objects.filter(pk__in=site_ids).order_by("pk")]


@transaction.atomic
def separate(nomination: Nomination, actor: Actor) -> None:
    """Give the site a producer of its own, of the same name and type, because it was taken for a namesake's."""
    site = _undecided_site(nomination)
    namesake = site.producer
    if not has_known_producer(site):
        raise ValidationError(_("The site already has a producer of its own."))
    site.producer = Producer.objects.create(collection=site.collection, name=namesake.name, type=namesake.type)
    site.save(update_fields=["producer"])
    note([site.pk], actor, "edited", _("Separated from another producer with the same name"))
    announce_change([site.pk], actor)


def has_known_producer(site: Site) -> bool:
    """Return whether the site's producer is known apart from this site."""
    return site.producer.listed or site.producer.sites.exclude(pk=site.pk).exclude(state=Site.State.MERGED).exists()


@transaction.atomic
def adjust(nomination: Nomination, actor: Actor, url: str, profile: Profile | None, bucket: Bucket | None) -> bool:
    """Change what an undecided nomination asks for, and return whether it differs. `url` is from `clean_seed`."""
    site = _undecided_site(nomination)
    if (url, profile, bucket) == (site.url, site.profile, site.bucket):
        return False
    if url != site.url:
        _correct_seed(site, url, actor)
    if profile != site.profile:
        site.profile = profile
        text = _("Profile adjusted. %s")
        private_text = text % describe(profile_of(site), url, with_reason=True)
        note([site.pk], actor, "profile", text % describe(profile_of(site), url), private_text)
    if bucket != site.bucket:
        site.bucket = bucket
        frequency = bucket or _("the default (%s)") % default_frequency(site.collection, site.producer.type)
        note([site.pk], actor, "frequency", _("Frequency adjusted: %s") % frequency)
    site.save(update_fields=["profile", "bucket"])
    announce_change([site.pk], actor)
    sites_adjusted.send(Site, site_ids=[site.pk], actor=actor)
    return True


def _correct_seed(site: Site, url: str, actor: Actor) -> None:
    old = site.seeds.get(key=seed_key(site.url))
    new = site.seeds.filter(url=url).first() or add_seed(site, url, actor)
    if new != old:
        make_main(new, actor)
        remove_seed(old, actor)
    site.refresh_from_db()


def _required(text: str, field: str, if_missing: str) -> str:
    text = printable(text).strip()
    if not text or len(text) > MAX_TEXT:
        raise ValidationError({field: _("Write at most %d characters.") % MAX_TEXT if text else if_missing})
    return text


def _undecided_site(nomination: Nomination) -> Site:
    """Lock the nomination and its site, and return the site. Raise ValidationError if it has been decided."""
    if not _undecided(Nomination.objects.filter(pk=nomination.pk)):
        raise ValidationError(_("This nomination has been decided. Make any change on the site's page."))
    lock(nomination.site)
    return nomination.site


def _undecided(nominations: QuerySet[Nomination]) -> dict[int, int]:
    return _locked(nominations, *Nomination.UNDECIDED)


def _locked(nominations: QuerySet[Nomination], *states: str) -> dict[int, int]:
    """Lock the nominations in these states, so that only one of two deciders acts. Return their sites' ids by id."""
    chosen = Nomination.objects.filter(pk__in=nominations.values("pk"), state__in=states)
    return dict(chosen.select_for_update().order_by("pk").values_list("pk", "site_id"))


def _move(site_of: dict[int, int], state: str, site_state: str, actor: Actor, text: str, why: str = "") -> list[int]:
    decided_at = None if state in Nomination.UNDECIDED else timezone.now()
    for batch in batches(site_of):
        Nomination.objects.filter(pk__in=batch).update(state=state, answer=why, decided_at=decided_at)
    site_ids = list(site_of.values())
    update(site_ids, state=site_state)
    note(site_ids, actor, "reconsidered" if state == State.PENDING else str(state), text)
    tell(site_of, actor, text, even_the_actor=state == State.RETURNED)
    if state != State.RETURNED:
        tell_the_merged(site_ids, actor, text)
    return site_ids
