from datetime import timedelta

from django.core.files.uploadedfile import SimpleUploadedFile

from catalog.formats.mods import NAMESPACE
from catalog.models import Record
from catalog.records.edits import Edit, edit_record
from catalog.records.mods_uploads import import_uploads
from catalog.records.refresh import refresh_stale
from dashboard.exports import FORMATS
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


AUTHORITY = "http://id.example/authorities/"
EVERY_FIELD = {
    "title": "The Penny & Friends <campaign>",
    "alternative_title": "東京の選挙",
    "names": [
        {"name": "Placeholder, Penny", "kind": "personal", "role": "", "uri": f"{AUTHORITY}n1"},
        {"name": "Friends | Allies", "kind": "corporate", "role": "sponsor", "uri": "http://viaf.org/viaf/0"},
        {"name": "Anonymous", "kind": "", "role": "editor"},
    ],
    "abstract": 'She said "vote".\n\n# Then, a second paragraph; with marks.',
    "subjects": [
        {
            "parts": [["topic", "Ferries"], ["place", "Alaska"], ["period", "2002"]],
            "scheme": "lcsh",
            "uri": f"{AUTHORITY}s1",
        },
        {"parts": [["person", "Doe, Jane"], ["form", "Interviews"]], "scheme": "fast"},
        {"parts": [["topic", "Dashes--kept"]], "scheme": ""},
    ],
    "language": "eng",
    "publisher": "=Penny's Press",
    "places": ["Juneau"],
    "date": "May 2002",
    "rights": "Copyright the campaign.",
    "collector": "Pretend Library",
    "identifiers": ["007", "MS 12/3"],
    "notes": ["First note.", "Second note."],
    "finding_aid": "https://aids.example/resources/12#tree",
    "details": [{"label": "Funder: main", "text": "Notional Fund"}],
}


def described(collection):
    """A captured site's record, in which a cataloguer has set every field."""
    site = candidate(collection)
    captured(site, "Penny for Governor", -1), captured(site, "Penny for Governor")
    edit_record(record := refreshed(site), Edit(EVERY_FIELD), None)
    return record


def fields_of(record):
    record.refresh_from_db()
    return {name: getattr(record, name) for name in Record.DESCRIPTIVE}


def exported(collection, name):
    return b"".join(part if isinstance(part, bytes) else part.encode() for part in FORMATS[name].content(collection))


def mods(inside="", title="Theirs", place=ACTIVE):
    return f'<mods xmlns="{NAMESPACE}"><titleInfo><title>{title}</title></titleInfo>{inside}{place}</mods>'


def imported(collection, *documents, actor=None, publish=False):
    files = [SimpleUploadedFile("theirs.xml", each if isinstance(each, bytes) else each.encode()) for each in documents]
    return import_uploads(collection, files, actor, None, publish=publish)
