"""A seed's #/route, from a seed list to the links that lead into replay."""

import pytest
from django.core.management import call_command

from access.policy.surt_ranges import sites_at
from access.replay.links import replay_url, typed_url
from acquisition.api.agent_serializers import AgentSettingsSerializer
from collection.sites.seed_keys import clean_seed
from crawler.settings import Settings
from tests.crawler.support import asked
from tests.support import make
from tests.testweb.casebook import ADDRESSES, page, redirect
from tests.testweb.wire import NOT_FOUND, Server


@pytest.mark.parametrize(
    ("fragment", "kept"),
    [("#/report/7?tab=a", True), ("#!report", True), ("#!/a", True), ("#top", False), ("#/", False), ("#!/", False)],
)
def test_only_a_route_is_kept_of_a_seeds_fragment(fragment, kept):
    assert clean_seed(f"app.example/{fragment}") == "http://app.example/" + fragment * kept
    assert typed_url(f"app.example/{fragment}") == "http://app.example/"


def test_each_route_in_a_seed_list_is_a_site_and_a_takedown_of_the_page_finds_them_all(collection, tmp_path):
    (tmp_path / "list.csv").write_text("Name,URL\nAnn,app.example/#/ann\nBo,app.example/#/bo\n")
    call_command("import_seeds", tmp_path / "list.csv", collection=collection.slug)
    urls = sorted(site.url for site in sites_at(collection, "https://app.example/"))
    assert urls == ["http://app.example/#/ann", "http://app.example/#/bo"]


def test_the_page_is_fetched_without_the_route_and_opened_with_it(collection):
    pages = {"/": redirect("/app/"), "/app/": page('<p>Choose a report<a href="help">Help</a>')}
    server = Server(ADDRESSES[:1], 0, lambda request: pages.get(request.target, NOT_FOUND))
    seed = server.url("/#/report/7")
    with server:
        capture = make.public_capture(collection, seed)
    assert asked(server) == ["/robots.txt", "/", "/app/", "/app/help"]
    assert (capture.seed_url, capture.entry_url) == (seed, server.url("/app/"))
    assert replay_url(capture).endswith(server.url("/app/#/report/7"))
    assert replay_url(capture, url=server.url("/app/help")).endswith("/app/help")
    assert AgentSettingsSerializer(Settings.from_json(capture.crawl_settings)).data["seeds"] == [seed]
