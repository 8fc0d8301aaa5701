"""Repair belongs to a review: only whoever holds the site in the queue may have it on."""

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from acquisition.models import Capture, Repair
from acquisition.repairs import switch
from core.web.pieces import person
from qa.models import Case
from qa.review import claims


@transaction.atomic
def switch_on(capture: Capture, user: User) -> Repair:
    if other := _other_reviewer(capture, user):
        raise ValidationError(_("%s is reviewing this site, and only they can repair it.") % other)
    return switch.switch_on(capture, user)


def keep_on(repair: Repair, user: User) -> None:
    if not (repair.is_on and switch.is_due_for_renewal(repair)):
        return
    if other := _other_reviewer(repair.patch.capture, user):
        switch.switch_off(Repair.objects.filter(pk=repair.pk), claims.taken_over_by(other))
    else:
        switch.keep_on(repair)


def _other_reviewer(capture: Capture, user: User) -> str:
    """Hold the site for the user if it is in the queue. Return the name of anyone else who has it."""
    cases = Case.objects.filter(site=capture.site_id)
    case = cases.first()
    if not case or claims.hold(case, user):
        return ""
    taken = cases.first()
    return person(taken.holder) if taken else ""
