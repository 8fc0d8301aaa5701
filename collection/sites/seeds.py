"""A site's seeds over time. When a producer moves to a new address, it stays one site and one record."""

from datetime import date

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from collection.models import Collection, Seed, Site
from collection.signals import sites_adjusted
from collection.sites.listings import require_home
from collection.sites.seed_keys import clean_seed, seed_key
from collection.sites.states import announce_change, described, lock
from collection.timeline import Actor, note

MAX_SEEDS = 500  # of one site


@transaction.atomic
def add_seed(site: Site, url: str, actor: Actor, starts_on: date | None = None, ends_on: date | None = None) -> Seed:
    """Add a seed. If the site has it in another spelling, or once had it, that seed takes this spelling and dates."""
    try:
        url = clean_seed(url)
    except ValidationError as error:
        raise ValidationError({"url": error.messages}) from None
    Collection.objects.select_for_update().get(pk=site.collection_id)  # as an import does before it adds a seed
    lock(site)
    require_home(site)
    known = Seed.objects.filter(collection=site.collection_id, key=seed_key(url)).first()
    if known and known.site_id != site.pk:
        message = _("This address belongs to another site, %(site)s. If the two are one site, merge them.")
        raise ValidationError({"url": message % {"site": described(known.site)}})
    if known and known.url == url and known.is_current:
        raise ValidationError({"url": _("The site already has this seed.")})
    if not known and site.seeds.count() >= MAX_SEEDS:
        raise ValidationError({"url": _("A site has at most %(most)d seeds.") % {"most": MAX_SEEDS}})
    _check_dates(starts_on, ends_on)
    seed = known or Seed(site=site, collection_id=site.collection_id, key=seed_key(url))
    text = _("Seed %(old)s is now %(seed)s") if known else _("Seed added: %(seed)s")
    old = _in_words(seed)
    seed.url, seed.starts_on, seed.ends_on = url, starts_on, ends_on
    seed.save()
    _changed(site, actor, "seed-added", text % {"old": old, "seed": _in_words(seed)})
    return seed


@transaction.atomic
def move_site(site: Site, url: str, actor: Actor, on: date | None = None) -> Seed:
    """Replace the site's main seed with `url`, from this day or today."""
    lock(site)
    old = site.seeds.get(key=seed_key(site.url))
    on = on or timezone.localdate()
    new = add_seed(site, url, actor, on)
    if new == old:
        date_seed(new, old.starts_on, None, actor)
    elif not old.has_ended:
        end_seed(old, actor, on)
        if new.is_current:
            make_main(new, actor)
    site.refresh_from_db()
    return new


def end_seed(seed: Seed, actor: Actor, on: date | None = None) -> None:
    """Stop capturing a seed from this day, or today. Earlier captures of it stay with the site."""
    on = on or timezone.localdate()
    date_seed(seed, seed.starts_on and min(seed.starts_on, on), on, actor)


@transaction.atomic
def date_seed(seed: Seed, starts_on: date | None, ends_on: date | None, actor: Actor) -> None:
    _check_dates(starts_on, ends_on)
    lock(seed.site)
    if (seed.starts_on, seed.ends_on) != (starts_on, ends_on):
        seed.starts_on, seed.ends_on = starts_on, ends_on
        seed.save(update_fields=["starts_on", "ends_on"])
        text = _("Seed ended: %(seed)s") if seed.has_ended else _("Seed's dates changed: %(seed)s")
        _changed(seed.site, actor, "seed-ended" if seed.has_ended else "seed-dated", text % {"seed": _in_words(seed)})


@transaction.atomic
def make_main(seed: Seed, actor: Actor) -> None:
    """Make this the main seed: the address that lists and the record show, and the first that a capture fetches."""
    lock(seed.site)
    if not seed.is_current:
        raise ValidationError(_("Only a seed that is being captured now can be the main one."))
    if seed.site.url != seed.url:
        _set_main(seed.site, seed, actor)
        announce_change([seed.site_id], actor)


@transaction.atomic
def remove_seed(seed: Seed, actor: Actor) -> None:
    """Delete a seed that was a mistake. One that was once right should be ended instead."""
    lock(seed.site)
    if seed.site.seeds.count() == 1:
        raise ValidationError(_("A site needs at least one seed. Add the right one first, or deactivate the site."))
    seed.delete()
    _changed(seed.site, actor, "seed-removed", _("Seed removed: %(seed)s") % {"seed": seed.url})


def follow_dates() -> None:
    """Give a new main seed to each site whose own has reached its end date."""
    ended = Seed.objects.filter(ends_on__lte=timezone.localdate(), url__exact=OuterRef("url"), site=OuterRef("pk"))
    for site in Site.objects.filter(Exists(ended), Exists(Seed.objects.current().filter(site=OuterRef("pk")))):
        with transaction.atomic():
            lock(site)
            settle_main_seed(site, None)
            announce_change([site.pk], None)


def settle_main_seed(site: Site, actor: Actor) -> None:
    """Make the latest seed in use the main one, if the main seed is out of use."""
    key = seed_key(site.url)
    best = max(site.seeds.all(), key=lambda s: (s.is_current, s.key == key, s.starts_on or date.min, s.pk))
    if best.url != site.url:
        _set_main(site, best, actor)


def _changed(site: Site, actor: Actor, kind: str, text: str) -> None:
    note([site.pk], actor, kind, text)
    settle_main_seed(site, actor)
    announce_change([site.pk], actor)


def _set_main(site: Site, seed: Seed, actor: Actor) -> None:
    site.url = seed.url
    site.save(update_fields=["url"])
    note([site.pk], actor, "main-seed", _("The main seed is now %(seed)s") % {"seed": seed.url})
    sites_adjusted.send(Site, site_ids=[site.pk], actor=actor)


def _check_dates(starts_on: date | None, ends_on: date | None) -> None:
    if starts_on and ends_on and ends_on < starts_on:
        raise ValidationError({"ends_on": _("A seed cannot end before it starts.")})


def _in_words(seed: Seed) -> str:
    dates = ((_("from %s"), seed.starts_on), (_("until %s"), seed.ends_on))
    return ", ".join([seed.url, *(words % date_format(day, "j M Y") for words, day in dates if day)])
