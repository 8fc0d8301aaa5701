"""A cataloguer's work in the demo: an edited record, and one from an imaginary archive."""

from io import BytesIO

from django.contrib.auth.models import User

from catalog.editing import Edit, edit_record
from catalog.headings import Name, Subject, parts_of
from catalog.importing import Importer
from catalog.models import Record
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


def add_catalogue(collection: Collection) -> None:
    cataloguer = User.objects.get(username="cato")
    record = Record.objects.get(site__collection=collection, site__producer__name="Placeholder, Penny")
    friends = Name(name="Friends of Penny Placeholder", kind="corporate", role="sponsor")
    ferries = Subject(parts=parts_of("Ferries--place: North Example"), scheme="local")
    changes = {"names": [*record.names, friends], "subjects": [*record.subjects, ferries], "publisher": friends["name"]}
    edit_record(record, Edit(changes), cataloguer)
    civic = collection.producer_types.get(slug="civic")
    Importer(collection, cataloguer, civic).read("notional-county.xml", BytesIO(_FROM_ELSEWHERE))
