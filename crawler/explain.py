"""The names in a crawl log, as sentences for a curator."""

from urllib.parse import unquote

from crawler import rules

_SENTENCES = {
    "seed": "It is a seed, or a seed redirects to it.",
    "requisite": "A captured page needs it in order to display.",
    "within-directory": "It lies in a seed's directory.",
    "within-host": "It is on a seed's host.",
    "within-domain": "It is in a seed's domain.",
    "sitemap": "It is a sitemap of the site.",
    "own-feed": "It is a feed that the site offers as its own.",
    "others-feed": "It is a file of another site's feed.",
    "feed": "It is an RSS or Atom feed.",
    "redirected-file": "An address within the site redirects to this file.",
    "linked-page": "The site links to it, and the profile includes linked pages.",
    "outside-file": "The profile captures only the seeds themselves.",
    "outside-page": "The profile captures only the seeds' pages and their embedded files.",
    "outside-directory": "It lies outside the seeds' directories.",
    "outside-host": "It is not on a seed's host.",
    "outside-domain": "It is not in a seed's domain.",
    "too-many-hops": "It is more links away from a seed than the profile's depth allows.",
    "too-many-pages": "It is a page of a list that had already been followed for 5,000 pages.",
    "too-many-embeds": "It is embedded in too long a chain of other embedded files.",
    "too-many-redirects": "It comes at the end of too many redirects.",
    "too-many-sitemaps": "It is one of many sitemaps for the whole host, of which the site is only a part.",
    "too-many-segments": "Its path has too many parts, which is a sign of a trap.",
    "repeating-path": "Its path repeats itself, which is a sign of a trap.",
    "trap-session": "It differs from another address only in a session id.",
    "trap-calendar": "It belongs to a calendar whose pages had stopped bringing anything new.",
    "trap-variant": "It is another view of a page (such as print, reply or sort), and those brought nothing new.",
    "trap-filters": "It is one more combination of filters, and those had stopped bringing anything new.",
    "trap-endless": "Pages with addresses like it had stopped bringing anything new.",
    "action": "It looks like a request to change something, such as to vote, buy, delete or sign out.",
    "sign-out": "It would sign the crawler out.",
    "sign-in": "It is a page for signing in, and the crawler had signed in already.",
    "administration": "It is a page for administering the site, where a signed-in visit may change something.",
    "signed-in-guess": "It was only guessed from a script, and a signed-in crawler runs no such risk.",
    "untrusted-host": "The host's security certificate does not vouch for it, so no secret is sent there.",
    "sign-in-failed": "The capture ended because signing in failed.",
    "sign-in-unconfirmed": (
        "No page looked different for being signed in. Check that the capture shows what members see: "
        "the password may be wrong, or the cookies expired."
    ),
    "unseen": "No reader sees it. It is a short address, a feed of comments, or a page's twin for programs.",
    "tool-view": "It is a view for editing, comparing, replying or signing in, and a few of its kind were captured.",
    "guesses-missed": "It was only guessed from a script, and the guesses like it had led to nothing.",
    "film-missed": "It is part of a film whose earlier parts could not be had.",
    "film-too-large": "It is part of a film that had reached the limit on the size of one file.",
    "no-yt-dlp": "Its film needs yt-dlp, which is not installed. An administrator adds it: make run EXTRAS=films",
    "film-over-number": "The capture had already kept as many embedded films as it may.",
    "film-over-size": "Its film is larger than the limit for one film, or than the room that the capture had left.",
    "film-not-found": "yt-dlp found no film in it. It may hold none, be private, or need a newer yt-dlp.",
    "film-refused": "The host did not hand over all of its film.",
    "film-unplayable": "Its film is locked, or is in a format that browsers do not play.",
    "film-live": "It is a live broadcast, which has no end yet.",
    "film-given-up": "So many players had given no film that the capture stopped asking.",
    "robots": "The host's robots.txt forbids it.",
    "robots-unreachable": "The host's robots.txt could not be read, which forbids crawling for the time being.",
    "meta-robots": "The page that links to it asks crawlers not to follow its links.",
    "private-address": "It is on a private network, which Gleanery does not contact.",
    "dns-failed": "Its host's name was not found.",
    "connect-failed": "Its host could not be reached.",
    "proxy-forbids": "Your institution's proxy (GLEANERY_PROXY) forbids it.",
    "proxy-cannot-reach": "Your institution's proxy (GLEANERY_PROXY) could not reach its host.",
    "proxy-got-no-answer": "Your institution's proxy (GLEANERY_PROXY) brought no answer for it.",
    "proxy-no-names": "This server cannot look up outside names, and GLEANERY_PROXY_DNS is not set.",
    "tls-failed": "No secure connection to its host could be made.",
    "connection-lost": "Its host broke off the connection.",
    "timeout": "Its host took too long to answer.",
    "fault": "An internal error in Gleanery stopped it from being captured. The server's log has the details.",
    "unusable-url": "The address is malformed.",
    "host-given-up": "Its host had failed so many times in a row that the capture stopped trying it.",
    "queue-full": "The queue already held far more addresses than the capture is allowed to fetch.",
    "max_urls": "The capture had reached its limit of URLs.",
    "max_bytes": "The capture had used up its byte budget.",
    "max_seconds": "The capture had reached its time limit.",
    "disk": "The capture could not write its files. The disk may be full.",
    "stopped": "The capture was stopped or interrupted before it reached this address.",
    "not-rendered": "The page was captured as it was sent. It was waiting for the browser, which did not get to it.",
    "unsafe-method": "A script asked to change or delete something on the site, which a capture never does.",
    "not-a-read": "A script's request might have changed something on the site, so it was not sent.",
    "live-connection": "A script asked for a live connection, such as a WebSocket, which cannot be archived.",
    "too-many-requests": "The page's scripts had already made the maximum number of requests.",
    "closed": "It has been taken down, or an erasure covers it.",
    "long-request": "The request was too long to be a read.",
    "repair-ended": "The repair ended without it.",
    "repair-links": "The repair had already followed as many links as it may. The next capture follows the rest.",
    # Annotations on URLs that were fetched.
    "repair": "A page asked for it while a reviewer repaired a capture of this site.",
    "rendered": "A browser ran its scripts.",
    "screenshot": "A screenshot of it was stored.",
    "render-timeout": "The browser did not finish with it in time. What it had loaded until then was kept.",
    "render-failed": "The browser crashed on it, or could not be started. It was captured as it was sent.",
    "no-browser": "It was to be rendered, but no browser is installed. It was captured as it was sent.",
    "shared": "Another capture had just fetched it, so its host was not asked again. The date is that of the fetch.",
    "has-script": "It has a script, which the plain engine does not run.",
    "in-browser": "The browser asked for it while it showed a page.",
    "method:POST": "It is the answer to a query that a script sent.",
    "method:HEAD": "A script asked for its headers alone.",
    "method:OPTIONS": "The browser asked whether a script may use it.",
    "lenTrunc": "The file was longer than the limit, and only its beginning was kept.",
    "timeTrunc": "The file came too slowly or never ended, and only its beginning was kept.",
    "disconnectTrunc": "The host broke off before the file's end, and only its beginning was kept.",
    "duplicate:digest": "It has not changed since an earlier capture, which holds its content.",
    "duplicate:not-modified": "The host called it unchanged since an earlier capture, which holds its content.",
    "validator-wrong": "It showed that the host calls changed files unchanged, so its word is not taken.",
    "scope-passed-on": "This seed redirects, and its scope was passed on to the new address.",
    "redirect-loop": "Its redirects lead back to itself, and never to a page.",
    "robots-ignored": "The host's robots.txt forbids it, but the profile says to ignore that.",
    "limit:presses": "A control kept bringing more, or there were too many controls, so the browser stopped pressing.",
    "limit:step-presses": "A step was pressed as often as is allowed, and was still bringing more.",
    "limit:step-time": "The time for the page's steps ran out.",
    "limit:scrolling": "The page kept growing as it was scrolled, so the browser stopped scrolling.",
    "limit:time": "The browser ran out of time while it pressed the page's controls.",
    "limit:requests": "The page's scripts made too many requests, and the rest were refused.",
    "limit:reloads": "The browser had to reload the page too often to reach all of its controls.",
    "limit:routes": "The page has more views of its own than the browser opens.",
    "limit:pop-ups": "The page tried to open too many windows, and only the first addresses were kept.",
    "limit:text": "The page showed too much text, and only the first part can be searched.",
    "limit:links": "The page showed too many links, and only the first were kept.",
    "limit:capture": "The capture reached one of its limits while the browser pressed the page's controls.",
    "loads-pages": "Its scripts loaded other pages, or parts of pages, into it.",
    "player-empty": "The page has a player, and no film or sound came from it.",
    "film": "It belongs to a film in another site's player.",
    "film-description": "It describes an embedded film. The crawler wrote it, and no server sent it.",
    "limit:film": "The film has too many parts or no end, and only some of it was captured.",
    "links-unread": "It was archived, but is too damaged or too large for all of its links to be read.",
    "nofollow": "The page asks crawlers not to follow its links.",
    "noindex": "The page asks search engines not to list it.",
    "noarchive": "The page asks search engines not to show a stored copy.",
    "certificate:expired": "The host's security certificate has expired.",
    "certificate:self-signed": "The host's security certificate is signed by no known authority.",
    "certificate:wrong-name": "The host's security certificate was made for another name.",
    "certificate:untrusted": "The host's security certificate could not be verified.",
    "certificate:outdated": "The host offers only outdated encryption.",
}
_CONTROLS = {
    "control-left": "The control “{}” was not pressed, or not to its end.",
    "control-refused": "The control “{}” might change something on the site, so it was not allowed to.",
}
_KINDS = {"host": "the host {}", "prefix": "addresses that begin with {}", "pattern": "addresses that match “{}”"}


def explain(name: str) -> str:
    """Return a sentence for a rule's name, a log annotation or an `Outcome.limit`. An unknown name is unchanged."""
    name = name.removeprefix("rule:")
    if rule := rules.from_name(name):
        return f"The {rule['source']}'s list {rule['action']}s {_KINDS[rule['kind']].format(rule['value'])}."
    kind, _, label = name.partition(":")
    if kind == "step":
        number, _, result = label.partition(":")
        return f"Step {number} was taken." if result == "done" else f"Step {number} was not completed ({result})."
    if kind in _CONTROLS:
        return _CONTROLS[kind].format(unquote(label))
    if name.endswith("t") and name[:-1].isdigit():
        return f"It was tried {name[:-1]} times."
    return _SENTENCES.get(name, name)


def urls_in_words(count: int) -> str:
    return "1 URL" if count == 1 else f"{count:,} URLs"
