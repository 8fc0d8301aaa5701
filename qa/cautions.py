"""What quality assurance has to say before a site is published. See access.cautions."""

from collections import defaultdict

from django.db.models import Exists, OuterRef, Q

from acquisition.models import Capture
from qa.models import Code, Finding, Review, Severity


def open_serious_findings(site_ids: list[int]) -> dict[int, str]:
    """Return, by site, the serious findings that nobody has settled, in captures that readers could replay."""
    kept = Capture.objects.filter(state=Capture.State.FINISHED, is_test=False, withheld=False)
    later = kept.filter(site=OuterRef("capture__site"), captured_at__gt=OuterRef("capture__captured_at"))
    is_unreviewed = Q(capture__qa_check__review=None)
    awaits_recapture = Q(~Exists(later), capture__qa_check__review__verdict=Review.Verdict.RECAPTURE)
    findings = Finding.objects.filter(
        is_unreviewed | awaits_recapture,
        capture__in=kept.filter(site__in=site_ids),
        severity=Severity.SERIOUS,
        accepted=False,
    )
    labels = defaultdict(list)
    for site_id, code in findings.values_list("capture__site", "code").order_by("code").distinct():
        labels[site_id].append(str(Code(code).label))
    return {site_id: "; ".join(names) for site_id, names in labels.items()}
