"""Links in HTML."""

import re
from functools import lru_cache

from selectolax.lexbor import LexborNode

from crawler.content.html import MAX_PIECES, parse_pieces
from crawler.embeds.addresses import PLAYING
from crawler.frontier import Hop
from crawler.links import css, headers, pictures, script, viewers
from crawler.links.found import Found, Link, Role
from crawler.links.hints import hint_of
from crawler.links.import_maps import ImportMap
from crawler.urls import host_of

ANCHOR_CHARACTERS = 100
CONTEXT_CHARACTERS = 50  # on each side
MAX_NESTED_DOCUMENTS = 2
MAX_DATA_ATTRIBUTES = 40

_EMBEDDING = {"src", "poster", "background", "lowsrc"}
_COMMON_ATTRIBUTES = {"href", "rel", "title", "type", "class", "name", "content"}  # not worth a closer look
_MEDIA = {"img", "source", "video", "audio", "iframe", "embed"}
# What is not named here is passed over inside the parser, which is many times faster than in Python.
_TAGS = 'a[href]:not([href^="#"]),area,base,link,meta,script,style,video,iframe,object,param,image,use,option,template'
_ELEMENTS = (
    f":not(span,p,div,li,code,td):is({_TAGS}),"  # the commonest tags are ruled out first
    "[src],[srcset],[style],[background],[onclick],[onmouseover]"
)
_DATA_ATTRIBUTE = re.compile(r"""(data-[a-zA-Z0-9_-]{1,40}+)=["']?+[^"'<>./?]{0,200}+(?:[./?]|(?<=[{\[])")""")
_LAZY = re.compile(r"data-(?:.*-)?(?:src|original|lazy|bg|background|image|poster|echo)")
_PICTURE_META = re.compile(r"(og:(image|video|audio)(:url|:secure_url)?|twitter:image(:src)?|msapplication-tileimage)")
_SRCSET_URL = re.compile(r"([^\s,]\S*+)(?:(?<=,)|[^,]*+)")
_CONDITIONAL_COMMENT = re.compile(r"<!--\[if [^\]<>]{1,60}\]>(?!<!)((?:[^<]++|<(?!!))*+)<!\[endif\]")
_NEXT_CLASS = re.compile(r"(?<![a-z])(?:next|prev(?!iew)|older|newer)")
_UNREAD = ["script", "style", "textarea", "select", "template"]


def extract(text: str, found: Found, nesting: int = 0) -> None:
    # Lazy-loading scripts name their attributes as they please, so we look for those that may hold an address.
    data_attributes = list(dict.fromkeys(_DATA_ATTRIBUTE.findall(text)))[:MAX_DATA_ATTRIBUTES]
    elements = f":is({_ELEMENTS}{''.join(f',[{name}]' for name in data_attributes)})"
    has_import_map = "importmap" in text
    for number, tree in enumerate(parse_pieces(text), 1):
        nodes = [(node.tag, node.attributes, node) for node in tree.css(elements)]
        bases = (attributes["href"] for tag, attributes, _ in nodes if tag == "base" and "href" in attributes)
        base = next(bases, None) if number == 1 and not nesting else None
        if base:
            found.base = found.absolute(base) or found.base
        if has_import_map:  # before any module is read, wherever it stands
            _import_maps(tree.css("script[type]"), found)
        anchors = []
        for tag, attributes, node in nodes:
            is_anchor = tag in ("a", "area")
            is_bare = is_anchor and _COMMON_ATTRIBUTES.issuperset(attributes)
            if is_anchor and "href" in attributes:
                role = _role_by_names(attributes.get("rel"), attributes.get("class"))
                anchors.append((attributes, role if is_bare else _role(attributes, role), node))
            if not is_bare:
                _element(tag or "", attributes, node, found, nesting)
        _anchors(anchors, found)
        if found.wants_text and tree.body:
            tree.strip_tags(_UNREAD)
            found.text.append(tree.body.text(separator="\n"))
        found.partial |= number == MAX_PIECES
    if not nesting:  # style sheets for old browsers are part of the site too
        _nested("".join(_CONDITIONAL_COMMENT.findall(text)), found, nesting)
        for url in found.import_map.modules() if found.import_map else ():
            if (url, Hop.EMBED) not in found.links:
                found.add(url, Hop.SPECULATIVE)


def _import_maps(scripts: list[LexborNode], found: Found) -> None:
    for node in scripts:
        if _is_import_map(node.attributes):
            found.import_map = found.import_map or ImportMap()
            found.import_map.add(node.text(), found.base)


def _is_import_map(attributes: dict[str, str | None]) -> bool:
    return (attributes.get("type") or "").strip().lower() in ("importmap", "importmap-shim")


@lru_cache(1024)
def _role_by_names(rel: str | None, classes: str | None) -> Role:
    rels = set((rel or "").lower().split())
    if not rels.isdisjoint(headers.NEXT_RELS) or _NEXT_CLASS.search((classes or "").lower()):
        return Role.NEXT
    return Role.BUTTON if "nofollow" in rels else Role.PLAIN


def _role(attributes: dict[str, str | None], by_names: Role) -> Role:
    is_button = attributes.get("role") == "button"
    for name, value in attributes.items():
        if name.endswith("-method") and (value or "").lower() in ("post", "put", "patch", "delete"):
            return Role.ACTION
        is_button |= name.endswith(("confirm", "-remote", "-post", "-delete"))
    return Role.BUTTON if is_button and by_names == Role.PLAIN else by_names


