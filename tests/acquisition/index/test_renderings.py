"""A capture counts as rendered only if a page of it was."""

import pytest

from acquisition.content import may_be_rendered, rendered_among, rendering_of
from acquisition.models import Capture
from acquisition.patches.orders import request_patch
from crawler.content.menus import without_labels
from crawler.patching import Wanted
from tests.crawler.browsing import browsers  # noqa: F401
from tests.qa.steps import run_patches
from tests.support import make
from tests.support.stored import stored_capture
from tests.testweb.casebook import page

BUILT = page("<div id=root></div><script>root.textContent = 'Made by ' + 'a script'</script>")


@pytest.mark.sqlite_only
@pytest.mark.usefixtures("browsers")
def test_a_capture_counts_as_rendered_once_a_page_of_it_or_of_a_patch_is(collection, web):
    server = web({"/": page("<a href=/rendered>No script</a>"), "/rendered": page("Nor here"), "/app": BUILT})
    capture = make.capture(make.approved_site(collection, server.url()))
    assert capture.crawl_settings["engine"] == "automatic"
    assert not may_be_rendered(capture)

    request_patch(capture, [Wanted(server.url("/app"))], None)
    run_patches()
    capture.refresh_from_db()
    assert may_be_rendered(capture)
    assert rendering_of(capture.resources.filter(url=server.url("/app")).latest("pk")).text == "Made by a script"

    server.pages["/"] = BUILT
    assert may_be_rendered(make.capture(capture.site))


@pytest.mark.sqlite_only
@pytest.mark.usefixtures("browsers")
def test_a_rendering_notes_the_menus_that_a_script_made(collection, web):
    menu = "<nav style=text-transform:uppercase><a href=#a>Home</a><a href=#b>Café news</a></nav>"
    server = web({"/": page(f"<div id=root></div><script>root.innerHTML = '{menu}<p>Home rule for all'</script>")})
    capture = make.capture(make.approved_site(collection, server.url()))
    shown = rendering_of(capture.resources.filter(url=server.url()).latest("pk"))
    assert shown.menus == ("Home", "Café news")
    assert " ".join(without_labels(shown.text.splitlines(), shown.menus)).strip() == "Home rule for all"


@pytest.mark.both_databases
def test_an_older_capture_is_judged_by_its_engine(collection):
    site = make.approved_site(collection)
    frozen = [{"engine": "browser"}, {"engine": "automatic"}, {"engine": "plain"}, {"scope": "host"}, {}]
    captures = [stored_capture(site, {site.url: "A page"}, crawl_settings=each) for each in frozen]
    assert rendered_among(Capture.objects.all()) == {captures[0].pk, captures[1].pk}
