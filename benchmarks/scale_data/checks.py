"""Checks and findings for every capture, reviews of some, and a long queue."""

from datetime import timedelta

from django.contrib.auth.models import User

from benchmarks.scale_data.captures import Made
from benchmarks.scale_data.rows import NOW, chance, fill, mixed, numbers, pks, some
from qa.models import Acceptance, Case, Check, Finding, Gap, Page, Referral, Review, ReviewRound, VisualCheck

_CODES = {"": 60, "few-files": 20, "missing-requisites": 10, "dormant": 4, "missing-css": 4, "parked": 2}
_SEVERITIES = {"": 0, "dormant": 1, "few-files": 2, "missing-requisites": 2}


def add_checks(made: list[Made]) -> None:
    """One capture in ten is reviewed, and one of this month's in twelve is queued."""
    reviewer, month_ago = User.objects.get(username="rex"), NOW - timedelta(28)
    drawn = zip(made, mixed(made, _CODES), strict=True)
    codes = [code if one.state in ("finished", "deleted") else "failed" for one, code in drawn]
    severities = [_SEVERITIES.get(code, 3) for code in codes]
    recent = {one.site.pk: one for one in made if one.at > month_ago and one.state == "finished"}
    taken = set(Case.objects.values_list("site", flat=True))
    queued = [one for one in some(list(recent.values()), 0.08) if one.site.pk not in taken]
    case_ids = fill(
        Case(),
        site=[one.site.pk for one in queued],
        capture=pks(queued),
        reason=mixed(queued, {"finding": 5, "sample": 4, "priority": 1}),
        score=numbers(queued, 200),
        due_at=[one.at + timedelta(3) for one in queued],
    )
    cases = dict(zip(pks(queued), case_ids, strict=True))
    seen = [one for one in some(made, 0.1) if one.pk not in cases]
    verdicts = mixed(seen, {"accept": 8, "accept-with-issues": 1, "recapture": 1})
    review = Review(reviewer=reviewer, pages_seen=3)
    review_ids = fill(review, capture=pks(seen), verdict=verdicts, at=[one.at for one in seen])
    reviews = dict(zip(pks(seen), review_ids, strict=True))
    rounds, times = _rounds(made), [one.at for one in made]
    pattern = Check.objects.filter(case=None, review=None).earliest("pk")
    fill(
        pattern,
        capture=pks(made),
        site=[one.site.pk for one in made],
        at=times,
        arrived_at=times,
        checked_at=times,
        file_count=numbers(made, 20),
        completeness=[1 - chance.random() ** 8 for _ in made],
        damage=[chance.random() ** 8 for _ in made],
        codes=codes,
        severity=severities,
        score=[10 * severity**2 for severity in severities],
        case=[cases.get(one.pk) for one in made],
        reason=["sample" * (one.pk in cases or one.pk in reviews) for one in made],
        queued_at=[one.at if one.pk in cases or one.pk in reviews else None for one in made],
        review=[reviews.get(one.pk) for one in made],
        verified_at=[one.at if one.pk in reviews else None for one in made],
        on_time=[one.pk in reviews for one in made],
        round=[rounds.get((one.site.collection_id, (NOW - one.at).days // 7)) for one in made],
    )
    found = [row for row in zip(pks(made), codes, severities, strict=True) if row[1]]
    captures, codes, severities = map(list, zip(*found, strict=True))
    fill(Finding.objects.earliest("pk"), capture=captures, code=codes, severity=severities)
    fill(Gap.objects.earliest("pk"), capture=captures[::2])
    fill(Page.objects.earliest("pk"), capture=pks(made))
    fill(VisualCheck(), capture=pks(made))
    fill(Acceptance(code="few-files", severity=2, accepted_by=reviewer), site=sorted({o.site.pk for o in seen[::4]}))
    fill(Referral(request="Is a seed missing?", sent_by=reviewer), capture=pks(seen[::20]))


def _rounds(made: list[Made]) -> dict[tuple[int, int], int]:
    """One a week, until last week. By collection and weeks ago."""
    weeks = [(pk, ago) for pk in {one.site.collection_id for one in made} for ago in range(42, 0, -1)]
    ids = fill(
        ReviewRound(),
        collection=[pk for pk, _ago in weeks],
        number=[44 - ago for _pk, ago in weeks],
        started_at=[NOW - timedelta(weeks=ago) for _pk, ago in weeks],
    )
    return dict(zip(weeks, ids, strict=True))
