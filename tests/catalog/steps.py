from datetime import timedelta

from django.core.files.uploadedfile import SimpleUploadedFile

from catalog.formats.mods import NAMESPACE
from catalog.models import Record
from catalog.records.mods_import import import_uploads
from catalog.records.refresh import refresh_stale
from tests.support import make
from tests.support.stored import ELECTION_DAY, stored_capture

ACTIVE = '<location><url displayLabel="Active site">http://penny.example/</url></location>'


def refreshed(site):
    refresh_stale(Record.objects.all())
    return Record.objects.get(site=site)


def candidate(collection, url="http://penny.example/", name="Placeholder, Penny", **values):
    values = {"office": "Governor", "party": "D", "state": "AK"} | values
    return make.approved_site(collection, url, name, "candidate", **values)


def captured(site, title, days=0, description="A test site.", language="de"):
    page = f'<html lang="{language}"><title>{title}</title><meta name="description" content="{description}">'
    return stored_capture(site, {site.url: page}, ELECTION_DAY + timedelta(days))


def mods(inside="", title="Theirs", place=ACTIVE):
    return f'<mods xmlns="{NAMESPACE}"><titleInfo><title>{title}</title></titleInfo>{inside}{place}</mods>'


def imported(collection, *documents):
    files = [SimpleUploadedFile("theirs.xml", each if isinstance(each, bytes) else each.encode()) for each in documents]
    return import_uploads(collection, files, None, None)
