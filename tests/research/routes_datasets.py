from functools import cache

from access.policy.permissions import set_dataset_audience
from catalog.records.publication import publish_collection
from qa.checks.runner import check_waiting
from research.datasets import builder, orders
from research.datasets.subjects import Subject
from tests.support import make
from tests.support.routes import ANYONE, CURATORS, STAFF, Route, slug
from tests.support.stored import stored_capture

URL = "http://dataset.example/"
RESEARCHERS = STAFF | {"researcher"}


@cache
def offered(world):
    stored_capture(make.approved_site(world.collection, URL), {URL: "Hello"})
    check_waiting()  # or the next collection's lines would check it
    publish_collection(world.collection, None)
    set_dataset_audience(world.collection, None, "researchers")
    return [world.slug]


@cache
def dataset(world):
    offered(world)
    made = orders.request_dataset(Subject([world.collection]), "files", "csv", world.cast.user("researcher"))
    builder.build(made)
    return [made.key]


def choice(world):
    offered(world)
    return {"dataset": "text.csv"}


def order(world):
    return {"collection": offered(world)[0], "kind": "text"}


ROUTES = [
    Route("research:datasets", ANYONE, offered),
    Route("research:datasets", RESEARCHERS, offered, "post", choice),
    Route("research:all_datasets", ANYONE),
    Route("research:all_datasets", RESEARCHERS, method="post", data=choice),
    Route("research:dataset", RESEARCHERS, dataset),
    Route("research:download_dataset", RESEARCHERS, dataset),
    Route("research:dataset_settings", CURATORS, slug),
    Route("research:dataset_settings", CURATORS, slug, "post", lambda world: {"datasets": "everyone"}),
    Route("api:dataset-list", ANYONE),
    Route("api:dataset-list", RESEARCHERS, method="post", data=order),
    Route("api:dataset-detail", RESEARCHERS, dataset),
    Route("api:dataset-download", RESEARCHERS, dataset),
    Route("api:datasets-settings", STAFF, slug),
    Route("api:datasets-settings", CURATORS, slug, "put", lambda world: {"audience": "everyone"}),
]
