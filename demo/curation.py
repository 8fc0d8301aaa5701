"""The demo's curation: its information pages, producers with no site, changed sites, a sample and exclusions."""

from datetime import timedelta

from django.utils import timezone

from collection.information import save_page
from collection.lifecycle import update_collection
from collection.models import Collection, Contact, FormerName, InformationPage, Sample
from collection.profiles.rules import add_rules
from collection.schema.values import Schema
from collection.sites.contacts import save_contact
from collection.sites.edits import edit
from collection.sites.producers import add_producer
from collection.sites.samples import Design, draw_sample
from collection.sites.seeds import add_seed
from collection.sites.states import announce_change

_NOT_FOUND = {
    "Doe, Jane": {"office": "Governor", "party": "Bicycle", "state": "North Example"},
    "Nemo, Nora": {"office": "Senate", "party": "Umbrella", "state": "East Example"},
    "Stand-In, Stanley": {"office": "House", "party": "Teapot", "state": "East Example"},
    "Whatsit, Wanda": {"office": "House", "party": "Bicycle", "state": "South Example"},
}
_SAMPLING = "Every candidate and party that had a site, and a few of each other kind. All are fictional."
_QUESTIONS = """\
# Are these sites real?

No. They were made up to show what an archive can do, and are served from this computer.

# Why does a site have several dates?

Each was captured **before** and **after** the vote. Its record lists every capture.

# How do I find a candidate?

- Choose the producer type Candidate.
- Then choose an office, a party or a state, in any order.
"""


def curate(collection: Collection) -> None:
    schema = Schema(collection)
    today = timezone.localdate()
    candidate = schema.producer_type("candidate")
    fields = {field.key: field for field in candidate.fields.all()}
    for name, texts in _NOT_FOUND.items():
        values = {fields[key]: schema.read(fields[key], text) for key, text in texts.items()}
        add_producer(collection, name, candidate, values)

    sites = {site.producer.name: site for site in collection.sites.select_related("producer")}
    penny = sites["Placeholder, Penny"]
    sam = sites["Sample, Sam"]
    rivers = sites["Friends of Imaginary Rivers"]
    notes = "The front page changes several times a day. Her office may take the site down soon after the vote."
    edit(penny, {"high_priority": True, "tags": ["close race", "incumbent"], "notes": notes}, {}, None)
    edit(sam, {"high_priority": True, "tags": ["close race"]}, {}, None)
    add_seed(penny, "http://penny-for-mayor.example/", None, today - timedelta(400), today - timedelta(90))
    save_contact(Contact(producer=penny.producer, address="office@placeholder.example", name="Campaign office"), None)
    FormerName.objects.create(producer=rivers.producer, name="Make-Believe Brook Society", until=today - timedelta(200))
    announce_change([rivers.pk], None)

    design = Design("Candidates for close study", Sample.Method.STRATIFIED, 5, stratify_by=fields["office"], seed=2002)
    draw_sample(collection, design, None)
    add_rules(None, "exclude", "host", ["adverts.example", "tracker.example"], None, "Advertising and tracking")
    add_rules(collection, "exclude", "pattern", ["[?&]donate="], None, "Payment pages")


def describe_collection(collection: Collection) -> None:
    update_collection(collection, None, sampling_statement=_SAMPLING)
    collection.information_pages.update(is_public=True)
    save_page(InformationPage(collection=collection, title="Questions and answers", text=_QUESTIONS))
