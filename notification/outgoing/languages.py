"""The language in which an owner is written to."""

from collections.abc import Sequence

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from collection.models import Site
from collection.timeline import Actor, note
from core.batches import batches
from core.languages.catalogues import archives_language, best_match, offered
from core.languages.formats import english_name, tag_for
from notification.models import Notice, Progress


def language_for(address: str, site_ids: Sequence[int]) -> str:
    """Return the language that somebody has chosen, or else the sites' language, or else the archive's."""
    return chosen_language(address, site_ids) or _language_of_sites(site_ids) or archives_language()


def chosen_language(address: str, site_ids: Sequence[int]) -> str:
    """Return the owner's own choice, or else what staff have set, or "" if nobody has chosen."""
    codes = offered()
    own = owners_choice(address)
    if own in codes:
        return own
    set_by_staff: set[str] = set()
    for batch in batches(site_ids):
        set_by_staff.update(
            Progress.objects.filter(site__in=batch, language__in=codes).values_list("language", flat=True)
        )
    if len(set_by_staff) > 1:
        return archives_language()
    return set_by_staff.pop() if set_by_staff else ""


def _language_of_sites(site_ids: Sequence[int]) -> str:
    """Return the one language of these sites, or "" if they have several or one that is not offered."""
    codes = offered()
    found = set()
    for batch in batches(site_ids):
        sites = Site.objects.filter(pk__in=batch)
        for of_page, of_record in sites.values_list("record__page_language", "record__language").distinct():
            if of_page or of_record:
                found.add(best_match(tag_for(of_page or of_record), codes))
    return found.pop() if len(found) == 1 else ""


def owners_choice(address: str) -> str:
    chosen = Notice.objects.filter(address=address).exclude(owners_language="")
    return chosen.values_list("owners_language", flat=True).first() or ""


def record_owners_choice(notice: Notice, language: str) -> None:
    """Keep the choice for this address, in every collection."""
    Notice.objects.filter(address=notice.address).exclude(owners_language="").update(owners_language="")
    Notice.objects.filter(pk=notice.pk).update(owners_language=language)


def staff_choice(site: Site) -> str:
    return Progress.objects.filter(site=site).values_list("language", flat=True).first() or ""


@transaction.atomic
def set_language(site: Site, language: str, actor: Actor) -> None:
    """Set the language of the letters about a site. An empty one leaves it to be chosen."""
    if language:
        check_language(language)
    if language != staff_choice(site):
        Progress.objects.update_or_create(site=site, defaults={"language": language})
        name = english_name(language) if language else _("chosen automatically")
        note([site.pk], actor, "letter-language", _("Language of letters to the owner: %s") % name)


def check_language(language: str) -> None:
    if language not in offered():
        raise ValidationError({"language": _("Choose one of: %s.") % ", ".join(offered())})