def _nested(text: str | None, found: Found, nesting: int) -> None:
    if text and nesting < MAX_NESTED_DOCUMENTS:
        extract(text, found, nesting + 1)


def _anchors(anchors: list[tuple[dict[str, str | None], Role, LexborNode]], found: Found) -> None:
    host, seen = host_of(found.base), set()
    for attributes, role, node in anchors:
        href = attributes["href"] or ""
        reference = href.partition("#")[0]
        if (reference, role) in seen or href.startswith("#"):
            continue
        if not (url := found.absolute(reference)):
            seen.add((reference, role))
            if href.lstrip().lower().startswith("javascript:"):
                script.extract_handler(href, found)
            continue
        shown = " ".join(node.text()[:1000].split())[:ANCHOR_CHARACTERS]
        words = shown or _label(node)
        if words:  # or else a later link to the address may say what it does
            seen.add((reference, role))
        hint = hint_of(node, attributes, words) or (_label(node) if len(shown) == 1 else "")
        is_outside = host_of(url) != host
        found.keep(Link(url, Hop.LINK, words, _context(node) if is_outside else "", role, hint))
        if is_outside and "?" in url:
            viewers.extract_own(url, found)


def _label(anchor: LexborNode) -> str:
    """Return the label that stands in for the words of an anchor that has none."""
    attributes = anchor.attributes | (anchor.first_child.attributes if anchor.first_child else {})
    label = attributes.get("alt") or attributes.get("aria-label") or attributes.get("title") or ""
    return " ".join(label.split())[:ANCHOR_CHARACTERS]


def _context(anchor: LexborNode) -> str:
    before, after = (node.text() if node and node.is_text_node else "" for node in (anchor.prev, anchor.next))
    # A word that the cut goes through is left out.
    left = before[-CONTEXT_CHARACTERS:].split()[len(before) > CONTEXT_CHARACTERS :]
    right = after[:CONTEXT_CHARACTERS].split()[: -1 if len(after) > CONTEXT_CHARACTERS else None]
    return " ".join([*left, "…", *right]) if left or right else ""


def _element(tag: str, attributes: dict[str, str | None], node: LexborNode, found: Found, nesting: int) -> None:
    for name, value in attributes.items():
        if value and name not in _COMMON_ATTRIBUTES:
            sized = pictures.with_size(value, attributes.get("data-widths") or "") if _may_be_template(value) else value
            _attribute(tag, name, sized, found)
    match tag:
        case "link":
            headers.related(attributes.get("href"), attributes, found)
        case "meta":
            _meta(node, attributes, found)
        case "style":
            css.extract(node.text(), found)
        case "script" if not _is_import_map(attributes):
            found.has_script |= not nesting and "json" not in (attributes.get("type") or "")
            script.extract(node.text(), found)
        case "image" | "use":
            found.add(attributes.get("href") or attributes.get("xlink:href"), Hop.EMBED)
        case "object":
            found.add(attributes.get("data"), Hop.EMBED)
            _viewer(attributes.get("data"), found)
        case "param" | "option":
            script.guess(attributes.get("value") or "", found)
        case "iframe" | "frame" | "embed":
            _viewer(attributes.get("src") or attributes.get("data-src"), found)
            _nested(attributes.get("srcdoc"), found, nesting)
            _player(attributes, found)
        case "template":
            _nested((node.html or "").partition(">")[2], found, nesting)


def _may_be_template(value: str) -> bool:
    return "{" in value or "%7" in value


def _player(attributes: dict[str, str | None], found: Found) -> None:
    reference = attributes.get("src") or attributes.get("data-src")
    if reference and PLAYING.search(attributes.get("allow") or "") and (url := found.absolute(reference)):
        found.players.add(url)


def _viewer(reference: str | None, found: Found) -> None:
    if reference and "=" in reference and (url := found.absolute(reference)):
        _, mark, fragment = reference.partition("#")
        viewers.extract(url + mark + fragment, found)


def _attribute(tag: str, name: str, value: str, found: Found) -> None:
    if name in _EMBEDDING:
        found.add(value, Hop.EMBED)
    elif name.endswith(("srcset", "bgset")):
        for reference in _SRCSET_URL.findall(value):
            found.add(reference.rstrip(","), Hop.EMBED)
    elif name == "style" or (name.startswith("data-") and "url(" in value):
        css.extract(value, found)
    elif name.startswith("on"):
        found.has_script = True
        script.extract_handler(value, found)
    elif name.startswith("data-"):
        if value.startswith(("{", "[")):
            script.extract(value, found)
        elif _LAZY.fullmatch(name) and ("/" in value or (tag in _MEDIA and ("." in value or "?" in value))):
            found.add(value, Hop.EMBED)
        else:
            script.guess(value, found, may_run=name.endswith(("href", "link")))


def _meta(node: LexborNode, attributes: dict[str, str | None], found: Found) -> None:
    content = attributes.get("content") or ""
    name = (attributes.get("property") or attributes.get("name") or attributes.get("http-equiv") or "").strip().lower()
    if name == "refresh":
        headers.refresh(content, found, redirects=not (node.parent and node.parent.tag == "noscript"))
    elif name in ("robots", headers.TOKEN.lower()):
        headers.robots(content, found)
    elif _PICTURE_META.fullmatch(name):
        found.add(content, Hop.EMBED)
