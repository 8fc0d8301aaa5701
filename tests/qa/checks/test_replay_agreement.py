"""The checks and a patch's report say what a reader would get."""

import pytest

from acquisition.captures import control
from acquisition.models import Capture
from crawler.engine import Engine
from qa.checks.runner import check_waiting
from qa.models import Case, Check
from qa.remedies import actions
from tests.crawler.support import articles
from tests.qa.steps import checked, findings, review, run_patches
from tests.support import make
from tests.testweb.casebook import css, page, prose


@pytest.mark.parametrize("path", ["/site.css", "/look"])
def test_a_stylesheet_that_came_back_as_a_page_is_mended_only_when_replay_serves_it(collection, web, replay, path):
    server = web({"/": page(f"<link rel=stylesheet href={path}>{prose(1)}"), path: page("Too busy")})
    capture = make.public_capture(collection, server.url())
    check_waiting()

    def patched():
        actions.patch(capture, None)
        run_patches()
        served = replay.get(f"/web/{capture.at:%Y%m%d%H%M%S}id_/{server.url(path)}", follow=True)
        assert served.status_code == 200
        return capture.patches.last().message, Check.objects.get().completeness, served["Content-Type"][:8]

    assert patched() == ("0 of 1 URL obtained.", 0, "text/htm")
    server.pages[path] = css("p { color: teal }")
    assert patched() == ("1 of 1 URL obtained.", 1, "text/css")

    server.pages[path] = page("Too busy again")
    actions.patch(capture, None, server.url(path))
    run_patches()
    assert "missing-css" not in findings(capture)


def test_a_capture_that_was_stopped_half_way_has_a_finding_that_is_not_accepted_for_good(collection, web, monkeypatch):
    def stop_half_way(engine):
        if engine.progress.urls == 15:
            control.stop(Capture.objects.all(), None)
            engine.stop()
        return ""

    monkeypatch.setattr(Engine, "_limit", stop_half_way)
    capture = checked(make.approved_site(collection, web(articles(30)).url()))
    assert capture.findings.get(code="stopped-early").summary == "The capture was stopped with 17 URLs left."
    assert Case.objects.get().capture == capture
    review(capture, None)
    assert not capture.site.qa_acceptances.filter(code="stopped-early").exists()
