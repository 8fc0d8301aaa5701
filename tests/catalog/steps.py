from datetime import timedelta

from catalog.drafting import refresh_stale
from catalog.models import Record
from tests.support import make
from tests.support.stored import ELECTION_DAY, stored_capture


def refreshed(site):
    refresh_stale(Record.objects.all())
    return Record.objects.get(site=site)


def candidate(collection, url="http://penny.example/", name="Placeholder, Penny", **values):
    values = {"office": "Governor", "party": "D", "state": "AK"} | values
    return make.approved_site(collection, url, name, "candidate", **values)


def captured(site, title, days=0, description="A test site.", language="de"):
    page = f'<html lang="{language}"><title>{title}</title><meta name="description" content="{description}">'
    return stored_capture(site, {site.url: page}, ELECTION_DAY + timedelta(days))
