"""Rules on whether the pages are the site, or something that stands in its place.

Such pages are short. So a long page that merely speaks of errors is left alone.
"""

import re
from collections.abc import Callable

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from crawler.content.parking import ONE_NOTICE, PARKERS, SHORT, VERY_SHORT, any_of, first_match, parked_sign
from crawler.urls import without_route
from qa.checks.text import Reading
from qa.models import Severity
from qa.rules.base import Facts, Seen, serious_if, some

_CHALLENGE = any_of(
    r"just a moment\W*$|^just a moment|checking (your browser|if the site connection)|attention required",
    r"(verify(ing)?|confirm|prove|sure) (that )?you('re| are) (a human|human|not a (ro)?bot)|are you a (robot|human)",
    r"(complete|solve) the (security check|captcha)|enable javascript and cookies|pardon our interruption",
    r"access (to this page )?(has been |is )?denied|request (unsuccessful|(was |has been )?(blocked|rejected))",
    r"you have been blocked|unusual traffic|ddos protection|bot verification|human verification|press (&|and) hold",
)
_CHALLENGERS = any_of(r"cf[-_]chl|_Incapsula_Resource|captcha-delivery\.com|px-captcha|awswaf|sgcaptcha|ddos-guard")
_CAPTCHA = any_of(r"g-recaptcha|h-captcha|cf-turnstile")
_SIGN_IN = any_of(
    r"\b(log|sign)[ _-]?(in|on)\b|password|members? only|private|protected|authenticat|anmeld|connexion|iniciar sesi"
)
_NOT_FOUND = any_of(
    r"^\W*(error\W*)?404\b|\berror 404\b|\b404 error|\bnot found\b|\bno such (page|site|user)|nothing (was )?found",
    r"(page|site|blog|article|content|account|file|url)\b[^.]{0,50}\b(does ?n[o'’]t exist|no longer (exists|available)"
    r"|(can ?n[o'’]t|can['’]t|could ?n[o'’]t) be found|(has been|was) (removed|deleted)|is ?n[o'’]t available)",
    r"(can ?n[o'’]t|can['’]t|could ?n[o'’]t) (seem to )?find (that|the|this|what)",
    r"nicht gefunden|introuvable|non trouvée|no encontrada|não encontrada|non trovata|niet gevonden",
)


def parked(facts: Facts) -> Seen | None:
    front = facts.evidence.front
    sign = first_match(PARKERS, facts.evidence.front_url) if _has_moved(facts) else ""
    if front and not sign:
        sign = parked_sign(front.visible, front.markup)
    if not sign:
        return None
    text = _("The address shows a page of a domain dealer or a hosting company, not the site.")
    return Seen(Severity.SERIOUS, text, [f"“{sign}”", facts.evidence.front_url], "retire")


def blocked(facts: Facts) -> Seen | None:
    evidence = facts.evidence
    row = evidence.rows.get(evidence.front_url)
    sign = evidence.front and (_challenge(evidence.front) or _sign_in(evidence.front, facts))
    if not sign and row and row.status in (401, 403, 429):
        sign = next((seed.problem for seed in evidence.outcome.seeds if seed.problem), "")
    if sign:
        text = _("The crawler was shown a challenge or a sign-in page instead of the site.")
        return Seen(Severity.SERIOUS, text, [sign, evidence.front_url], "refer")
    signs, is_most = _inner_pages(facts, _challenge)
    text = _("The crawler was shown a challenge instead of some pages.")
    return Seen(serious_if(is_most), text, some(signs), "recapture") if signs else None


def soft_404(facts: Facts) -> Seen | None:
    evidence = facts.evidence
    if evidence.has_failed or facts.is_stand_in:
        return None
    if evidence.front and (sign := _not_found(evidence.front)):
        text = _("The front page says that it was not found, though the server reported success.")
        return Seen(Severity.SERIOUS, text, [sign, evidence.front_url], "add-seed")
    signs, _is_most = _inner_pages(facts, _not_found)
    twin = evidence.readings.get(evidence.twins[0].url) if evidence.twins else None
    if twin and (sign := _not_found(twin)):
        signs = list(dict.fromkeys([*signs, *(f"{row.url}: {sign}" for row in evidence.twins)]))
    if not signs:
        return None
    text = ngettext(
        "At least %d page says that it was not found, though the server reported success.",
        "At least %d pages say that they were not found, though the server reported success.",
        len(signs),
    )
    return Seen(Severity.WARNING, text % len(signs), some(signs), "refer")


def _has_moved(facts: Facts) -> bool:
    return facts.evidence.front_url != without_route(facts.evidence.capture.seed_url)


def _inner_pages(facts: Facts, test: Callable[[Reading], str]) -> tuple[list[str], bool]:
    """Return the signs on the inner pages that were read, and whether most of these pages have one."""
    read = [page for row in facts.evidence.steady_sample[1:] if (page := facts.evidence.readings.get(row.url))]
    signs = [f"{page.url}: {sign}" for page in read if (sign := test(page))]
    return signs, len(signs) > 1 and 2 * len(signs) > len(read)


def _challenge(page: Reading) -> str:
    if len(page.text) >= VERY_SHORT:
        return _found(_CHALLENGE, page.title) if len(page.text) < SHORT else ""
    is_bare = len(page.text) < 200 and len(page.elements("input")) < 2  # not a contact form with a captcha
    sign = _found(_CHALLENGE, page.title, page.heading, page.text) or _found(_CHALLENGERS, page.markup)
    return sign or (_found(_CAPTCHA, page.markup) if is_bare else "")


def _sign_in(page: Reading, facts: Facts) -> str:
    """Return the sign of a page that is only a sign-in form. A sign-in box in a corner does not count."""
    input_types = ((each.get("type") or "").lower() for each in page.elements("input"))
    if len(page.text) >= SHORT or "password" not in input_types:
        return ""
    names = [page.title, page.heading, page.url if _has_moved(facts) else ""]
    return _found(_SIGN_IN, *names) or (_("It asks for a password.") if len(page.text) < 200 else "")


def _not_found(page: Reading) -> str:
    if len(page.text) >= SHORT:
        return ""
    return _found(_NOT_FOUND, page.title, page.heading, page.text if len(page.text) < ONE_NOTICE else "")


def _found(pattern: re.Pattern[str], *texts: str) -> str:
    """Return a quotation of the first match, or ""."""
    match = first_match(pattern, *texts)
    return f"“{match}”" if match else ""
