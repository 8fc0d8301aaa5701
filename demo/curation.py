"""The demo's universe: producers with no site yet, sites that have changed, a sample and some exclusions."""

from datetime import timedelta

from django.utils import timezone

from collection.models import Collection, Contact, FormerName, Sample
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


def curate(collection: Collection) -> None:
    schema, today = Schema(collection), timezone.localdate()
    candidate = schema.producer_type("candidate")
    fields = {field.key: field for field in candidate.fields.all()}
    for name, texts in _NOT_FOUND.items():
        values = {fields[key]: schema.read(fields[key], text) for key, text in texts.items()}
        add_producer(collection, name, candidate, values)

    sites = {site.producer.name: site for site in collection.sites.select_related("producer")}
    penny, sam, rivers = sites["Placeholder, Penny"], sites["Sample, Sam"], sites["Friends of Imaginary Rivers"]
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
