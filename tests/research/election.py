"""Two public sites and a draft, for the tests of datasets."""

from datetime import UTC, datetime

from access.policy.permissions import set_dataset_audience
from catalog.records.publication import publish_collection
from research.datasets.tasks import build_datasets
from tests.access.scene import Scene
from tests.support import make
from tests.support.content_routes import URL
from tests.support.stored import stored_capture
from tests.testweb.wire import Reply

PENNY, SAM, DRAFT = URL, "http://www.sam.example/", "http://unpublished.example/"
DAYS = [datetime(2002, 11, day, 12, tzinfo=UTC) for day in (1, 2, 3, 4)]


def link(url):
    return f"<a href='{url}'></a>"


class Election(Scene):
    """What the scene's methods change is Penny's site."""

    def __init__(self, collection, cast):
        self.collection, self.cast = collection, cast
        self.site = self.penny = make.approved_site(
            collection, PENNY, "Placeholder, Penny", "candidate", office="House"
        )
        self.sam = make.approved_site(collection, SAM, "Sample, <Sam>", "press")
        front = "Welcome" + "".join(map(link, ["/issues", "https://sam.example/about", "http://news.example/1"]))
        self.captures = []
        for at, verb in zip(DAYS, ("support", "support", "oppose", "support"), strict=True):
            issues = f"I {verb} the pipeline" + link("http://news.example/1") + link("http://www.news.example/2")
            self.captures.append(stored_capture(self.penny, {PENNY: front, PENNY + "issues": issues}, at))
        self.capture = self.captures[0]
        pages = {
            SAM: "News" + link(PENNY) + link(DRAFT),
            SAM + "logo.png": Reply(b"\x89PNG", type="image/png"),
            "http://widgets.example/frame": "A frame" + link("http://advertiser.example/"),
        }
        stored_capture(self.sam, pages, DAYS[0])
        publish_collection(collection, None)
        self.penny.refresh_from_db()
        stored_capture(make.approved_site(collection, DRAFT, "Draft, Dee"), {DRAFT: "Draft" + link(SAM)})

    def offer(self, audience):
        set_dataset_audience(self.collection, None, audience)


def ordered(api, **terms):
    return api.post("/api/v1/datasets/", {"collection": "vote", "kind": "text"} | terms)


def built(api, **terms):
    order = ordered(api, **terms)
    assert order.status_code == 202, order.text
    build_datasets()
    return read(api, order.json())


def read(api, dataset):
    return api.get(f"/api/v1/datasets/{dataset['key']}/").json()


def downloaded(api, dataset):
    """The file, or None."""
    response = api.get(f"/api/v1/datasets/{dataset['key']}/download/")
    return make.body(response) if response.status_code == 200 else None
