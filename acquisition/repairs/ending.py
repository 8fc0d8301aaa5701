"""What is done for a repair when its patch ends."""

from contextlib import suppress

from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from acquisition.models import Repair, RepairItem
from acquisition.repairs import switch
from acquisition.repairs.items import recount
from crawler.explain import explain
from crawler.outcome import read_outcome

State = RepairItem.State


def conclude(repair: Repair, *, is_kept: bool) -> str:
    """Settle a repair whose engine has ended, and return a summary for the patch."""
    switch.switch_off(Repair.objects.filter(pk=repair.pk), _why_it_lapsed(repair))
    repair.refresh_from_db(fields=["why_off"])
    lost = RepairItem.UNDER_WAY if is_kept else (*RepairItem.UNDER_WAY, State.ADDED)
    repair.items.filter(state__in=lost).update(state=State.REFUSED, rule="repair-ended", entry=None)
    recount(repair)
    added = ngettext("Repair added %s file.", "Repair added %s files.", repair.added_count) % f"{repair.added_count:,}"
    text = ngettext("%s request was refused or failed.", "%s requests were refused or failed.", repair.refused_count)
    refused = text % f"{repair.refused_count:,}" if repair.refused_count else ""
    return " ".join(filter(None, [added, refused, repair.why_off]))


def _why_it_lapsed(repair: Repair) -> str:
    if repair.on_until and repair.on_until >= repair.ends_at:
        return _("It was switched off after two hours.")
    if repair.on_until and repair.on_until <= timezone.now():
        return _("It was switched off, because its page was closed.")
    with suppress(OSError, ValueError):
        ended = read_outcome(repair.patch.folder)
        if ended and ended[0].limit:
            return explain(ended[0].limit)
    return ""
