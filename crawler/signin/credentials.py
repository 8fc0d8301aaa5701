"""What a curator gives for signing in, and where it may go."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from crawler.fetcher import Credentials
from crawler.signin.failures import Failure
from crawler.signin.pasted_cookies import PastedCookie
from crawler.signin.store import Store
from crawler.urls import domain_of, host_of, parse_seed, resolve, without_www


@dataclass(frozen=True, kw_only=True)
class SignIn(Credentials):
    """A sign-in `page` for the user name and password, or else pasted `cookies`."""

    store: Store
    seeds: Sequence[str]  # for which it was given
    page: str = ""
    cookies: Sequence[PastedCookie] = field(default=(), repr=False)
    failure: Failure | None = None  # known already, so that nothing is tried

    def is_for(self, url: str, *, whole_domain: bool = False) -> bool:
        """Return whether an address is on one of the site's hosts, and no less secure than that host's seed."""
        host = host_of(url)
        for own in filter(None, (*self.seeds, self.page)):
            is_same = without_www(host_of(own)) == without_www(host)
            is_sibling = whole_domain and own != self.page and domain_of(host_of(own)) == domain_of(host)
            if (is_same or is_sibling) and (url.startswith("https:") or own.startswith("http:")):
                return True
        return False

    def may_get_password(self, url: str) -> bool:
        return self.is_for(url) and (url.startswith("https:") or self.page.startswith("http:"))


def parse_sign_in_page(text: str, seed: str) -> str:
    """Return the address that a person meant, which may be a path on the seed's host. Raises BadUrlError."""
    text = text.strip()
    if text.startswith("/"):
        text = resolve(seed, text) or text
    elif "://" not in text and text:  # never less securely than the seed
        text = f"{seed.partition(':')[0]}://{text}"
    return parse_seed(text, with_route=True)
