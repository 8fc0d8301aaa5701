"""The demo's reviews and records. The visitor is left a capture to patch and a draft to publish."""

from io import BytesIO

from django.contrib.auth.models import User

from acquisition.models import Capture
from catalog.models import Record
from catalog.records.edits import Edit, edit_record
from catalog.records.headings import Name, Subject, parts_of
from catalog.records.mods_import import Importer
from collection.models import Collection
from qa.checks.runner import ask_for_checks, check_waiting
from qa.models import Check, Review
from qa.remedies.actions import refer
from qa.review.policies import set_policy
from qa.review.rounds import start_round
from qa.review.verdicts import record_review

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


_VERDICTS = {
    "Placeholder, Penny": (Review.Verdict.ACCEPT, ""),
    "Teapot Party": (Review.Verdict.ISSUES, "The manifesto is announced, but is not on the site yet."),
    "The Daily Fiction": (Review.Verdict.ACCEPT, ""),
}


def add_qa(collection: Collection) -> None:
    set_policy(collection, rate=20, few_files=5)
    ask_for_checks(Capture.objects.filter(site__collection=collection))
    check_waiting()
    checks = Check.objects.done().filter(site__collection=collection).order_by("at")
    latest = {check.site.producer.name: check.capture for check in checks.select_related("site__producer", "capture")}
    for name, (verdict, issues) in _VERDICTS.items():
        ticks = {"settings_verified": True, "stylesheet_verified": True, "content_verified": not issues}
        record_review(Review(capture=latest[name], verdict=verdict, issues=issues, pages_seen=2, **ticks), None)
    question = "The results are said to be on another host. Add it as a seed?"
    refer(latest["Exampleton Board of Elections"], None, question)
    if checks.filter(round=None).exists():
        start_round(collection, None)
