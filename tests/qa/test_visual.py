"""From a script-built site to its replay, its pictures and its text."""

from io import BytesIO

import pytest
from django.core.exceptions import ValidationError
from django.urls import reverse
from PIL import Image, ImageDraw

from access.models import Thumbnail
from access.thumbnails import browser_jobs
from acquisition.models import Capture, Resource
from acquisition.signals import content_erased
from catalog.fulltext.indexer import index_all
from catalog.records.publication import publish_collection
from collection.forms.profiles import ProfileForm
from collection.models import Site
from collection.profiles import Profile
from collection.profiles.crawl_settings import profile_of
from crawler.browser import chromium
from qa.checks.runner import check_waiting
from qa.models import Check, Code, ReplayedPage, Severity, VisualCheck
from qa.remedies.actions import missing_urls
from qa.remedies.registry import REMEDIES
from qa.visual import runner, similarity
from tests.access.pictured import replaying_browser  # noqa: F401
from tests.crawler.browsing import Application, browsers  # noqa: F401
from tests.crawler.test_fetcher import certified
from tests.qa.steps import checked, findings, stored
from tests.support import make


def do_chores():
    while browser_jobs.do_next():
        pass


@pytest.mark.sqlite_only
@pytest.mark.usefixtures("browsers", "replaying_browser")
def test_an_application_is_recaptured_with_a_browser_and_replays_whole_without_its_server(
    collection, cast, web, tmp_path
):
    server = web(Application(), tls=certified(tmp_path, "localhost", 30))
    site = make.approved_site(collection, server.url())
    Site.objects.update(profile=Profile(engine="plain"))
    shell = checked(site)
    assert findings(shell)[Code.NEEDS_BROWSER] == Severity.SERIOUS
    remedy = REMEDIES[shell.findings.get(code=Code.NEEDS_BROWSER).remedy]
    remedy.apply(shell, remedy.offer(shell, {}), cast.user("curator"))
    site.refresh_from_db()
    assert profile_of(site).engine == "automatic"
    waiting = site.captures.get(state=Capture.State.WAITING)
    site.captures.filter(pk=waiting.pk).update(crawl_settings=waiting.crawl_settings | {"delay": 0})
    capture = make.run_capture(waiting.pk)
    server.stop()
    assert [request.target for request in server.log].count("/app.js") == 2  # once for each capture
    assert capture.resources.filter(method="POST").count() == 2
    assert capture.resources.filter(url__endswith="/i/late").exists()

    check_waiting()
    for model in (Thumbnail, VisualCheck):
        model.objects.filter(pk=shell.pk).delete()
    do_chores()
    pages = list(capture.visual_check.pages.all())
    assert [(page.url, page.text_match, page.failed_requests) for page in pages] == [
        (server.url(), 1, []),
        (server.url("/issues"), 1, []),
    ]
    assert min(page.picture_match for page in pages) > 0.98
    assert set(findings(capture)) <= {Code.FEW_FILES} and capture.qa_check.completeness == 1
    assert {"quagga", "potholes"} <= set(capture.qa_check.words.split())  # the checks read what the browser showed

    publish_collection(collection, None)
    index_all()
    for word, path in (("potholes", "/issues"), ("wombats", "/"), ("treasurer", "/")):
        results = cast.client("anonymous").get("/search/", {"q": word}).text
        assert f"<mark>{word}</mark>" in results and f'{server.url(path)}"' in results
    assert cast.client("anonymous").get(f"/thumbnails/{capture.pk}.webp").status_code == 200

    # The same capture, had it missed the front page's picture.
    capture.resources.filter(url__endswith="/i/hero").delete()
    capture.resources.filter(url__endswith="/issues").delete()
    reviewer = cast.client("reviewer")
    reviewer.post(reverse("qa:ask_for_visual", args=[capture.pk]))
    do_chores()
    check_waiting()
    assert findings(capture)[Code.MISSED_IN_REPLAY] == Severity.SERIOUS
    assert Check.objects.get(pk=capture.pk).case and not VisualCheck.objects.get(pk=capture.pk).due_at
    assert findings(capture)[Code.REPLAY_DIFFERS] == Severity.WARNING
    assert capture.findings.get(code=Code.REPLAY_DIFFERS).remedy == "patch"
    assert server.url("/i/hero") in [wanted.url for wanted in missing_urls(capture)]
    screen = reviewer.get(reverse("qa:review", args=[capture.pk])).text
    assert "Differs" in screen and "Not in this capture" in screen
    (front,) = cast.api("reviewer").get(reverse("api:visualcheck-detail", args=[capture.pk])).json()["pages"]
    sizes = [Image.open(BytesIO(cast.api("reviewer").get(path).content)).size for path in front["pictures"].values()]
    assert sizes == [(1280, 800), (960, 600), (960, 600)]

    content_erased.send(Resource, resources=[], capture_ids={capture.pk})
    assert not ReplayedPage.objects.exists()


