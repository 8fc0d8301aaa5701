"""Each dataset is built once in a state of access. test_dataset_orders.py closes what is built already."""

from django.utils import timezone

from access.models import PolicyDetails
from research.datasets.picture import Drawn
from research.datasets.tasks import build_datasets
from research.models import Dataset, LinkPicture
from tests.support.content_routes import DATASETS, URL, WORD, Reveal
from tests.support.make import body


def key_of(client, capture, choice):
    kind, file_format = choice.split(".")
    made = Dataset.objects.filter(kind=kind, format=file_format)
    if not made:
        PolicyDetails.objects.update_or_create({"datasets": "everyone"}, collection=capture.site.collection)
        client.post("/collections/vote/datasets/?sites=q%3Dpenny", {"dataset": choice})
        build_datasets()
    return made.values_list("key", flat=True).first() or "0" * 32


def gives(choice, address, text):
    return lambda client, capture: text.encode() in body(client.get(address % key_of(client, capture, choice)))


def counts(client, capture):
    return bool(client.get(f"/api/v1/datasets/{key_of(client, capture, 'files.csv')}/").json().get("row_count"))


def draws(client, capture):
    """Of a picture that was drawn while the page was open."""
    link = Drawn(capture.site_id, "linked.example", [capture.resources.get().pk])
    LinkPicture.objects.get_or_create({"links": [link], "due_at": timezone.now()}, collection=capture.site.collection)
    return "linked.example" in client.get("/collections/vote/").text


REVEALS = [
    Reveal("research:download_dataset", DATASETS, gives("text.csv", "/datasets/%s/download/", WORD)),
    Reveal("research:dataset", DATASETS, gives("text.csv", "/datasets/%s/", "Rows</dt><dd>1<"), takes_turns=True),
    Reveal(
        "api:dataset-download", DATASETS, gives("files.csv", "/api/v1/datasets/%s/download/", URL), takes_turns=True
    ),
    Reveal("api:dataset-detail", DATASETS, counts, takes_turns=True),
    Reveal("catalog:collection", DATASETS, draws),
]
