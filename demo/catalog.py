"""A cataloguer's work in the demo: an edited record, one from an imaginary archive, and a draft for the visitor."""

from io import BytesIO

from django.contrib.auth.models import User

from catalog.models import Record
from catalog.records.edits import Edit, edit_record
from catalog.records.headings import Name, Subject, parts_of
from catalog.records.mods_import import Importer
from collection.models import Collection

_FROM_ELSEWHERE = b"""<mods xmlns="http://www.loc.gov/mods/v3">
  <titleInfo><nonSort>The </nonSort><title>Make-Believe Voter</title></titleInfo>
  <name type="corporate"><namePart>Make-Believe Voters' League</namePart></name>
  <abstract>A guide to the candidates, whose site closed before this collection began. It is fictional.</abstract>
  <subject><topic>Voting</topic><geographic>East Example</geographic></subject>
  <language><languageTerm authority="iso639-2b" type="code">eng</languageTerm></language>
  <originInfo><dateCaptured encoding="iso8601">20021105</dateCaptured></originInfo>
  <location><url displayLabel="Active site">http://make-believe-voter.example/</url></location>
  <location><physicalLocation>Notional County Record Office</physicalLocation></location>
  <identifier type="local">NCRO-0042</identifier>
</mods>"""
_UNFINISHED = b"""<mods xmlns="http://www.loc.gov/mods/v3">
  <titleInfo><title>Pretend Polls</title></titleInfo>
  <name type="corporate"><namePart>Pretend Polling Company</namePart></name>
  <abstract>Weekly opinion polls on the race for Governor of North Example. They are fictional.</abstract>
  <location><url displayLabel="Active site">http://pretend-polls.example/</url></location>
</mods>"""


def add_catalogue(collection: Collection) -> None:
    cataloguer = User.objects.get(username="cato")
    record = Record.objects.get(site__collection=collection, site__producer__name="Placeholder, Penny")
    friends = Name(name="Friends of Penny Placeholder", kind="corporate", role="sponsor")
    ferries = Subject(parts=parts_of("Ferries--place: North Example"), scheme="local")
    changes = {"names": [*record.names, friends], "subjects": [*record.subjects, ferries], "publisher": friends["name"]}
    edit_record(record, Edit(changes), cataloguer)
    civic = collection.producer_types.get(slug="civic")
    Importer(collection, cataloguer, civic).read("notional-county.xml", BytesIO(_FROM_ELSEWHERE))


def leave_a_draft(collection: Collection) -> None:
    """Add a draft that lacks a language. Call it after the launch, which publishes every draft."""
    polls = collection.producer_types.get(slug="public-opinion")
    Importer(collection, User.objects.get(username="cato"), polls).read("pretend-polls.xml", BytesIO(_UNFINISHED))
