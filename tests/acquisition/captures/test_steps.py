"""A site's steps, from the editor to a test capture's page and the finding when one stops working."""

from dataclasses import replace

import pytest
from django.core.exceptions import ValidationError

from acquisition.models import Capture
from acquisition.schedule.capture_orders import settings_under
from collection.models import Event, Site
from collection.profiles import Profile
from collection.profiles.crawl_settings import SettingsMaker, with_capture_details
from collection.seedlists.capture_columns import details_text, profile_in
from crawler.browser import stepping
from crawler.steps import make_steps
from qa.checks.runner import check_waiting
from qa.models import Severity
from tests.acquisition.dispatching import ask, until, workers  # noqa: F401
from tests.appraisal.steps import without_pauses
from tests.crawler.browsing import browsers, data  # noqa: F401
from tests.crawler.test_pressing import scripted
from tests.support import make

STEPS = make_steps(
    [{"action": "repeat", "target": "<b>Older</b>"}, {"action": "wait", "seconds": 2, "pages": "/news/"}]
)


@pytest.fixture
def site(collection):
    return make.approved_site(collection, "http://penny.example/")


def rows(*steps, **more):
    return {f"step{index}-{name}": value for index, step in enumerate(steps) for name, value in step.items()} | more


def editor(site):
    return f"/staff/sites/{site.pk}/steps/"


def stored_steps(site):
    site.refresh_from_db()
    return site.profile.steps if site.profile else None


def test_the_editor_adds_moves_removes_and_saves(cast, site):
    client = cast.client("curator")

    def shown(change):
        form = client.post(editor(site), rows(*STEPS, change=change)).context["form"]
        return [row["action"].value() for row in form.rows]

    assert shown("add") == ["repeat", "wait", None]
    assert shown("up-1") == shown("down-0") == ["wait", "repeat"]
    assert shown("remove-0") == ["wait"] and shown("remove-9") == ["repeat", "wait"]
    wrong = client.post(editor(site), rows(STEPS[0], {"action": "type", "target": "Postcode"}))
    assert [list(row.errors) for row in wrong.context["form"].rows] == [[], ["text"]]
    assert stored_steps(site) is None

    assert client.post(editor(site), rows(*STEPS, {"action": "press"})).status_code == 302
    assert stored_steps(site) == STEPS
    assert "press “<b>Older</b>” until it is gone" in Event.objects.filter(kind="profile").get().text
    assert "press “&lt;b&gt;Older&lt;/b&gt;” until" in client.get(site.get_absolute_url()).text

    unaware = client.post(editor(site), rows({"action": "press", "target": "Other"}))
    assert unaware.context["form"].errors and stored_steps(site) == STEPS
    client.post(editor(site), {"seen": unaware.context["form"]["seen"].value()})
    assert stored_steps(site) is None


def test_steps_outlast_the_profile_form_a_list_and_a_request_with_its_own_profile(cast, site):
    profile = Profile("page", steps=STEPS)
    Site.objects.filter(pk=site.pk).update(profile=profile)
    client = cast.client("curator")
    address = f"/staff/sites/{site.pk}/profile/"
    client.post(address, {"seen": client.get(address).context["form"]["seen"].value(), "profile-shortcut": ""})
    assert stored_steps(site) == STEPS and site.profile.scope == "host"
    assert profile_in(details_text(profile)) == replace(profile, scope="host")
    with pytest.raises(ValidationError, match="list of objects"):
        profile_in('{"steps": "press"}')
    loaded = with_capture_details(Site.objects.filter(pk=site.pk)).get()
    assert settings_under(SettingsMaker(), loaded, Profile("page")).steps == STEPS


def test_the_api_takes_steps_and_names_a_bad_one(cast, site):
    def patch(*steps):
        values = {"profile": {"steps": steps}}
        return cast.api("curator").patch(f"/api/v1/sites/{site.pk}/", values, content_type="application/json")

    assert patch(*STEPS).json()["profile"]["steps"] == STEPS
    refused = patch({"action": "type", "target": "Password", "text": "hunter2"})
    assert refused.status_code == 400 and "type no password" in refused.text
    assert stored_steps(site) == STEPS


def test_a_test_shows_what_a_step_brought_and_a_step_that_stops_working_is_a_finding(
    collection,
    cast,
    web,
    workers,  # noqa: F811
    browsers,  # noqa: F811
    monkeypatch,
):
    monkeypatch.setattr(stepping, "FIRST_PATIENCE", 0)
    without_pauses(collection)
    button = "<button onclick=\"get(at('cards')).then((d) => say(d.text))\">Report cards</button>"
    pages = {"/": scripted(button), "/cards": data(text="Top marks for quokkas")}
    site = make.approved_site(collection, web(pages).url())
    client = cast.client("curator")
    client.post(editor(site), rows({"action": "press", "target": "Report cards"}, then="test"))
    worker = workers()
    test = Capture.objects.get(is_test=True)
    until(worker, test, state="finished")
    assert "What each step brought" in client.get(test.get_absolute_url()).text
    [result] = cast.api("curator").get(f"/api/v1/captures/{test.pk}/reports/").json()["steps"]
    assert (result["found"], result["requests"], result["words"], result["has_failed"]) == (1, 1, 4, False)

    for markup, words in (("<button>Report cards</button>", "it brought more"), ("", "nothing that matches")):
        pages["/"] = scripted(markup)
        capture = ask(collection, site.url, site=site, steps=stored_steps(site))
        until(worker, capture, state="finished")
        check_waiting()
        finding = capture.findings.get(code="step-failed")
        assert (finding.severity, finding.remedy) == (Severity.SERIOUS, "change-steps")
        assert words in finding.evidence[0]
    assert f'href="{editor(site)}">Change the steps' in client.get(f"/staff/captures/{capture.pk}/review/").text
