"""Recognising a sign-in form, a CAPTCHA and a request for a code, in markup or as a browser shows them."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.actions import words_of
from crawler.signin.links import is_sign_out
from crawler.urls import resolve

MAX_FORMS = 50
MAX_FIELDS = 200
MAX_LINKS = 5000
MAX_TEXT = 20_000

_TYPED = ("text", "email", "tel", "number", "password")
_USER = re.compile(r"user|log ?in|\blog\b|mail|account|identi|\bu?id\b|name|member|benutzer|utilisateur|usuario")
_NOT_USER = re.compile(r"search|\b[qs]\b|query|captcha|subscri|newsletter")
_NOT_SIGNING_IN = re.compile(r"regist|sign ?up|create|\bjoin\b|reset|forgot|lost|subscri|newsletter|search|contact")
_CAPTCHA = re.compile(r"captcha|turnstile|not a robot|are (?:you )?(?:a )?human|\d ?(?:plus|[+]) ?\d", re.IGNORECASE)
_CODE = re.compile(
    r"one ?time|\b(?:[th]?otp|2 ?fa|mfa|oath)|two ?(?:factor|step)|authenticator"
    r"|(?:verif\w+|auth\w*|sms|security) ?code|^code\b|passcode"
)
CAPTCHA_WIDGETS = (
    ":is(div,span,iframe,img,canvas):is([class*=captcha i],[id*=captcha i],[src*=captcha i],[class*=turnstile i],"
    "[alt*=captcha i],[src*=turnstile i],[data-sitekey])"
    ":not([class*=badge],[data-size=invisible],[src*='size=invisible'])"
)


class Field(NamedTuple):
    """An input, a list or a button."""

    kind: str  # an input's type, or "select", "textarea" or "submit"
    name: str
    hints: str  # its id, label, placeholder and autocomplete
    value: str = ""
    is_required: bool = False
    is_checked: bool = False
    is_shown: bool = True
    place: int = 0  # by which a browser finds it again

    @property
    def words(self) -> str:
        return " ".join([*words_of(self.name), *words_of(self.hints)])


@dataclass
class Form:
    action: str
    method: str = "post"
    encoding: str = ""
    fields: list[Field] = field(default_factory=list)

    @property
    def typed(self) -> list[Field]:
        return [each for each in self.fields if each.kind in _TYPED and each.is_shown]

    @property
    def password(self) -> Field | None:
        """Return its one password field. A form with more of them sets a password."""
        found = [each for each in self.typed if each.kind == "password" and not _CODE.search(each.words)]
        return found[0] if len(found) == 1 else None

    @property
    def user(self) -> Field | None:
        texts = [each for each in self.typed if each.kind != "password" and not _NOT_USER.search(each.words)]
        texts = [each for each in texts if not _CODE.search(each.words) and not _CAPTCHA.search(each.hints)]
        named = [each for each in texts if each.kind == "email" or _USER.search(each.words)]
        if not self.password:
            return named[0] if len(named) == len(texts) == 1 else None
        before = [each for each in named or texts if each.place < self.password.place]
        return before[-1] if before else next(iter(named), None)

    @property
    def button(self) -> Field | None:
        buttons = (each for each in self.fields if each.kind == "submit" and each.is_shown)
        return next((each for each in buttons if not _NOT_SIGNING_IN.search(each.words)), None)

    @property
    def is_for_something_else(self) -> bool:
        buttons = [each for each in self.fields if each.kind == "submit"]
        is_named = _NOT_SIGNING_IN.search(" ".join(words_of(self.action.partition("?")[0].rpartition("/")[2])))
        return bool(is_named or (buttons and all(_NOT_SIGNING_IN.search(each.words) for each in buttons)))

    @property
    def wants_more(self) -> bool:
        """Return whether it insists on something besides a user name and a password."""
        others = (each for each in self.fields if each.is_shown and each not in (self.user, self.password))
        return any(
            each.is_required and not (each.is_checked if each.kind == "checkbox" else each.value) for each in others
        )


@dataclass
class Screen:
    """A page on the way to being signed in."""

    url: str
    status: int
    forms: list[Form] = field(default_factory=list)
    text: str = ""
    has_widget: bool = False  # of a CAPTCHA
    has_sign_out: bool = False

    @property
    def password_form(self) -> Form | None:
        forms = [form for form in self.forms if form.password and not form.is_for_something_else]
        return min(forms, key=lambda form: (not form.user, len(form.typed)), default=None)

    @property
    def name_form(self) -> Form | None:
        """Return the first step of a form that asks for the password on the next."""
        return next((form for form in self.forms if form.user and not form.is_for_something_else), None)

    @property
    def has_captcha(self) -> bool:
        form = self.password_form
        fields = form.typed if form else [each for form in self.forms for each in form.typed]
        if form and any(not each.value and "captcha" in each.name.lower() for each in form.fields):
            return True  # an unseen one, whose script would put its answer there
        return self.has_widget or any(_CAPTCHA.search(f"{each.name} {each.hints}") for each in fields)

    @property
    def wants_code(self) -> bool:
        return any(_CODE.search(each.words) for form in self.forms for each in form.typed)


def read_screen(url: str, status: int, tree: LexborHTMLParser) -> Screen:
    """Read a page as it was sent. This takes the scripts out of the tree."""
    base = tree.css_first("base[href]")
    base_url = (base and resolve(url, base.attributes["href"] or "")) or url
    labels = {node.attributes["for"]: node.text() for node in tree.css("label[for]")}
    nodes = tree.css("form")[:MAX_FORMS]
    forms = [_form(node, url, base_url, labels) for node in nodes]
    screen = Screen(url, status, forms, has_sign_out=has_sign_out(url, links_in(tree)))
    others = [node for node, form in zip(nodes, forms, strict=True) if screen.password_form not in (None, form)]
    elsewhere = {widget.mem_id for node in others for widget in node.css(CAPTCHA_WIDGETS)}
    screen.has_widget = any(_is_shown(each) and each.mem_id not in elsewhere for each in tree.css(CAPTCHA_WIDGETS))
    tree.strip_tags(["script", "style", "template"])
    screen.text = " ".join(tree.body.text(separator=" ").split())[:MAX_TEXT] if tree.body else ""
    return screen


def links_in(tree: LexborHTMLParser) -> list[tuple[str, str]]:
    """Return the address and the words of each link, form and button."""
    nodes = tree.css("a[href],form[action],button")[:MAX_LINKS]
    return [
        (node.attributes.get("href") or node.attributes.get("action") or "", "" if node.tag == "form" else node.text())
        for node in nodes
    ]


def has_sign_out(url: str, links: list[tuple[str, str]]) -> bool:
    root = resolve(url, "/") or url
    return any(is_sign_out(resolve(root, reference) or root, label.strip()) for reference, label in links)


def _form(node: LexborNode, url: str, base_url: str, labels: dict[str | None, str]) -> Form:
    attributes = node.attributes
    action = (attributes.get("action") or "").strip()
    controls = node.css(":is(input,select,textarea,button):not([disabled])")[:MAX_FIELDS]
    return Form(
        (resolve(base_url, action) or "") if action.partition("#")[0] else url,
        (attributes.get("method") or "get").strip().lower(),
        (attributes.get("enctype") or "").lower(),
        [_field(control, labels, place) for place, control in enumerate(controls)],
    )


def _field(node: LexborNode, labels: dict[str | None, str], place: int) -> Field:
    attributes = node.attributes
    kind = (attributes.get("type") or ("submit" if node.tag == "button" else "text")).lower()
    value = attributes.get("value", "on" if kind in ("checkbox", "radio") else "") or ""
    hints = [attributes.get(name) or "" for name in ("id", "autocomplete", "placeholder", "aria-label")]
    hints.append(labels.get(attributes.get("id"), ""))
    if node.parent and node.parent.tag == "label":
        hints.append(node.parent.text())
    if node.tag == "select":
        kind = "select"
        option = node.css_first("option[selected]") or node.css_first("option")
        value = (option.attributes.get("value", option.text()) or "") if option else ""
    elif node.tag == "textarea":
        kind = "textarea"
        value = node.text()
    elif kind == "submit":
        hints = [node.text() or value]
    flags = ("required" in attributes, "checked" in attributes, kind != "hidden" and _is_shown(node))
    return Field(kind, attributes.get("name") or "", " ".join(" ".join(hints).split()), value, *flags, place)


def _is_shown(node: LexborNode) -> bool:
    """Judge by the markup within the form. A field that is hidden there is a trap for robots, or a later step."""
    current: LexborNode | None = node
    while current and current.tag not in ("form", "body"):
        style = (current.attributes.get("style") or "").replace(" ", "").lower()
        if "hidden" in current.attributes or "display:none" in style or "visibility:hidden" in style:
            return False
        current = current.parent
    return True
