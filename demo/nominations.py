"""Nominations that wait in the demo's queue, and its public form."""

from django.contrib.auth.models import User
from django.db.models import QuerySet

from collection.models import Collection, GuestNominator, Nomination, ProducerType, PublicForm, Role
from collection.nominations.decisions import ask, nominate, reject
from collection.nominations.proposals import Proposal
from collection.nominations.public import nominate_publicly
from demo.web import DemoSite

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
