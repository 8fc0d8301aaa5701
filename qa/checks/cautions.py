"""What quality assurance has to say before a capture is published. See access.policy.cautions."""

from collections import defaultdict

from django.db.models import Q

from access.policy.cautions import Caution
from qa.models import Check, Code, Finding, Review, Severity
from qa.models.checks import EMPTY_FRONT_PAGE

NOT_THE_SITE = {Code.BLOCKED, Code.PARKED, Code.SOFT_404, Code.CONTENT_DRIFT}
# What was captured is worth showing all the same.
PARTIAL = {Code.NEEDS_BROWSER, Code.CONTROLS_LEFT, Code.PLAYER_EMPTY, Code.PLATFORM_EMBED, Code.MISSED_IN_REPLAY}


def open_serious_findings(capture_ids: list[int]) -> dict[int, Caution]:
    """Return, by capture, the serious findings that no reviewer has accepted, and whether its checks are pending."""
    is_open = Q(capture__qa_check__review=None) | Q(capture__qa_check__review__verdict=Review.Verdict.RECAPTURE)
    findings = Finding.objects.filter(is_open, capture__in=capture_ids, severity=Severity.SERIOUS, accepted=False)
    codes = defaultdict(list)
    more_than_partial = set()
    for capture_id, code, subject in findings.values_list("capture", "code", "subject"):
        codes[capture_id].append(Code(code))
        if code not in PARTIAL or subject == EMPTY_FRONT_PAGE:
            more_than_partial.add(capture_id)
    unchecked = set(Check.objects.filter(capture__in=capture_ids, is_due=True).values_list("capture", flat=True))
    cautions = {}
    for capture_id in unchecked.union(codes):
        cautions[capture_id] = Caution(
            findings="; ".join(str(code.label) for code in codes[capture_id]),
            is_not_the_site=not NOT_THE_SITE.isdisjoint(codes[capture_id]),
            is_unchecked=capture_id in unchecked,
            is_unfit=capture_id in more_than_partial,
        )
    return cautions
