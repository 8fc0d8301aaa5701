from datetime import timedelta

import pytest
from django.utils import timezone
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from lxml import etree
from sickle import Sickle

from access.policy import permissions, rules
from access.policy.launches import undo_launch
from access.policy.statements import statement_of
from access.replay.links import calendar_url
from catalog.models import Record
from catalog.oai import verbs
from catalog.records.edits import Edit, edit_record
from catalog.records.publication import publish_collection, withdraw
from catalog.tasks import review_records
from catalog.views import harvesting
from collection.lifecycle import create_collection
from collection.sites.merge import merge_sites
from tests.catalog.schemas import MARCXML, texts, valid
from tests.catalog.steps import candidate, captured
from tests.support import make
from tests.support.stored import ELECTION_DAY

LIST = "verb=ListIdentifiers&metadataPrefix=mods"


@pytest.fixture
def sites(collection):
    """Five public, of which the last is in another collection; and a draft."""
    made = [candidate(collection, f"http://{number}.example/", f"Number {number}") for number in range(4)]
    made.append(make.approved_site(other := create_collection("other", description="More\x01")))
    publish_collection(collection, None), publish_collection(other, None)
    candidate(collection, "http://draft.example/", "Draft")
    return made


def name_of(site):
    return f"oai:localhost:{site.record.pk}"


def harvested(reader, query):
    return texts(valid(reader.get(f"/oai?{query}")), "//o:header/o:identifier | //o:error/@code")


def test_sickle_harvests_the_whole_catalogue(transactional_db, live_server, sites, monkeypatch, settings):
    class Checked(Sickle):
        def harvest(self, **arguments):
            reply = super().harvest(**arguments)
            valid(reply.http_response.content)
            return reply

    monkeypatch.setattr(verbs, "PER_REPLY", 2)
    withdraw(Record.objects.filter(site=sites[0]), None)
    merge_sites(sites[1], sites[2], None)
    for method, prefix in (("GET", "oai_dc"), ("POST", "mods")):
        sickle = Checked(f"{live_server.url}/oai", http_method=method)
        records = list(sickle.ListRecords(metadataPrefix=prefix))
        assert [each.header.identifier for each in records] == list(map(name_of, sites))
        assert [each.deleted for each in records] == [True, True, False, False, False]
    assert sickle.Identify().deletedRecord == "persistent"
    assert {each.setSpec for each in sickle.ListSets()} == {"vote", "other"}
    assert {each.metadataPrefix for each in sickle.ListMetadataFormats(identifier=name_of(sites[2]))} == {
        "marc21",
        "mods",
        "oai_dc",
    }
    records = list(Sickle(f"{live_server.url}/oai").ListRecords(metadataPrefix="marc21"))
    assert [each.deleted for each in records] == [True, True, False, False, False]
    marc = [valid(etree.tostring(each.xml.find("{*}metadata")[0]), MARCXML) for each in records[2:]]
    assert [texts(each, "marc:controlfield[@tag='001']") for each in marc] == [
        [f"record-{site.record.pk}"] for site in sites[2:]
    ]
    assert len(list(sickle.ListIdentifiers(metadataPrefix="mods", set="vote"))) == 4
    assert sickle.GetRecord(identifier=name_of(sites[3]), metadataPrefix="oai_dc").metadata["creator"] == ["Number 3"]


def test_a_list_skips_nothing_though_records_change_and_ends_with_an_empty_token(sites, reader, monkeypatch):
    monkeypatch.setattr(verbs, "PER_REPLY", 3)
    (token,) = texts(valid(reader.get(f"/oai?{LIST}")), "//o:resumptionToken")
    edit_record(sites[0].record, Edit({"title": "Changed"}), None)
    last = valid(reader.get("/oai", {"verb": "ListIdentifiers", "resumptionToken": token}))
    assert texts(last, "//o:identifier") == list(map(name_of, sites[3:]))
    assert texts(last, "//o:resumptionToken | //@completeListSize | //@cursor") == [None, "5", "3"]


def test_a_harvest_by_date_hears_of_every_kind_of_change(sites, reader, monkeypatch):
    tomorrow, since = timezone.localdate() + timedelta(1), f"{LIST}&from=2002-11-05T12:00:01Z"
    permissions.set_embargo([sites[3].pk], None, until=tomorrow)
    review_records()
    Record.objects.update(updated_at=ELECTION_DAY + timedelta(seconds=0.5))
    review_records()
    assert harvested(reader, since) == ["noRecordsMatch"]
    for period in ("from=2002-11-05&until=2002-11-05", "until=2002-11-05T12:00:00Z", "until=9999-12-31"):
        assert len(harvested(reader, f"{LIST}&{period}")) == 5
    edit_record(sites[0].record, Edit({"title": "Changed"}), None)
    permissions.record_answer([sites[1].pk], "refused", None)
    undo_launch(sites[4].collection, None)
    monkeypatch.setattr(rules, "today", lambda: tomorrow)
    review_records()
    assert harvested(reader, since) == [name_of(sites[number]) for number in (0, 1, 3, 4)]
    assert texts(valid(reader.get(f"/oai?{since}")), "//o:header[@status]/o:identifier") == [name_of(sites[4])]


