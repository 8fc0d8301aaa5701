"""How often a site really changes, and the bucket that suits that."""

from collections.abc import Iterable, Sequence
from datetime import timedelta
from itertools import pairwise
from math import expm1
from statistics import fmean
from typing import NamedTuple

from appraisal.models import Reading, Survey
from collection.buckets import period_of
from collection.models import Bucket
from crawler.content.fingerprints import differ

MIN_PAIRS = 2
MIN_WATCHED = timedelta(hours=2)
MIN_WATCHED_UNCHANGED = timedelta(days=1)
SLACK = 1.5  # a bucket may be this much slower than the site, since neither keeps exact time
LONG_RUN = 10  # of captures that all differ: versions are probably being missed, so a quicker bucket is worth trying
HOUR = timedelta(hours=1)


class _Pair(NamedTuple):
    hours: float
    changed: bool
    stored: int


def has_changed(earlier: Reading, later: Reading) -> bool | None:
    """Return whether any page that both readings have differs, or None if they have no page in common."""
    common = earlier.prints.keys() & later.prints.keys()
    return any(differ(earlier.prints[page], later.prints[page]) for page in common) if common else None


def redundant_among(readings: Sequence[Reading]) -> set[int]:
    """Return the ids of the captures that hold just what the one before holds."""
    return {
        later.pk
        for earlier, later in pairwise(reading for reading in readings if reading.prints)
        if (earlier.rest_print, earlier.prints.keys()) == (later.rest_print, later.prints.keys())
        and not has_changed(earlier, later)
    }


def measure(survey: Survey, readings: Sequence[Reading], buckets: Iterable[Bucket]) -> None:
    """Fill in the survey from readings in order of time. `buckets` are those to choose from."""
    usable = [reading for reading in readings if reading.prints]
    pairs = [
        _Pair(max((later.at - earlier.at) / HOUR, 1 / 60), changed, later.stored_bytes)
        for earlier, later in pairwise(usable)
        if (changed := has_changed(earlier, later)) is not None
    ]
    changed_sizes, other_sizes = ([pair.stored for pair in pairs if pair.changed == kind] for kind in (True, False))
    watched = sum(pair.hours for pair in pairs) * HOUR
    survey.compared = len(pairs)
    survey.changes = len(changed_sizes)
    survey.watched = watched
    survey.changed_bytes = round(fmean(changed_sizes or other_sizes or [0]))
    survey.unchanged_bytes = round(fmean(other_sizes or changed_sizes or [0]))
    if len(pairs) < MIN_PAIRS or watched < (MIN_WATCHED if changed_sizes else MIN_WATCHED_UNCHANGED):
        survey.pace = Survey.Pace.UNKNOWN
        survey.interval = None
        survey.advised = None
        return
    if not changed_sizes:  # as if half a change had been seen, so the advice slows as the evidence grows
        survey.pace, survey.interval = Survey.Pace.NEVER, 2 * watched
    elif not other_sizes:  # the shortest gaps say most, but one or two may have met a change by chance
        survey.pace = Survey.Pace.ALWAYS
        survey.interval = sorted(pair.hours for pair in pairs)[:3][-1] * HOUR
    else:
        survey.pace, survey.interval = Survey.Pace.MEASURED, _likeliest_hours(pairs) * HOUR
    slowest = SLACK * survey.interval
    if not other_sizes and sum(pair.hours * HOUR <= slowest for pair in pairs) >= LONG_RUN:
        slowest /= 2
    by_period = sorted(buckets, key=lambda bucket: period_of(bucket.rule))
    quick_enough = [bucket for bucket in by_period if period_of(bucket.rule) <= slowest]
    survey.advised = (quick_enough or by_period[:1])[-1]


def yearly_bytes(survey: Survey, bucket: Bucket) -> int:
    """Return how many bytes a year in the bucket would store."""
    period = period_of(bucket.rule)
    changed = min(1, period / survey.interval) if survey.interval else 0
    each = changed * survey.changed_bytes + (1 - changed) * survey.unchanged_bytes
    return round(timedelta(days=365) / period * each)


def _likeliest_hours(pairs: list[_Pair]) -> float:
    """Estimate the hours between random changes. Unlike a count, this allows for several between two captures."""
    quiet = sum(pair.hours for pair in pairs if not pair.changed)
    gaps = [pair.hours for pair in pairs if pair.changed]
    low, high = 0.01, 1e6
    for _step in range(30):
        middle = (low * high) ** 0.5
        too_long = sum(gap / expm1(min(gap / middle, 50)) for gap in gaps) > quiet
        low, high = (low, middle) if too_long else (middle, high)
    return low
