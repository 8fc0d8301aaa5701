"""Try signing in: one sign-in by a crawl worker, with a picture of the result."""

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from appraisal.live_checks.http_client import JobContext
from appraisal.models import SignInTrial
from collection.models import Site, SitePassword
from collection.profiles.crawl_settings import SettingsMaker, with_capture_details
from collection.sites import credentials
from collection.sites.states import lock
from collection.timeline import Actor, note
from crawler.outcome import CONFIRMED, UNCONFIRMED
from crawler.signin.credentials import SignIn
from crawler.signin.failures import Failure
from crawler.statuses import Cancelled


@transaction.atomic
def ask_for(site: Site, actor: Actor) -> SignInTrial:
    """Ask for a trial. Since a person asks, an earlier failure does not prevent it."""
    lock(site)  # a double click must not try twice
    stored = SitePassword.objects.filter(site=site).first()
    if not stored or not stored.signs_in:
        raise ValidationError(_("Enter a sign-in page with a user name and a password, or cookies, first."))
    trial = SignInTrial.objects.filter(site=site).first()
    if trial and trial.is_due:
        return trial
    credentials.allow_another_try(stored)
    note([site.pk], actor, "sign-in-tried", _("Signing in is tried"))
    fresh = {"password": stored, "due_at": timezone.now(), "result": "", "message": "", "picture": None}
    return SignInTrial.objects.update_or_create(site=site, defaults=fresh)[0]


def run(trial: SignInTrial, context: JobContext) -> None:
    from crawler.signin.trial import try_signing_in  # only a crawl worker needs all that this loads

    site = with_capture_details(Site.objects.filter(pk=trial.site_id)).get()
    sign_in = credentials.credentials_for([site.pk]).get(site.pk)
    crawl_settings = SettingsMaker().settings_for(site)
    if not isinstance(sign_in, SignIn) or not crawl_settings.seeds:
        end(trial, Failure.UNREACHABLE, _("The site has no seed for which the sign-in was entered."))
        return
    try:
        error, is_confirmed, picture = try_signing_in(
            sign_in, crawl_settings, settings.NETWORK_GUARD, context.gate, context.cancel
        )
    except Cancelled:
        if not context.leaving.is_set():
            end(trial, Failure.UNREACHABLE, _("The site took too long to answer, or no browser came free."))
        return
    if error:
        credentials.note_failure(site.pk, error.failure)
        end(trial, error.failure, str(error), picture)
    elif is_confirmed:
        end(trial, CONFIRMED, _("Signing in works."), picture)
    else:
        message = _("Nothing went wrong, but the first page looks the same as it does to a stranger.")
        end(trial, UNCONFIRMED, message, picture)


def end(trial: SignInTrial, result: str, message: str, picture: bytes = b"") -> None:
    trial.ours().update(due_at=None, tried_at=timezone.now(), result=result, message=message, picture=picture or None)
