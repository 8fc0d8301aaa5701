"""Recognising a link that turns the page of a list. A calendar is not a list: it has no last page."""

import re
from functools import lru_cache
from urllib.parse import unquote

from crawler.links.found import Link, Role
from crawler.traps.novelty import DATE_WORD
from crawler.urls import host_of

SMALL_DEPTH = 3  # up to this depth a curator wants a small capture, and turning a page counts as any link does
MAX_TURNS = 5000  # in one list
NEAR = 5  # a pager shows a few numbers on each side of its own
MAX_STEP = 200  # of an offset

_NEXT = re.compile(
    r"[<>«»‹›←→⟨⟩❮❯◀▶►◄\s]+$|\W*(?:(?:next|prev(?:ious)?|older|newer|earlier|later|more|load more|show more"
    r"|weiter|vorwärts|zurück|nächste|vorherige|ältere|neuere|(?:page |articles )?(?:suivant|précédent)|plus ancien"
    r"|(?:página )?(?:siguiente|anterior|próxim[ao]|seguinte)|(?:pagina )?(?:successiv|precedent|volgende|vorige)"
    r"|avanti|następn|poprzedni|starsze|další|nästa|neste|næste|seuraava|következő|următoare|sonraki|berikutnya"
    r"|selanjutnya|далее|дальше|след|впер[её]д|назад|наступн|επόμεν|التالي|הבא|بعدی|अगला|ถัดไป)"
    r"\w{0,4}(?: \w+)?|次へ|次の\w+|前へ|下一?[页頁]|上一?[页頁]|다음|이전)\W*$",
    re.IGNORECASE,
)
_PAGE_NAME = re.compile(
    r"(?:.*[_.\[-])?(?:page[ds]?|page_?(?:no|num|number|nr|index)|pg|pn|seite|pagina|página|strona|sida|side|sivu|sayfa"
    r"|stranica|start|limitstart|offset|skip)\]?"
)
_CURSOR_NAME = re.compile(r".*(?:cursor|after|before|continu|page_?token|next|marker|max|until|since|from|last_?id).*")
_DATE_NAME = re.compile(
    r".*(?:calend|kalend|month|monat|week|woche|semaine|semana|year|jahr|annee|(?<!up)(?<!candi)date|datum|fecha).*"
    r"|(?:.*[_-])?(?:cal|day|dia|jour|mois|mes|mese|maand|yr|mo|agenda)"
)
_DATE = re.compile(
    r"(?:19|20)\d\d(?:\D{1,3}\d\d?(?!\d).*|[01]\d(?:[0-3]\d)?)|\d\d?\D\d\d?\D(?:19|20)\d\d|1\d{9}(?:000)?"
)
_YEAR = re.compile(r"(?:19|20)\d\d")
_MONTH = re.compile(r"[0-5]?\d")  # or a week or a day
_NUMBERED = re.compile(r"(.*?)(\d{1,12})(\D*)")


def turns_page(page: str, link: Link) -> bool:
    """Return whether a link leads to another page of the list, or the series, that `page` belongs to."""
    if host_of(link.url) != host_of(page):
        return False
    is_called_next = link.role == Role.NEXT or bool(_NEXT.match(link.text))
    before = _slots(page)
    after = _slots(link.url)
    changed = [slot for slot in after if after[slot] != before.get(slot)]
    if not changed or (len(changed) > 2 and not is_called_next):
        return False
    if all(_is_date(slot, after) for slot in changed):
        return False
    if is_called_next:
        return True
    slot = changed[-1]
    name = _name_of(slot, after)
    # From /news/ to /news/page/2 the name is new too.
    is_only_change = len(changed) == 1 or (isinstance(slot, int) and changed[0] == slot - 1 and slot not in before)
    if not is_only_change or not before.keys() <= after.keys():
        return False
    if _PAGE_NAME.fullmatch(name):
        return after[slot].isdigit()
    if isinstance(slot, str) and _CURSOR_NAME.fullmatch(name):
        return True
    return _is_small_step(before.get(slot, ""), after[slot])


@lru_cache(256)
def _slots(url: str) -> dict[int | str, str]:
    """Return the segments of a path by their place, and the parameters by their name."""
    location, _, query = url.partition("?")
    slots: dict[int | str, str] = dict(enumerate(filter(None, location.split("/")[3:])))
    for parameter in re.split("[&;]", query) if query else ():
        name, equals, value = parameter.partition("=")
        slots[name if equals else ""] = value if equals else name
    return slots


def _name_of(slot: int | str, slots: dict[int | str, str]) -> str:
    """Return a parameter's name, or the segment that comes before a segment."""
    return unquote(slot if isinstance(slot, str) else slots.get(slot - 1, ""))[:60].lower()


def _is_date(slot: int | str, slots: dict[int | str, str]) -> bool:
    name = _name_of(slot, slots)
    if _PAGE_NAME.fullmatch(name) and len(slots[slot]) < 6:
        return False
    if isinstance(slot, str) and _CURSOR_NAME.fullmatch(name) and "from" not in name:
        return False
    value = unquote(slots[slot]).lower().removesuffix(".html")
    if _DATE.fullmatch(value) or DATE_WORD.fullmatch(value) or (_DATE_NAME.fullmatch(name) and len(value) < 11):
        return True
    # Such as /2002/11/04 or ?y=2002&m=11.
    values = list(slots.values())
    has_year = any(map(_YEAR.fullmatch, values))
    has_month = any(_MONTH.fullmatch(each) or DATE_WORD.fullmatch(each.lower()) for each in values)
    is_part = _YEAR.fullmatch(value) or (_MONTH.fullmatch(value) and name != "p")
    return has_year and has_month and bool(is_part)


def _is_small_step(old: str, new: str) -> bool:
    """Return whether two names differ only in a number, by a few pages or by one offset."""
    before = _NUMBERED.fullmatch(old[-60:])
    after = _NUMBERED.fullmatch(new[-60:])
    if not (before and after) or (before[1], before[3]) != (after[1], after[3]):
        return False
    number = int(before[2])
    step = abs(int(after[2]) - number)
    return 0 < step <= NEAR or (0 < step <= MAX_STEP and number % step <= 1 and step < number + 2)
