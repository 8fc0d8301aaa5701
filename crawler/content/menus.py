"""Telling a page's menus from what it says."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.content.text import visible_lines

MIN_LINKS = 3  # of a menu that is not named as one
MAX_LABEL_WORDS = 3
MAX_EXAMINED = 300  # elements of one page
MAX_MENU_NODES = 3000
MAX_MENU_LETTERS = 30_000  # with the spaces between its tags
MAX_LABELS = 1000  # that are kept of one page's menus
MAX_LABEL_LETTERS = 100

_DECLARED = "nav, [role=navigation], [role=menu], [role=menubar]"
_NAMED = ", ".join(f"[{name}*={word} i]" for name in ("id", "class") for word in ("nav", "menu", "breadcrumb"))
_WRAPPERS = {"li", "span", "font", "b", "strong", "td"}
_ELSEWHERE = re.compile(r"(?:https?:)?//(?:www\.)?([^/:?#]*)")


def drop_menus(tree: LexborHTMLParser, host: str) -> None:
    """Empty the elements that hold menus. `host` is the page's own, without "www."."""
    # One menu may lie within another, and must not be touched once that has gone.
    for menu in reversed(_menus_in(tree, host)):
        menu.decompose()


def labels_in(tree: LexborHTMLParser, host: str) -> tuple[str, ...]:
    """Return what a page's menus say, line by line."""
    labels: dict[str, None] = {}
    for menu in reversed(_menus_in(tree, host)):
        cells = (cell for line in visible_lines(menu) for cell in line.split("\t"))
        labels |= dict.fromkeys(cell for cell in cells if len(cell) <= MAX_LABEL_LETTERS)
        menu.decompose()
    return tuple(labels)[:MAX_LABELS]


def without_labels(lines: list[str], labels: Iterable[str]) -> list[str]:
    """Drop the lines of a browser's text that hold only labels. A stylesheet may join them, or change their case."""
    known = set(map(letters_of, labels)) - {""}
    if not known:
        return lines
    joinable = {label for label in known if len(label) > 1 and not label.isdigit()}  # others could spell anything
    lengths = defaultdict(set)  # by a label's first two letters
    for label in joinable:
        lengths[label[:2]].add(len(label))

    def is_menu(letters: str) -> bool:
        if letters in known:
            return True
        ends = {0}
        for start in range(len(letters)):
            if start in ends:
                sizes = lengths.get(letters[start : start + 2], ())
                ends.update(start + size for size in sizes if letters[start : start + size] in joinable)
        return bool(letters) and len(letters) in ends

    return [line for line in lines if not is_menu(letters_of(line))]


def letters_of(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def _menus_in(tree: LexborHTMLParser, host: str) -> list[LexborNode]:
    """Return the elements that hold menus, in the page's order."""
    menus = tree.css(_DECLARED)
    menus += [node for node in tree.css(_NAMED)[:MAX_EXAMINED] if _link_share(node) >= 0.7]
    menus += [node for node in _rows_of_labels(tree, host)[:MAX_EXAMINED] if _link_share(node) >= 0.9]
    for menu in menus:
        if menu.tag not in ("html", "body"):
            menu.attrs["data-gleanery-menu"] = ""
    return tree.css("[data-gleanery-menu]")


def _rows_of_labels(tree: LexborHTMLParser, host: str) -> list[LexborNode]:
    """Return the elements whose links are all short and lead within the site, as menus were before they had a tag."""
    holders: dict[int, LexborNode] = {}
    labels: Counter[int] = Counter()
    others: set[int] = set()
    for link in tree.css("a[href]"):
        holder = link.parent
        for _level in range(3):
            if holder and holder.tag in _WRAPPERS:
                holder = holder.parent
        if holder:
            holders[holder.mem_id] = holder
            labels[holder.mem_id] += 1
            target = _ELSEWHERE.match(link.attrs.get("href") or "")
            if (target and target[1] != host) or len(link.text().split()) > MAX_LABEL_WORDS:
                others.add(holder.mem_id)
    return [holder for key, holder in holders.items() if labels[key] >= MIN_LINKS and key not in others]


def _link_share(node: LexborNode) -> float:
    """Return the share of an element's letters that are in links. A large element is the page's frame, and no menu."""
    letters = 0
    for count, part in enumerate(node.traverse(include_text=True)):
        letters += len(part.text_content or "")
        if count > MAX_MENU_NODES or letters > MAX_MENU_LETTERS:
            return 0
    in_links = sum(sum(map(str.isalnum, link.text())) for link in node.css("a"))
    return in_links / (sum(map(str.isalnum, "".join(visible_lines(node)))) or 1)
