"""Passwords and the lists of rules, as they reach captures."""

import gzip
from base64 import b64encode

import pytest
from django.core import serializers

from acquisition.models import Resource
from collection.lifecycle import create_collection
from collection.models import ListedRule, SitePassword
from collection.profiles.rules import MAX_RULES, add_rules
from collection.sites.credentials import credentials_for, set_password
from collection.sites.seeds import add_seed, end_seed
from crawler.engine import Engine
from crawler.fetcher import Credentials
from crawler.settings import Settings
from tests.support import make
from tests.support.forms import confirm
from tests.testweb.casebook import page
from tests.testweb.wire import Reply

USER, SECRET = "archivist-7", " sésame ouvre-toi "


@pytest.fixture
def site(collection):
    return make.approved_site(collection, "http://closed.example/")


def test_a_password_is_never_shown_again(cast, site):
    client, api, address = cast.client("curator"), cast.api("curator"), f"/staff/sites/{site.pk}/password/"
    assert SECRET not in client.post(address, {"username": "a:b", "password": SECRET}).text
    seen = client.post(address, {"username": USER, "password": SECRET}, follow=True).text + client.get(address).text
    seen += api.get(f"/api/v1/sites/{site.pk}/").text + api.get(f"/api/v1/sites/{site.pk}/timeline/").text
    seen += serializers.serialize("json", SitePassword.objects.all())
    assert "Password stored" in seen and USER not in seen and "ouvre" not in seen
    assert credentials_for([site.pk, 0]) == {site.pk: Credentials(USER, SECRET)}
    confirm(client.post(address, {"action": "remove"}))
    assert credentials_for([site.pk]) == {}


def test_a_password_opens_the_site_and_stays_out_of_its_files(collection, web, tmp_path, settings):
    token = b64encode(f"{USER}:{SECRET}".encode())

    def guarded(request):
        return page("Members only") if request.headers.get("authorization") == f"Basic {token.decode()}" else refusal

    refusal = Reply(b"", status=401)
    site = make.approved_site(collection, web({"/": guarded}).url())
    set_password(site, USER, SECRET, None)
    options = {"guard": settings.NETWORK_GUARD, "credentials": credentials_for([site.pk])[site.pk]}
    Engine(Settings([site.url], delay=0), tmp_path, "test", **options).run()
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    written = b"".join(gzip.decompress(f.read_bytes()) if f.suffix == ".gz" else f.read_bytes() for f in files)
    assert b"Members only" in written and token not in written and b"ouvre" not in written


def test_a_password_is_not_sent_to_a_host_that_was_added_later(cast, site):
    set_password(site, USER, SECRET, None)
    add_seed(site, "https://www.closed.example/more/", None)
    assert site.pk in credentials_for([site.pk])
    elsewhere = add_seed(site, "elsewhere.example", None)
    assert credentials_for([site.pk]) == {}
    assert "not entered for elsewhere.example" in cast.client("curator").get(site.get_absolute_url()).text
    end_seed(elsewhere, None)
    assert site.pk in credentials_for([site.pk])


def test_a_new_secret_key_asks_for_the_password_again(cast, site, settings, caplog):
    set_password(site, USER, SECRET, None)
    settings.SECRET_KEY = "another"
    assert credentials_for([site.pk]) == {} and "secret key has changed" in caplog.text
    assert "secret key has changed" in cast.client("curator").get(site.get_absolute_url()).text


def test_both_lists_bind_a_capture_and_another_collections_does_not(collection, cast, web):
    links = "".join(f"<a href=/{name}>{name}</a>" for name in ("shop", "calendar", "news"))
    server = web({"/": page(links)} | {f"/{name}": page(name) for name in ("shop", "calendar", "news")})
    rule = {"effect": "exclude", "kind": "prefix", "values": f"\n{server.url()}shop\n{server.url()}shop"}
    cast.client("curator").post("/staff/collections/vote/settings/rules/", rule)
    cast.client("administrator").post("/staff/administration/rules/", rule | {"kind": "pattern", "values": "/cal.*r"})
    add_rules(create_collection("other"), "exclude", "pattern", ["news"], None)
    capture = make.capture(make.approved_site(collection, server.url()))
    assert [rule["source"] for rule in capture.crawl_settings["rules"]] == ["collection", "archive"]
    taken = {url.rpartition("/")[2] for url in Resource.objects.values_list("url", flat=True)}
    assert taken & {"shop", "calendar", "news"} == {"news"}


@pytest.mark.parametrize(
    ("values", "complaint"),
    [("fine\n(open", "Line 2: “(open” is not a valid pattern"), ("x\n" * (MAX_RULES + 1), "can hold at most")],
    ids=["bad pattern", "too many"],
)
def test_a_wrong_list_adds_nothing_and_keeps_what_was_typed(cast, values, complaint):
    given = {"effect": "exclude", "kind": "pattern", "values": values}
    text = cast.client("curator").post("/staff/collections/vote/settings/rules/", given).text
    assert complaint in text and values.strip() in text and not ListedRule.objects.exists()


def test_a_curator_removes_only_the_collections_own_rules(collection, cast):
    for owner in (collection, None):
        add_rules(owner, "exclude", "host", ["ads.example"], None)
    ids = list(ListedRule.objects.values_list("pk", flat=True))
    confirm(cast.client("curator").post("/staff/collections/vote/settings/rules/", {"action": "remove", "id": ids}))
    assert ListedRule.objects.get().collection is None
