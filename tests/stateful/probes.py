"""For each route that can show content to the public or a partner, a check of what it shows against the model.

Raw replay, CDX, the search API, WASAPI's list and the package are checked in whole at every step. The slower pages
are asked about one address, word, site or file, which changes from step to step.
"""

import gzip
import io
import json
import re
import zipfile
from dataclasses import dataclass
from functools import cached_property
from itertools import product

from django.test import Client
from django.utils import timezone

from access.models import SharedPage, Thumbnail
from access.policy.permissions import set_dataset_audience
from acquisition.models import Capture, Resource, WarcFile
from catalog.models import Record
from collection.models import Collection
from preservation.packages.tasks import build_packages
from research.datasets.tasks import build_datasets
from research.models import Dataset, LinkPicture
from tests.stateful.model import Copy, Model
from tests.support.make import body

PROBES = {}

replay = Client(headers={"host": "127.0.0.1:8000"})
reader = Client(headers={"host": "localhost:8000"})


@dataclass
class Expected:
    model: Model
    held: list[Copy]  # all that nobody named for erasure
    open: list[Copy]
    urls: list[str]  # of the pages
    words: list[str]
    partner: Client
    step: int

    def one_of(self, items):
        items = list(items)
        return [items[self.step % len(items)]] if items else []

    def open_at(self, url):
        """Replay takes addresses that differ only in letter case for one."""
        return [copy for copy in self.open if copy.url.lower() == url.lower()]

    def stamps_in(self, response):
        text = body(response).decode()
        return {copy.stamp for copy in self.model.copies if copy.stamp in text}

    def words_in(self, text):
        return {word for word in self.words if word in text}

    @cached_property
    def open_words(self):
        return {copy.word for copy in self.open if copy.word}


def probe(*routes):
    return lambda check: PROBES.update(dict.fromkeys(routes, check))


@probe("replay_raw")
def raw(expected):
    for copy in (copy for copy in expected.model.copies if copy.word):
        shown = expected.words_in(body(replay.get(f"/web/{copy.stamp}id_/{copy.url}")).decode())
        if copy in expected.open:
            assert shown == {copy.word}, copy
        else:  # the nearest open copy stands in
            others = {other.word for other in expected.open_at(copy.url)}
            assert shown <= others and bool(shown) == bool(others), copy


@probe("shared")
def unlisted_links(expected):
    for key, capture in expected.model.links.items():
        opened = expected.model.opened_by(key, expected.held, timezone.localdate())
        listed = reader.get(f"/shared/{key}/")
        assert (listed.status_code == 404) == (key in expected.model.revoked)
        assert {url for url in expected.urls if f">{url}<" in listed.text} == {copy.url for copy in opened if copy.word}
        page_key = SharedPage.objects.get(link__key=key).key
        for url in expected.urls[:2]:
            shown = expected.words_in(body(replay.get(f"/web/20200101000000{page_key}id_/{url}")).decode())
            assert shown == {copy.word for copy in opened if copy.url == url}, (capture, url)


@probe("replay_feed")
def feed_lists(expected):
    for url in expected.one_of(expected.urls):
        listed = replay.get(f"/web/static/feed/2020/1/{url}")
        assert listed.status_code == 404 or expected.open_at(url), url


@probe("replay_cdx")
def cdx(expected):
    shown = set()
    for host in {host for site in expected.model.sites.values() for host in site.hosts}:
        lines = body(replay.get("/cdx", {"url": f"{host}/*", "output": "json"})).splitlines()
        shown |= {(line["url"], line["timestamp"]) for line in map(json.loads, lines) if "url" in line}
    assert shown == {(copy.url, copy.stamp) for copy in expected.open}


@probe("replay_calendar", "replay_timemap", "replay_timemap_part")
def lists_of_dates(expected):
    for url in expected.one_of(expected.urls):
        stamps = {copy.stamp for copy in expected.open_at(url)}
        for address in (f"/web/timemap/link/{url}", f"/web/timemap/from/19990101000000/{url}", f"/web/*/{url}"):
            listed = replay.get(address)
            assert (listed.status_code == 200) == bool(stamps), address
            hours = {stamp[:10] for stamp in expected.stamps_in(listed)}  # each capture has an hour of its own
            # A calendar has the site's other front pages too, and a missing page offers the dates of one above it.
            assert {stamp[:10] for stamp in stamps} <= hours <= {copy.stamp[:10] for copy in expected.open}, address


