"""From one of Archive-It's scope rules to what does the same here."""

import re
from decimal import Decimal
from typing import Any, NamedTuple

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from collection.profiles.validation import LIMITS
from collection.schema.values import name_key
from collection.seedlists.cells import shown
from crawler.rules import BadRuleError, check_pattern, make_rule
from crawler.settings import Rule
from crawler.urls import BadUrlError, host_of, parse_seed, target_of

_ACTIONS = {
    "exclude": re.compile(r"block|exclude|reject|deny"),
    "include": re.compile(r"accept|include|expand|allow"),
}
_NEGATED = re.compile(r"doesnot|doesnt|donot|dont|unless|notcontain|notmatch")
_SURT = re.compile(r"\+?(?:https?://)?\(?(?P<labels>[^()/]+?)(?P<port>:\d+)?,?(?:\)(?P<path>/.*)?)?")
_WHOLE_ADDRESS = re.compile(r"\(*(\^|\.[*+]|http)")  # how an expression begins that describes one
_FLAGS = re.compile(r"\(\?[ims]+\)")
_AMOUNT = re.compile(r"(?P<number>\d{1,3}(?:[,. ]\d{3})+|\d{1,18})(?:[.,](?P<fraction>\d{1,9}))? ?(?P<unit>[a-z]*)")
_BYTES = {f"{prefix}{ending}": 1024**power for power, prefix in enumerate("kmgt", 1) for ending in ("b", "ib")}
_BYTES |= {"b": 1, "bytes": 1, "megabytes": _BYTES["mb"], "gigabytes": _BYTES["gb"]}
_SURELY_BYTES = 100_000  # a smaller number with no unit may be meant as gigabytes


class Setting(NamedTuple):
    """A value for a field of a profile."""

    name: str
    value: Any
    host: str  # it is only for sites on this host, if one is given


def translate(wording: str, value: str, host: str) -> Rule | Setting:
    """Return what a rule asks for, given its kind in any words. Raise ValidationError if it cannot be kept."""
    try:
        return _translate(wording, value, host)
    except (BadRuleError, BadUrlError) as error:
        raise ValidationError(str(error)) from None


def _translate(wording: str, value: str, host: str) -> Rule | Setting:
    words = name_key(wording)
    if _NEGATED.search(words):
        raise ValidationError(_("A rule here says what an address has, and cannot say what it lacks."))
    if "robots" in words and "ignore" in words:
        is_host = "." in value
        return Setting("robots", "ignore", _host(host or (value if is_host else "")))
    if "delay" in words:
        raise ValidationError(_("Gleanery has no rule that ignores a crawl delay. See the pause in a site's profile."))
    if re.search("audio|video|pdf|mime", words):
        raise ValidationError(_("Rules here go by a file's address, and not by its type."))
    if "limit" in words and re.search("data|byte|size", words):
        return Setting("max_bytes", _within_limits("max_bytes", _size(value, wording)), _host(host))
    if "limit" in words and re.search("doc|url|page", words):
        return Setting("max_urls", _within_limits("max_urls", _count(value)), _host(host))
    actions = [action for action, pattern in _ACTIONS.items() if pattern.search(words)]
    if len(actions) != 1:
        message = _("“%s” is not a kind of rule. Use block, accept, document limit, data limit or ignore robots.txt.")
        raise ValidationError(message % shown(wording))
    return _address_rule(actions[0], words, value, host)


def _address_rule(action: str, words: str, value: str, host: str) -> Rule:
    if not value and not ("host" in words and host):
        raise ValidationError(_("The rule has no value."))
    if "surt" in words:
        return _surt_rule(action, value)
    if re.search("regex|regularexpression|pattern", words):
        return make_rule(action, "pattern", _expression(value, _host(host)))
    if re.search("contain|string|text", words):
        return make_rule(action, "pattern", _containing(value, _host(host)))
    if re.search("prefix|begin|start", words):
        return make_rule(action, "prefix", value if value.endswith(("/", "*")) else f"{value}*")
    if re.search("host|domain", words):
        return _host_rule(action, value or host)
    raise ValidationError(_("Say how the rule matches: by host, text that it contains, regular expression or SURT."))