def test_a_list_gives_each_record_its_own_access_and_links_only_open_captures(sites, reader):
    for site in sites[:3]:
        captured(site, "Open")
    permissions.record_answer([sites[1].pk], "refused", None)
    permissions.record_answer([sites[2].pk], "reading-room", None)
    reply = valid(reader.get("/oai?verb=ListRecords&metadataPrefix=mods"))
    assert texts(reply, "//m:accessCondition") == [statement_of(site) for site in sites]
    assert len(set(texts(reply, "//m:accessCondition"))) == 3
    assert texts(reply, "//m:url[@displayLabel='Archived site']") == [calendar_url(sites[0].url)]


def test_each_mistake_gets_its_error_code(sites, reader):
    draft = Record.objects.get(state="draft").pk
    wrong = {
        "badVerb": ["", "verb=Harvest", "verb=Identify&verb=Identify"],
        "badArgument": [
            *("verb=Identify&%01=1", "verb=ListRecords", f"{LIST}&metadataPrefix=mods", f"{LIST}&resumptionToken=x"),
            *(f"{LIST}&from=2002-02-30", f"{LIST}&from=2003-01-01&until=2002-01-01", f"{LIST}&set=a b"),
            f"{LIST}&from=2002-01-01&until=2003-01-01T00:00:00Z",
        ],
        "badResumptionToken": ["verb=ListRecords&resumptionToken=é%01", "verb=ListSets&resumptionToken=x"],
        "cannotDisseminateFormat": ["verb=ListRecords&metadataPrefix=marc"],
        "idDoesNotExist": [
            f"verb=GetRecord&metadataPrefix=mods&identifier=oai:localhost:{draft}",
            f"verb=ListMetadataFormats&identifier=oai:localhost:{'9' * 30}",
        ],
        "noRecordsMatch": [f"{LIST}&set=none"],
    }
    codes = {query: [code] for code, queries in wrong.items() for query in queries}
    assert {query: harvested(reader, query) for query in codes} == codes


def test_an_archive_with_nothing_public_still_answers(collection, reader):
    assert harvested(reader, "verb=ListSets") == ["noSetHierarchy"] and harvested(reader, "verb=Identify") == []


@pytest.mark.both_databases
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
@given(
    text=st.text(st.characters(exclude_characters="\0"), max_size=50) | st.text("a:/%2[#@", max_size=8),
    name=st.sampled_from(["verb", "identifier", "metadataPrefix", "resumptionToken"]),
)
def test_replies_are_valid_whatever_the_record_or_the_request_says(sites, reader, text, name):
    subjects = [{"parts": [["person", text]], "scheme": text}]
    edit_record(sites[0].record, Edit({"abstract": text + "\0", "subjects": subjects, "places": [text]}), None)
    asked = {"verb": "GetRecord", "identifier": name_of(sites[0]), "metadataPrefix": "mods"}
    assert texts(valid(reader.get("/oai", asked)), "//m:name/m:namePart")[0] == "Number 0"
    assert texts(valid(reader.post("/oai", asked | {name: text})), "o:error")


def test_the_sitemap_lists_public_records_in_parts_when_there_are_many(sites, reader, monkeypatch):
    def listed(address):
        return [url for url in texts(valid(reader.get(address), "sitemap.xsd"), "//s:loc") if "/records/" in url]

    withdraw(Record.objects.filter(site=sites[0]), None)
    public = [f"http://localhost:8000{site.record.get_absolute_url()}" for site in sites[1:]]
    assert listed(reader.get("/robots.txt").text.split()[-1]) == public
    monkeypatch.setattr(harvesting, "PER_SITEMAP", 3)
    parts = texts(etree.fromstring(reader.get("/sitemap.xml").content), "s:sitemap/s:loc")
    assert list(map(listed, parts)) == [public[:3], public[3:]] and reader.get("/sitemap-3.xml").status_code == 404


def test_the_feed_has_the_newest_records_first(sites, reader, collection):
    def titles(address):
        return texts(
            etree.fromstring(reader.get(address).content), "a:entry/a:author/a:name | a:entry[not(a:author)]/a:title"
        )

    publish_collection(collection, None)
    edit_record(sites[0].record, Edit({"title": "Changed, and no newer"}), None)
    assert titles("/feed.xml") == ["Draft", "site.example", *(f"Number {number}" for number in (3, 2, 1, 0))]
    assert titles("/collections/other/feed.xml") == ["site.example"]