def drawn(shift=0, photograph=True, lines=12):
    picture = Image.new("RGB", (1280, 800), "white")
    pen = ImageDraw.Draw(picture)
    for line in range(lines):
        pen.text(
            (40 + shift, 420 + 28 * line), "A penny for your vote, and for your thoughts " * 2, "black", font_size=18
        )
    if photograph:
        pen.rectangle((40, 40, 800, 380), "teal")
    picture.save(out := BytesIO(), "JPEG", quality=80 - 20 * shift)
    return out.getvalue()


@pytest.mark.parametrize(
    ("changes", "is_poor"),
    [({}, False), ({"shift": 2}, False), ({"lines": 11}, False), ({"photograph": False}, True)],
)
def test_pictures_match_despite_slight_changes(changes, is_poor):
    assert ReplayedPage(picture_match=similarity.picture_match(drawn(), drawn(**changes))[0]).is_poor == is_poor


@pytest.mark.parametrize(
    ("text_match", "failed", "is_found"), [(1, [], False), (0.85, [], True), (None, [], True), (1, [{}], True)]
)
def test_other_looks_are_a_finding_only_if_words_or_files_are_lacking(text_match, failed, is_found):
    page = ReplayedPage(url="http://a.example/", picture_match=0.3, text_match=text_match, failed_requests=failed)
    assert bool(runner._finding(Capture(entry_url=page.url), [page], False)) == is_found


def test_a_blank_replay_of_a_mostly_white_page_is_no_match():
    assert similarity.picture_match(drawn(photograph=False), drawn(photograph=False, lines=0))[0] < 0.1


def test_text_matches_by_its_words_whatever_the_clock_says():
    assert similarity.text_match("Polls close at 20:00", "polls  close\nat 21:15, say officials") == 1
    assert similarity.text_match("選挙 results tonight", "選挙") == 0.5
    assert similarity.text_match("12:00", "") is None


def test_a_sites_newest_capture_takes_the_place_of_one_that_waits_unless_someone_asked_for_that(collection):
    site = make.approved_site(collection)
    captures = []
    for number in range(3):
        captures.append(stored(site))
        check_waiting()
        Check.objects.update(case=None)
        if not number:
            runner.ask_for_check(captures[0])
    assert set(VisualCheck.objects.values_list("pk", flat=True)) == {captures[0].pk, captures[2].pk}


def test_without_a_browser_the_pages_say_how_to_get_one(collection, cast, monkeypatch):
    monkeypatch.setenv("PATH", "")
    capture = stored(make.approved_site(collection))
    check_waiting()
    assert "apt install chromium" in cast.client("reviewer").get(reverse("qa:review", args=[capture.pk])).text
    assert "apt install chromium" in ProfileForm().fields["engine"].help_text
    with pytest.raises(ValidationError, match=chromium.VARIABLE):
        REMEDIES["switch-engine"].apply(capture, {"engine": "browser"}, None)
