"""Every rule, on real captures of the faulty web."""

from datetime import timedelta

import pytest
from django.db.models import F

from acquisition.models import Capture
from collection.models import Site
from qa.checks.runner import check_waiting, sampled_pages
from qa.models import Check, Code, Kind, Severity
from qa.models.checks import CHANGE_STEPS
from qa.remedies.registry import LETTER, REMEDIES
from qa.review.policies import set_policy
from tests.crawler.browsing import browsers  # noqa: F401
from tests.qa import faulty_web
from tests.qa.steps import checked, findings
from tests.support import make
from tests.support.stored import stored_capture
from tests.testweb.casebook import page
from tests.testweb.wire import Server


@pytest.mark.sqlite_only
@pytest.mark.usefixtures("browsers")
def test_every_planted_fault_is_found_and_no_healthy_site_is_serious(collection, monkeypatch):
    specimens = faulty_web.FAULTY + faulty_web.HEALTHY
    hosts = {f"127.0.{side}.{n}": (one, side) for n, one in enumerate(specimens, 1) for side in (1, 2)}
    years_ago = 0
    monkeypatch.setattr("crawler.browser.pressing.MAX_REPEATS", 2)
    monkeypatch.setattr("crawler.browser.stepping.FIRST_PATIENCE", 0)

    def handler(request):
        specimen, side = hosts[request.host]
        pages = specimen.other if side == 2 else specimen.earlier[-years_ago] if years_ago else specimen.pages
        return faulty_web.answer(pages, request, server.url("", request.host.replace(".1.", ".2.", 1)))

    with Server(list(hosts), 0, handler) as server:
        sites, latest = {}, {}
        for host, (specimen, side) in hosts.items():
            if side == 1:
                sites[specimen.name] = site = make.approved_site(collection, server.url(specimen.seed, host))
                Site.objects.filter(pk=site.pk).update(profile=specimen.profile)
        for years_ago in (2, 1, 0):
            for specimen in specimens:
                if len(specimen.earlier) >= years_ago:
                    monkeypatch.setenv("GLEANERY_BROWSERS", "2" if specimen.has_browser else "0")
                    latest[specimen.name] = capture = make.capture(sites[specimen.name])
                    back = timedelta(365 * years_ago)
                    Capture.objects.filter(pk=capture.pk).update(captured_at=F("captured_at") - back)
                    Check.objects.filter(pk=capture.pk).update(at=F("at") - back)
    check_waiting()

    found = {name: findings(capture) for name, capture in latest.items()}
    assert {one.name: found[one.name] for one in faulty_web.FAULTY if one.planted not in found[one.name]} == {}
    healthy = {one.name: found[one.name] for one in faulty_web.HEALTHY}
    assert {name: seen for name, seen in healthy.items() if Severity.SERIOUS in seen.values()} == {}
    assert {code for seen in healthy.values() for code in seen} == {"few-files", "seed-redirected"}
    assert "few-files" not in found["one file"] | found["front page only"]
    planted = [one.planted for one in faulty_web.FAULTY]
    not_the_sites_doing = {Code.REPLAY_DIFFERS, Code.STOPPED_EARLY, Code.MISSED_IN_REPLAY}
    not_the_sites_doing |= {Code.SIGN_IN_FAILED, Code.SIGN_IN_UNCONFIRMED}
    assert {code for code in planted if planted.count(code) >= 2} == set(Code) - not_the_sites_doing
    for finding in (each for capture in latest.values() for each in capture.findings.all()):
        assert finding.summary and finding.evidence and finding.remedy in {*REMEDIES, LETTER, CHANGE_STEPS}


def test_a_stylesheet_or_a_large_image_does_more_damage_than_an_icon_or_a_tracker(collection, web):
    lost = {
        "style": "<link rel=stylesheet href=/gone.css>",
        "large": "<img src=/gone.png width=900>",
        "small": "<img src=/gone2.png width=120>",
        "icon": "<link rel=icon href=/gone.ico>",
        "tracker": "<img src=/matomo.php?idsite=1>",
    }
    pages = {f"/{name}": page(f"<p>{name}<img src=/logo.gif>{markup}") for name, markup in lost.items()}
    pages |= {"/": page(faulty_web.links(pages)), "/logo.gif": faulty_web.picture("logo")}
    capture = checked(make.approved_site(collection, web(pages).url()))

    scored = list(capture.qa_pages.exclude(missing="").order_by("-damage"))
    assert [each.url.rpartition("/")[2] for each in scored] == list(lost)
    assert {each.completeness for each in scored} == {0.5} and scored[-1].damage == 0
    assert capture.qa_check.completeness == 0.5
    assert capture.qa_gaps.first().kind == Kind.STYLESHEET
    assert sampled_pages(capture)[:2] == [capture.entry_url, scored[0].url]


def test_thresholds_are_the_collections_own(collection, web):
    site = make.approved_site(collection, web().url())
    assert findings(checked(site)) == {"few-files": Severity.WARNING}
    set_policy(collection, few_files=4, dormant_days=0, dormant_captures=2)
    assert findings(checked(site)) == {"dormant": Severity.WARNING}


def test_an_imported_capture_is_checked_from_its_pages_alone(collection):
    site = make.approved_site(collection, "http://penny.example/")
    capture = stored_capture(site, {site.url: "<link rel=stylesheet href=s.css><p>Hello"}, crawl_settings={})
    check_waiting()
    assert findings(capture)["missing-css"] == Severity.SERIOUS
    assert capture.findings.get(code="missing-css").remedy == "recapture"
