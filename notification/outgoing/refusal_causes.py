"""Telling from a mail server's words whether the recipient's address is at fault. In doubt, it is not."""

import re
from hashlib import sha256

# Addresses, links and host names can hold any word.
_NAMES = re.compile(r"[^\s@]{0,64}@\S+|https?://\S+|\b(?:[\w-]{1,63}\.){1,8}[a-z]{2,24}\b(?![.\w])")
_ABOUT_US = re.compile(
    r"\b(spf|dkim|dmarc|helo|ehlo|spam|rbl|dnsbl|ptr|rdns)\b|send ?as|authenticat|not verified|unverified"
    r"|sender('s)? (address|domain|verif|identity|rejected|denied|unknown|not|is|ip|rate|quota)"
    r"|(unknown|invalid) sender|from address|mail from|client host|reverse (dns|lookup)"
    r"|(block|black|deny) ?list|reputation|banned"
    r"|relay(ing)? (access )?(denied|not)|(to|not) relay|rate limit|(sending|submission|daily|message) ?(limit|quota)"
    r"|(?<![\d.])[45]\.(1\.[78]|2\.25\d|7\.2\d)(?!\.?\d)",
    re.IGNORECASE,
)
_ABOUT_RECIPIENT = re.compile(
    # RFC 3463: a bad mailbox or domain, a mailbox that is disabled or full, or a domain that takes no mail.
    # A connection that timed out is no evidence: our own server may be unable to get out.
    r"(?<![\d.])[45]\.(1\.([12346]|10)|2\.[12]|4\.4)(?!\.?\d)"
    r"|5\.1\.0 address rejected|5\.4\.1\W+recipient address rejected"
    r"|(unknown|invalid|no such|bad|illegal|inactive|non-?existent) (user|recipient|mailbox|address(?! error)|account"
    r"|domain|host|person|local.part)|\b(user|recipient|mailbox|address|account|domain|host)\b[^.;:]{0,40}\b(unknown"
    r"|not found|be found|not exist|n't exist|not listed|not recogni[sz]ed|disabled|inactive|suspended|no longer)"
    r"|mailbox (is )?(full|unavailable)|over quota|no mailbox|unrout(e)?able address|n't have an? .{0,20}account"
    r"|nxdomain|null mx|no mx",
    re.IGNORECASE,
)


def is_about_recipient(*texts: str) -> bool:
    """Return whether the first of these texts that gives any cause gives one that lies with the recipient."""
    for text in texts:
        words = " ".join(_NAMES.sub(" ", text[:5000]).split())
        if _ABOUT_US.search(words):
            return False
        if _ABOUT_RECIPIENT.search(words):
            return True
    return False


def fingerprint(refusal: str) -> str:
    """Return the same short text for refusals that differ only in addresses, ids and numbers."""
    words = [word for word in _NAMES.sub(" ", refusal).lower().split() if word.strip(".,:;()").isalpha()]
    status = re.findall(r"\b[45]\.\d{1,3}\.\d{1,3}\b", refusal)[:1]
    return sha256(" ".join(status + words[:12]).encode()).hexdigest()[:16]
