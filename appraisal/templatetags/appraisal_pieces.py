from datetime import date
from typing import Any

from django import template

from acquisition.worker.presence import CRAWL, idle_queues
from appraisal.analysis import reappraisal
from appraisal.analysis.frequency_advice import Advice, with_requests
from appraisal.live_checks.archivability import Check, Facet, scores_of
from appraisal.models import Examination, LiveCheck, Reading, Survey
from appraisal.views.holdings import verdict_of
from collection.models import Site
from collection.profiles.crawl_settings import profile_of
from collection.profiles.descriptions import describe

register = template.Library()


@register.simple_tag
def appraisal_of(site: Site) -> dict[str, Any]:
    survey = with_requests(Survey.objects.filter(site=site)).first()
    advice = survey and Advice(survey)
    check = LiveCheck.objects.filter(site=site).exclude(verdict="").first()
    return {"survey": survey, "advice": advice, "check": check, "verdict": check and verdict_of(check)}


@register.simple_tag
def report_on(site: Site) -> dict[str, Any]:
    """Return what templates/appraisal/report.html shows."""
    if not (examination := Examination.objects.filter(site=site).first()):
        return {}
    checks = [Check(**check) for check in examination.checks]
    flaws = sorted((check for check in checks if not check.passed), key=lambda check: -check.weight)
    advised = examination.profile
    return {
        "examination": examination,
        "no_worker": examination.is_due and CRAWL in idle_queues(),
        "scores": [(Facet(facet).label, score) for facet, score in scores_of(checks).items()],
        "flaws": [(Facet(check.facet).label, check) for check in flaws],
        "passed": [check for check in checks if check.passed],
        "advised": describe(advised, site.url) if advised and advised != profile_of(site) else "",
        "clues": [clue | {"day": date.fromisoformat(clue["day"])} for clue in examination.clues],
    }


@register.filter
def signs_of(survey: Survey) -> list[tuple[str, str]]:
    return [(str(Survey.Sign(sign).label), text) for sign, text in survey.signs.items()]


@register.filter
def grounds_of(reading: Reading) -> list[tuple[str, str]]:
    return [(str(ground.label), text) for ground, text in reappraisal.grounds_of(reading).items()]


@register.filter
def around(context: str) -> tuple[str, str]:
    """Return the words before and after a link."""
    before, _mark, after = context.partition("…")
    return before, after
