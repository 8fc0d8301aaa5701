"""What quality assurance has to say before a capture is published. See access.policy.cautions."""

from collections import defaultdict

from django.db.models import Q

from qa.models import Code, Finding, Review, Severity


def open_serious_findings(capture_ids: list[int]) -> dict[int, str]:
    """Return, by capture, the serious findings that no reviewer has accepted."""
    is_open = Q(capture__qa_check__review=None) | Q(capture__qa_check__review__verdict=Review.Verdict.RECAPTURE)
    findings = Finding.objects.filter(is_open, capture__in=capture_ids, severity=Severity.SERIOUS, accepted=False)
    labels = defaultdict(list)
    for capture_id, code in findings.values_list("capture", "code"):
        labels[capture_id].append(str(Code(code).label))
    return {capture_id: "; ".join(names) for capture_id, names in labels.items()}
