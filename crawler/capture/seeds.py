"""What became of each seed, at the end of its redirects."""

from typing import NamedTuple

from crawler.explain import explain
from crawler.fetcher import Exchange
from crawler.outcome import SeedResult

_ADVICE = {
    401: "It asks for a user name and password. Get them from the owner, and enter them for this site.",
    403: "It refuses the crawler. Ask the owner to let it in.",
    429: "It wants fewer requests. Capture it again later, with a longer pause.",
}


class Answer(NamedTuple):
    """The answer to the request for a seed, or for a URL to which a seed redirects."""

    status: int
    problem: str = ""
    location: str = ""
    certificate_flaw: str = ""
    certificate_expires: str = ""
    note: str = ""

    @classmethod
    def of(cls, exchange: Exchange, location: str, note: str) -> "Answer":
        problem, status = "", exchange.status
        if not 200 <= status < 300:
            default = "Capture it again later." if status >= 500 else "Check the address in a browser."
            advice = _ADVICE.get(status, default)
            reason = "".join(filter(str.isprintable, exchange.reason[:60]))
            problem = f"The site answered “{f'{status} {reason}'.strip()}”. {advice}"
        return cls(status, problem, location, *exchange.certificate, note)


def result_for(seed: str, answers: dict[str, Answer]) -> SeedResult:
    result = SeedResult(seed)
    notes = []
    visited = set()
    url = seed
    while answer := answers.get(url):
        if url in visited:
            if not result.captured:
                result.problem = "The address redirects without ever reaching a page. Check it in a browser."
            break
        if result.captured and not (200 <= answer.status < 400):  # a page that refreshes to a dead one still counts
            break
        visited.add(url)
        result.status = answer.status
        result.final_url = url
        result.problem = answer.problem
        result.certificate_flaw = answer.certificate_flaw or result.certificate_flaw
        result.certificate_expires = answer.certificate_expires
        notes.append(answer.note)
        url = answer.location
    if url and not answer and not result.captured:
        result.problem = "The capture ended before it reached this address. Resume it, or capture the site again."
    if result.certificate_flaw:
        notes.append(explain(f"certificate:{result.certificate_flaw}"))
    result.note = " ".join(filter(None, notes))
    return result