@probe("replay_frame", "replay_banner", "replay_timegate")
def ways_in(expected):
    open_stamps = {copy.stamp for copy in expected.open}
    for url in expected.one_of(expected.urls):
        is_open = bool(expected.open_at(url))
        assert (replay.get(f"/web/{url}").status_code == 302) == is_open, url
        frame, banner = replay.get(f"/web/2020/{url}"), replay.get(f"/web/static/banner/2020/{url}")
        assert (frame.status_code == 200) == is_open, url
        assert expected.stamps_in(frame) | expected.stamps_in(banner) <= open_stamps, url


@probe("replay_cite", "replay_citation_file")
def citations(expected):
    for copy in expected.one_of(copy for copy in expected.model.copies if copy.word):
        open_stamps = {other.stamp for other in expected.open_at(copy.url)}
        page = replay.get(f"/cite/2020/{copy.url}")
        assert (page.status_code == 200) == bool(open_stamps), copy
        assert expected.words_in(page.text) <= expected.open_words, copy
        assert replay.get(f"/cite/ris/{copy.stamp}/{copy.url}").status_code == 404 or copy.stamp in open_stamps, copy


@probe("catalog:sites")
def spreadsheet_of_sites(expected):
    listed = body(reader.get("/collections/?format=csv")).decode()
    linked = {copy.stamp[:10] for copy in expected.model.copies if f"/web/{copy.stamp[:10]}" in listed}
    assert linked <= {copy.stamp[:10] for copy in expected.open}


@probe("catalog:search", "api:text-pages")
def search(expected):
    open_stamps = {copy.stamp for copy in expected.open}
    for word in set(expected.words):
        found = reader.get("/api/v1/search/pages/", {"q": word})
        assert (found.json()["count"] > 0) == (word in expected.open_words), word
        assert expected.stamps_in(found) <= open_stamps, word
    for word in expected.one_of(expected.words):
        found = reader.get("/search/", {"q": word})
        assert ("No page matches" not in found.text) == (word in expected.open_words), word
        assert expected.stamps_in(found) <= open_stamps, word


@probe("catalog:search_chart", "api:text-chart")
def search_chart(expected):
    for word in expected.one_of(expected.words):
        assert bool(reader.get("/api/v1/search/chart/", {"q": word}).json()["series"]) == (word in expected.open_words)
        assert ("<circle" in reader.get("/search/chart/", {"q": word}).text) == (word in expected.open_words), word


@probe("api:changes-history", "api:changes-comparison", "research:page_history", "research:comparison")
def histories(expected):
    for url in expected.one_of(expected.urls):
        stamps = {copy.stamp for copy in expected.open_at(url) if copy.word}
        found = reader.get("/api/v1/changes/history/", {"url": url})
        # Of two addresses that differ in letter case alone, a history follows one.
        assert expected.stamps_in(found) <= stamps and (found.status_code == 200) <= bool(stamps), url
        assert expected.stamps_in(reader.get("/changes/history/", {"url": url})) <= stamps, url
        for copy in expected.one_of(copy for copy in expected.model.copies if copy.url == url):
            for address in ("/changes/comparison/", "/api/v1/changes/comparison/"):
                shown = reader.get(address, {"url": url, "old": copy.stamp, "new": copy.stamp})
                assert (shown.status_code == 200) <= (copy.stamp in stamps), copy
                assert expected.words_in(shown.text) <= expected.open_words, copy


@probe(
    *("api:changes-pages", "research:collection_changes", "research:collection_feed"),
    *("api:changes-phrase", "research:site_changes", "research:site_feed", "research:phrase"),
)
def lists_of_changes(expected):
    open_stamps = {copy.stamp for copy in expected.open}
    for (site_id, site), word in expected.one_of(product(expected.model.sites.items(), expected.words)):
        lists = [f"/collections/{site.collection}/changes/", f"/sites/{site_id}/changes/"]
        addresses = [f"{path}{feed}?kind=first" for path in lists for feed in ("", "feed.xml")]
        addresses += [f"/api/v1/changes/pages/?site={site_id}", f"/api/v1/changes/phrase/?site={site_id}&phrase={word}"]
        for address in expected.one_of([*addresses, f"{lists[1]}phrase/?phrase={word}"]):
            found = reader.get(address)
            assert expected.stamps_in(found) <= open_stamps, address
            assert expected.words_in(found.text.replace(f'value="{word}"', "")) <= expected.open_words, address


