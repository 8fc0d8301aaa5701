"""crawl.log, in Heritrix's format: a line for every URL that was fetched or refused."""

from datetime import UTC, datetime
from pathlib import Path

from crawler.fetcher import Exchange
from crawler.frontier import Candidate

FILE_NAME = "crawl.log"


class CrawlLog:
    def __init__(self, folder: Path) -> None:
        self._file = (folder / FILE_NAME).open("w", encoding="utf-8")

    def close(self) -> None:
        self._file.close()

    def fetched(self, candidate: Candidate, exchange: Exchange, note: str = "") -> None:
        timing = f"{exchange.began:%Y%m%d%H%M%S}{exchange.began.microsecond // 1000:03d}+{exchange.seconds * 1000:.0f}"
        self._write(candidate, exchange.status, str(exchange.size), exchange.mime, timing, exchange.digest, note)

    def missed(self, candidate: Candidate, status: int, note: str = "") -> None:
        self._write(candidate, status, "", "", "", "", note)

    def _write(self, of: Candidate, status: int, size: str, mime: str, timing: str, digest: str, note: str) -> None:
        now = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        fields = (now, str(int(status)), size, of.url, of.hops, of.via, mime, "#001", timing, digest, of.seed, note)
        self._file.write(" ".join("_".join(field.split()) or "-" for field in fields) + "\n")
