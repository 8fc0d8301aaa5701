"""The demo's curation: information pages, nominations, producers with no site, changes, a sample and exclusions."""

from datetime import timedelta

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils import timezone

from collection.information import save_page
from collection.lifecycle import update_collection
from collection.models import (
    Collection,
    Contact,
    FormerName,
    GuestNominator,
    InformationPage,
    Nomination,
    ProducerType,
    PublicForm,
    Role,
    Sample,
)
from collection.nominations.decisions import ask, nominate, reject
from collection.nominations.proposals import Proposal
from collection.nominations.public import nominate_publicly
from collection.profiles.rules import add_rules
from collection.schema.values import Schema
from collection.sites.contacts import save_contact
from collection.sites.edits import edit
from collection.sites.producers import add_producer
from collection.sites.samples import Design, draw_sample
from collection.sites.seeds import add_seed
from collection.sites.states import announce_change
from demo.web import DemoSite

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

Each was captured **before** and **after** the vote. Its record lists every copy.

# How do I find a candidate?

- Under “Kind of site”, choose Candidate.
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


INTRODUCTION = "Have you seen a site about the election that we lack? Small and local ones are the first to vanish."


def add_nominations(collection: Collection, sites: list[DemoSite]) -> None:
    form = PublicForm.objects.create(collection=collection, is_on=True, introduction=INTRODUCTION)
    citizen = collection.producer_types.filter(slug="citizen").first()
    waiting: list[tuple[str, str, ProducerType | None, str, str]] = [
        (sites[0].url + "news.html", "Placeholder campaign news", None, "Her news changes daily.", "Fictional Fran"),
        (sites[1].url + "issues.html", "Sample on the issues", None, "The tolls promise may be taken down.", ""),
    ]
    for site in sites:
        if said := site.details.get("nomination"):
            waiting.append((site.url, site.details["name"], citizen, said["reason"], said["by"]))
    for url, name, kind, reason, by in waiting:
        guest = GuestNominator(name=by)
        nominate_publicly(form, Proposal(url, name, kind, reason=reason), guest, "192.0.2.1")
    ask(guest.nomination.site.nominations.all(), None, "Is the whole site about the election, or only its blog?")
    _add_the_nominators(collection, sites)


def _add_the_nominators(collection: Collection, sites: list[DemoSite]) -> None:
    """Add nominations by the nominator and the partner, with different results."""

    def by(role: str, url: str, name: str) -> QuerySet[Nomination]:
        user = User.objects.filter(roles__collection=collection, roles__name=role).first()
        return nominate(collection, Proposal(url, name), user).site.nominations.all()

    ask(by(Role.Name.NOMINATOR, sites[2].url + "news.html", "Fictional campaign diary"), None, "Who writes it?")
    reject(by(Role.Name.NOMINATOR, sites[3].url + "issues.html", "Imaginary pledges"), None, "We have the whole site.")
    by(Role.Name.PARTNER, sites[4].url + "news.html", "Made-up bulletin")