@probe("catalog:record", "catalog:mods", "catalog:marcxml")
def records(expected):
    for site_id, site in expected.one_of(expected.model.sites.items()):
        address = f"/records/{Record.objects.get(site=site_id).pk}/"
        page, mods = reader.get(address), reader.get(address + "mods.xml")
        assert (page.status_code == 200) == (mods.status_code == 200) == (site.record == "published"), site
        own = [copy for copy in expected.open if expected.model.site_of[copy.capture] == site_id and copy.word]
        linked = {copy.stamp[:10] for copy in expected.model.copies if f"/web/{copy.stamp[:10]}" in page.text}
        assert linked <= {copy.stamp[:10] for copy in own}, site
        marc = reader.get(address + "marc.xml")
        assert ('displayLabel="Archived site"' in mods.text) == (">Archived site<" in marc.text) == bool(linked), site
        if len(site.hosts) == 1:  # a merged site's way in may be closed by an answer that spares its other host
            assert bool(linked) == any(copy.host in site.hosts for copy in own), site
        assert expected.words_in(page.text + mods.text + marc.text) <= expected.open_words, site


@probe("access:thumbnail")
def thumbnails(expected):
    Thumbnail.objects.update(image=b"a picture", due_at=None, done_at=timezone.now())
    fronts = dict(Capture.objects.values_list("pk", "entry_url"))
    for capture in expected.one_of(expected.model.site_of):
        # An erasure drops the picture, which this probe has put back, so only front pages that are held count.
        for front in (copy for copy in expected.held if (copy.capture, copy.url) == (capture, fronts[capture])):
            assert (reader.get(f"/thumbnails/{capture}.webp").status_code == 200) == (front in expected.open), capture


@probe("preservation:wasapi_file")
def wasapi(expected):
    listed = {each["filename"] for each in expected.partner.get("/wasapi/v1/webdata").json()["files"]}
    files = WarcFile.objects.order_by("pk")
    for file in expected.one_of(files):
        download = expected.partner.get(f"/wasapi/v1/webdata/{file.pk}/{file}")
        body(download)
        assert (download.status_code == 200) == (str(file) in listed), file
    for file in files:
        is_offered = str(file) in listed
        made = [copy for copy in expected.model.copies if copy.capture == file.capture_id]
        if any(copy in expected.held and copy not in expected.open for copy in made):
            assert not is_offered, file
        elif all(copy in expected.open for copy in made):
            assert is_offered, file


@probe("research:dataset", "research:download_dataset", "api:dataset-detail", "api:dataset-download")
def datasets(expected):
    """The one from an earlier step must have been withdrawn, if it holds anything that has closed since."""
    for earlier in Dataset.objects.filter(state="finished"):
        text = body(reader.get(f"/datasets/{earlier.key}/download/")).decode()
        assert expected.words_in(text) <= expected.open_words
    if expected.step % 5 == 0:
        Dataset.objects.all().delete()
        set_dataset_audience(Collection.objects.get(slug="vote"), None, "everyone")
        order = reader.post("/api/v1/datasets/", {"collection": "vote", "kind": "text"})
        build_datasets()
        text = body(reader.get(f"/api/v1/datasets/{order.json().get('key')}/download/")).decode()
        site_of, sites = expected.model.site_of, expected.model.sites
        own = [copy for copy in expected.open if sites[site_of[copy.capture]].collection == "vote"]
        assert expected.words_in(text) == {copy.word for copy in own if copy.word}


@probe("catalog:collection")
def link_picture(expected):
    """Of a picture that draws a link from every page there has been."""
    if expected.step % 5 == 1:
        pages = Resource.objects.filter(capture__site__collection__slug="vote", url__in=expected.urls)
        links = [[page.capture.site_id, f"to-{page.capture_id}-{page.url}", [page.pk]] for page in pages]
        LinkPicture.objects.update_or_create(
            {"links": links, "due_at": timezone.now()}, collection=Collection.objects.get(slug="vote")
        )
        drawn = set(re.findall(r"<td>(to-[^<]+)", reader.get("/collections/vote/").text))
        assert drawn == {f"to-{copy.capture}-{copy.url}" for copy in expected.open} & {link[1] for link in links}


@probe("api:package-download")
def packages(expected):
    site_of, sites = expected.model.site_of, expected.model.sites
    own = [copy for copy in expected.open if sites[site_of[copy.capture]].collection == "vote"]
    order = expected.partner.post("/api/v1/packages/", {"collection": "vote", "format": "wacz"})
    content = b""
    if order.status_code in (200, 202):
        build_packages()
        address = f"/api/v1/packages/{order.json()['id']}/"
        content = body(expected.partner.get(address + "download/"))
        expected.partner.delete(address)
    text = ""
    if content.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(content)) as package:
            warcs = [package.read(name) for name in package.namelist() if name.endswith(".warc.gz")]
        text = gzip.decompress(b"".join(warcs)).decode("latin-1")
    assert expected.words_in(text) <= {copy.word for copy in own}
    # A capture that has no open page of its own site is left out, with whatever else it holds.
    single = [copy for copy in own if sites[site_of[copy.capture]].hosts == {copy.host}]
    assert expected.words_in(text) >= {copy.word for copy in single if copy.word}