def _host(text: str) -> str:
    return host_of(parse_seed(text.lstrip("*."))) if text else ""


def _host_rule(action: str, text: str) -> Rule:
    url = parse_seed(text.lstrip("*."))
    # Our rule for a host would drop the path, and take www.example.org for all of example.org's subdomains.
    is_narrower = target_of(url) != "/" or host_of(url).startswith("www.")
    return make_rule(action, "prefix" if is_narrower else "host", url)


def _surt_rule(action: str, text: str) -> Rule:
    surt = _SURT.fullmatch(text)
    labels = surt["labels"].split(",") if surt else []
    if not surt or len(labels) < 2 or any("." in label or not label for label in labels):
        message = _("“%s” is not a SURT of a domain or a path, such as http://(org,example,)/news/.")
        raise ValidationError(message % shown(text))
    host = ".".join(labels if "".join(labels).isdigit() else reversed(labels)) + (surt["port"] or "")
    if ")" not in text:
        return _host_rule(action, host)
    path = surt["path"] or "/"
    return make_rule(action, "prefix", f"http://{host}{path}" + ("" if path.endswith("/") else "*"))


def _escaped(text: str) -> str:
    return re.sub(r"[\\.^$*+?()\[\]{}|]", r"\\\g<0>", text)


def _on_host(host: str) -> str:
    return rf"^https?://([^/?]*\.)?{_escaped(host)}"


def _containing(text: str, host: str) -> str:
    literal = _escaped(text.replace(" ", "%20"))
    if not host or host in text:
        return literal
    if text.startswith("/"):
        return rf"{_on_host(host)}(:\d+)?(/.*)?{literal}"
    return rf"{_on_host(host)}(:\d+)?/.*{literal}|^https?://[^/?]*{literal}([^/?]*\.)?{_escaped(host)}[:/]"


def _expression(text: str, host: str) -> str:
    """Return our pattern, which may match part of an address, for Archive-It's, which must match the whole."""
    flags = match[0] if (match := _FLAGS.match(text)) else ""
    body = text.removeprefix(flags)
    check_pattern(text)  # so that a message quotes what the person wrote
    if not _WHOLE_ADDRESS.match(body):
        body = f".*(?:{body}).*"  # it could never match a whole address, so a part was meant
    if not host or host in body.replace("\\", ""):
        return f"{flags}^(?:{body})$"
    rest = body.removeprefix("^")
    if not rest.startswith(".*") or "^" in re.sub(r"\[\^", "", rest):
        message = _("This expression cannot be limited to %s. Write the host into it, and leave Host empty.")
        raise ValidationError(message % host)
    return rf"{flags}{_on_host(host)}\b(?:{rest})$"


def _count(text: str) -> int:
    amount = _AMOUNT.fullmatch(" ".join(text.lower().split()))
    if not amount or (amount["fraction"] or "").strip("0") or not re.match("$|doc|url|page", amount["unit"]):
        raise ValidationError(_("“%s” is not a number of documents, such as 5000.") % shown(text))
    return int(re.sub(r"\D", "", amount["number"]))


def _size(text: str, wording: str) -> int:
    unclear = ValidationError(_("“%s” is not a clear amount of data. Write one such as 500 MB or 3 GB.") % shown(text))
    amount = _AMOUNT.fullmatch(" ".join(text.lower().split()))
    if not amount:
        raise unclear
    unit = amount["unit"] or next((word for word in re.findall("[a-z]+", wording.lower()) if word in _BYTES), "")
    number = Decimal(re.sub(r"\D", "", amount["number"]) + "." + (amount["fraction"] or "0"))
    may_be_decimal = bool(re.fullmatch(r"\d+\.\d{3}", amount["number"])) and _BYTES.get(unit, 1) > 1  # 1.500 GB
    if may_be_decimal or (unit not in _BYTES and (unit or number < _SURELY_BYTES)):
        raise unclear
    return int(number * _BYTES.get(unit, 1))


def _within_limits(name: str, number: int) -> int:
    limits = LIMITS[name]
    if not limits["min_value"] <= number <= limits["max_value"]:
        raise ValidationError(_("A limit is at least 1, and at most %s.") % f"{limits['max_value']:,}")
    return number
