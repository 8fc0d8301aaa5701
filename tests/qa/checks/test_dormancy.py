"""A site is dormant only if nothing but its dates and counters has changed."""

from datetime import timedelta
from importlib import import_module

import pytest
from django.apps import apps

from qa.checks.runner import check_waiting
from qa.models import Check, Finding, Severity
from tests.qa.steps import findings, stored
from tests.support import make
from tests.support.stored import ELECTION_DAY


def results(*votes):
    rows = "".join(f"<tr><td>{name}<td>{count}" for name, count in zip(("Ann", "Bob", "Cy"), votes, strict=False))
    return f"<title>Results</title><table>{rows}</table>"


def yearly(site, pages, start=0):
    captures = [stored(site, page, at=ELECTION_DAY + timedelta(365 * year)) for year, page in enumerate(pages, start)]
    check_waiting()
    return captures


@pytest.mark.parametrize(
    ("pages", "is_dormant"),
    [
        ([results(100 + n, 200 + n, 300 + n) for n in range(3)], False),
        ([results(100, 200 + n) for n in range(3)], False),
        ([f"{results(100, 200)}<p>Updated {n + 1} May 203{n}<p>00451{n}" for n in range(3)], True),
    ],
    ids=["all figures", "one figure", "a date and a counter"],
)
def test_a_results_table_whose_figures_change_is_not_dormant(collection, pages, is_dormant):
    assert ("dormant" in findings(yearly(make.approved_site(collection), pages)[-1])) == is_dormant


@pytest.mark.both_databases
@pytest.mark.parametrize(("first_votes", "is_dormant"), [(200, True), (150, False)])
def test_the_upgrade_keeps_only_true_dormancy(collection, first_votes, is_dormant):
    site = make.approved_site(collection)
    captures = yearly(site, [results(100, first_votes), results(100, 200), results(100, 200)])
    for count, capture in enumerate(captures, 1):  # as the old method left them
        since = captures[0].at if count > 1 else None
        Check.objects.filter(pk=capture.pk).update(fingerprint="0" * 40, same_since=since, same_count=count)
    Check.objects.filter(pk=captures[2].pk).update(codes="dormant")
    Finding.objects.get_or_create(capture=captures[2], code="dormant", severity=Severity.WARNING)
    import_module("qa.migrations.0003_page_fingerprints").read_again(apps, None)
    check_waiting()
    assert ("dormant" in findings(captures[2])) == is_dormant
