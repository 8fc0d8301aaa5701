"""A profile takes a bare path as a running capture does."""

import pytest

from collection.forms.profiles import ProfileForm
from collection.models import Site
from collection.profiles.crawl_settings import SettingsMaker, with_capture_details
from crawler.rules import BadRuleError, make_rule, on_hosts_of
from crawler.scope import Scope
from tests.support import make

DATA = {"profile-shortcut": "site", "profile-exclude_prefixes": "/shop/", "profile-include_prefixes": " /a b/"}


def test_a_path_lies_on_the_sites_host():
    form = ProfileForm(DATA, url="https://www.penny.example/news/")
    assert form.is_valid()
    values = [rule["value"] for rule in form.profile().rules]
    assert values == ["https://www.penny.example/a%20b/", "https://www.penny.example/shop/"]


def test_a_profile_for_many_sites_keeps_the_path():
    form = ProfileForm(DATA)
    assert form.is_valid()
    assert [rule["value"] for rule in form.profile().rules] == ["/a%20b/", "/shop/"]
    assert "/shop/" in form.sentence()


RULE = {"action": "exclude", "kind": "prefix"}
PROFILE = {"scope": "host", "rules": [RULE | {"value": "/shop/"}]}


@pytest.mark.parametrize(
    ("method", "route", "data"),
    [
        ("patch", "sites/{site}/", {"profile": PROFILE}),
        ("patch", "collections/vote/", {"default_profile": PROFILE}),
        ("post", "rules/", RULE | {"collection": "vote", "values": ["/shop/"]}),
    ],
)
def test_a_path_from_the_api_is_left_out_of_the_site_alone(cast, collection, method, route, data):
    site = make.approved_site(collection, "https://www.penny.example/")
    send = getattr(cast.api("curator"), method)
    assert send("/api/v1/" + route.format(site=site.pk), data, "application/json").status_code < 300
    settings = SettingsMaker().settings_for(with_capture_details(Site.objects.all()).get(pk=site.pk))
    scope = Scope(settings)
    scope.follow_seed(site.url, "https://moved.example/")
    assert scope.exclusion("http://penny.example/shop/1") and scope.exclusion("https://moved.example/shop")
    for url in ("penny.example/shopping", "penny.example/a/shop/", "cdn.example/shop/a.png"):
        assert not scope.exclusion(f"https://{url}")
    assert "https://www.penny.example/shop/" in [rule["value"] for rule in on_hosts_of(settings.seeds, settings.rules)]


@pytest.mark.parametrize("path", ["/", "/*", "/a/.."])
def test_a_path_that_covers_every_site_whole_is_refused(path):
    with pytest.raises(BadRuleError, match="covers every address"):
        make_rule("exclude", "prefix", path)
