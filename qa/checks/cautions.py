"""What quality assurance has to say before a capture is published. See access.policy.cautions."""

from collections import defaultdict

from django.db.models import Q

from access.policy.cautions import Caution
from qa.models import Check, Code, Finding, Review, Severity

NOT_THE_SITE = {Code.BLOCKED, Code.PARKED, Code.SOFT_404, Code.CONTENT_DRIFT}


def open_serious_findings(capture_ids: list[int]) -> dict[int, Caution]:
    """Return, by capture, the serious findings that no reviewer has accepted, and whether its checks are pending."""
    is_open = Q(capture__qa_check__review=None) | Q(capture__qa_check__review__verdict=Review.Verdict.RECAPTURE)
    findings = Finding.objects.filter(is_open, capture__in=capture_ids, severity=Severity.SERIOUS, accepted=False)
    codes = defaultdict(list)
    for capture_id, code in findings.values_list("capture", "code"):
        codes[capture_id].append(Code(code))
    unchecked = set(Check.objects.filter(capture__in=capture_ids, is_due=True).values_list("capture", flat=True))
    cautions = {}
    for capture_id in unchecked.union(codes):
        labels = "; ".join(str(code.label) for code in codes[capture_id])
        cautions[capture_id] = Caution(labels, not NOT_THE_SITE.isdisjoint(codes[capture_id]), capture_id in unchecked)
    return cautions
