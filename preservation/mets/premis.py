"""PREMIS 3 for a capture: who fetched it from where and when, and what has befallen its WARC files since."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from acquisition.content import Reply
from acquisition.models import Capture
from preservation.mets.locations import Container
from preservation.mets.markup import SOFTWARE, branch, instant, leaf, section
from preservation.models import FileEvent
from preservation.packages.selection import ExportRow

UNKNOWN_SOFTWARE = "Unknown crawler"


@dataclass
class _Visit:
    identifier: str
    first: datetime
    last: datetime
    server: str


class Provenance:
    """One capture event for each host, address and WARC file. Each file's own time is in the fileSec."""

    def __init__(self, capture: Capture) -> None:
        self._capture = capture
        self._visits: dict[tuple[str, str, str, str], _Visit] = {}
        self._agents: dict[str, str] = {}

    def fetched(self, row: ExportRow, reply: Reply, container: Container, software: str) -> str:
        """Record a fetch, and return the ID of the event that covers it."""
        key = (row.url.split("/", 3)[2], reply.address, container.name, software or UNKNOWN_SOFTWARE)
        if not (visit := self._visits.get(key)):
            visit = self._visits[key] = _Visit(f"fetch-{len(self._visits) + 1}", row.at, row.at, reply.server)
        visit.first, visit.last = min(visit.first, row.at), max(visit.last, row.at)
        return visit.identifier

    def history(self, container: Container) -> dict[str, str]:
        """Return a WARC file's digiprovMD sections, by their IDs."""
        file, events = container.source, {}
        if file.source:
            events[f"ingestion-{file.pk}"] = ("ingestion", file.source.uploaded_at, "Imported from another tool.", True)
        for each in FileEvent.objects.filter(warc=file).order_by("at", "pk"):
            events[f"event-{each.pk}"] = (each.kind, each.at, each.detail, each.succeeded)
        about = "Of the archive's file from which this one is an extract. " if container.is_extract else ""
        return {
            name: self._event(name, kind, instant(at), [about + detail], succeeded, SOFTWARE, container.name)
            for name, (kind, at, detail, succeeded) in events.items()
        }

    def sections(self) -> Iterator[str]:
        """Yield the capture events and all agents. Call it last."""
        for (host, address, file, software), visit in self._visits.items():
            facts = {"Host": host, "Host address": address, "Server": visit.server, "Software": software}
            details = [f"{label}: {value}" for label, value in facts.items() if value]
            when = "/".join(dict.fromkeys(map(instant, (visit.first, visit.last))))
            yield self._event(visit.identifier, "capture", when, details, True, software, file)
        for software, name in self._agents.items():
            title, _, version = software.partition("/")
            agent = branch(
                "premis:agent",
                _identifier("agent", software),
                leaf("premis:agentName", title or software),
                leaf("premis:agentType", "software"),
                leaf("premis:agentVersion", version),
            )
            yield section("digiprovMD", name, "PREMIS:AGENT", agent)

    def _event(self, name: str, kind: str, when: str, details: list[str], ok: bool, software: str, file: str) -> str:
        self._agents.setdefault(software, f"agent-{len(self._agents) + 1}")
        event = branch(
            "premis:event",
            _identifier("event", f"capture-{self._capture.pk}-{name}" if kind == "capture" else name),
            leaf("premis:eventType", kind),
            leaf("premis:eventDateTime", when),
            *(branch("premis:eventDetailInformation", leaf("premis:eventDetail", each.strip())) for each in details),
            branch("premis:eventOutcomeInformation", leaf("premis:eventOutcome", "success" if ok else "fail")),
            _identifier("linkingAgent", software, leaf("premis:linkingAgentRole", "executing program")),
            _identifier("linkingObject", file),
        )
        return section("digiprovMD", name, "PREMIS:EVENT", event)


def file_object(container: Container, media_type: str) -> str:
    sums = container.checksums
    fixity = (
        branch("premis:fixity", leaf("premis:messageDigestAlgorithm", name), leaf("premis:messageDigest", digest))
        for name, digest in (("SHA-256", sums.sha256), ("SHA-1", sums.sha1), ("MD5", sums.md5))
        if digest
    )
    form = branch("premis:format", branch("premis:formatDesignation", leaf("premis:formatName", media_type)))
    characteristics = branch("premis:objectCharacteristics", *fixity, leaf("premis:size", sums.size), form)
    return branch(
        "premis:object", _identifier("object", container.name), characteristics, attributes='xsi:type="premis:file"'
    )


def _identifier(of: str, value: str, more: str = "") -> str:
    name = f"premis:{of}Identifier"
    return branch(name, leaf(f"{name}Type", "local"), leaf(f"{name}Value", value), more)
