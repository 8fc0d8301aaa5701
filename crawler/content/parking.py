"""Signs that a page is a domain dealer's or a hosting company's, standing in the place of a site."""

import re

from crawler.content.text import PageText

# In characters of text. Such pages are short, so a long page that merely speaks of domains for sale is left alone.
SHORT = 2000
VERY_SHORT = 700
ONE_NOTICE = 300


def any_of(*phrases: str) -> re.Pattern[str]:
    return re.compile("|".join(phrases), re.IGNORECASE)


_FOR_SALE = any_of(
    r"(domain( name)?|\w\.[a-z]{2,10}) (is|may be|might be) (available )?for (sale|purchase)",
    r"(buy|purchase|get|bid on|offer (on|for)|(in|en)quire about) this domain",
    r"domain( name| registration)? (has )?(recently )?expired",
    r"(domain|page|site)( name)? (is|has been) parked|parked (domain|free|by|courtesy)|domain parking",
    r"\bdomain( names?| \S+\.\S+)? for sale",
    r"domain (was|has been) (recently |just )?registered (with|at|by)",
    r"domain (steht zum verkauf|kaufen|erwerben)|domaine est (à vendre|en vente)|dominio (está en venta|è in vendita)",
    r"domein(naam)? is te koop|domínio está à venda",
)
_HOST_DEFAULT = any_of(
    r"account (has been |is )?suspended|welcome to nginx|apache2? .{0,30}(default|test) page",
    r"test page for the (apache|nginx)|^default page$",
    r"default web ?(site )?page|future home of something|website (has )?expired|^it works!$|^iis windows server$",
)
PARKERS = any_of(
    r"//([\w-]+\.)*(sedoparking|sedo|parkingcrew|bodis|parklogic|above|afternic|hugedomains|dan|domainmarket)"
    r"\.(com|net)/",
    r"/adsense/domains/caf\.js|parking-lander|//forsale\.godaddy\.com/",
)


def parked_sign(page: PageText, markup: str = "") -> str:
    """Return the words, or the part of its markup, that show a page to be parked. Empty if there are none."""
    text = page.text
    if len(text) >= SHORT:
        return ""
    return (
        first_match(_FOR_SALE, page.title, text)
        or first_match(_HOST_DEFAULT, page.title, page.heading, text if len(text) < ONE_NOTICE else "")
        or first_match(PARKERS, markup if len(text) < VERY_SHORT else "")
    )


def first_match(pattern: re.Pattern[str], *texts: str) -> str:
    match = next(filter(None, map(pattern.search, texts)), None)
    return match[0].strip() if match else ""
