"""Whether requesting an address might change something on its site, judged by the address's words.

`names_an_action` is for what a script or a button requests, and says yes in doubt. `link_acts` is for a plain link,
which nearly always leads to a page, and needs more evidence: /donate/ and /vote/2002/ are pages.
"""

import re
import unicodedata
from itertools import pairwise
from urllib.parse import parse_qsl, unquote

# Words are without accents. These are commands wherever they stand, though a manual may have a page about one.
_COMMANDS_TEXT = """
    like unlike dislike delete del remove destroy erase trash purge unfollow unflag unwatch unvote unpublish unstar
    favorite favourite fav unfavorite bookmark kudos retweet reblog thumbsup thumbsdown markread rollback revert
    loschen loeschen entfernen gefallt merken supprimer effacer retirer aimer jaime eliminar borrar quitar megusta
    excluir apagar remover curtir elimina cancella rimuovi mipiace verwijder verwijderen usun polub radera slet slett
    poista smazat torles sil begen hapus udalit удалить нравится видалити 删除 刪除 点赞 削除 いいね 삭제 좋아요
"""
# These are also nouns, or the names of pages that explain how to do the thing.
_VERBS_TEXT = """
    vote sign donate pledge buy purchase pay checkout order reserve subscribe signup register join follow watch star
    report flag rate react recommend endorse rsvp submit send save add create update set toggle cancel confirm approve
    reject block ban hide reset clear increment cast apply enroll invite love clap applaud
    abstimmen stimme unterschreiben unterzeichnen spenden kaufen bestellen melden abonnieren bewerten hinzufugen senden
    voter signer don acheter commander payer signaler abonner ajouter envoyer suivre soutenir
    votar voto firmar firma donar comprar pagar denunciar reportar suscribir suscribirse anadir agregar enviar seguir
    apoyar assinar doar adicionar vota dona compra acquista segnala iscriviti aggiungi invia
    stem stemmen teken tekenen ondertekenen doneer doneren koop kopen bestel meld toevoegen
    glosuj zaglosuj podpisz wplac kup zglos dodaj rosta kop anmal aanesta hlasovat koupit szavazas oyla
    golosovat kupit голосовать проголосовать подписать купить пожертвовать пожаловаться подписаться
    投票 购买 举报 捐款 購入 通報 署名 寄付 투표 구매 신고
"""
COMMANDS = frozenset(_COMMANDS_TEXT.split())
VERBS = COMMANDS | frozenset(_VERBS_TEXT.split())
# With their words run together. No page has such a name.
ALWAYS = re.compile(
    r"(?:do|user|wp)?(?:(?:log|sign)(?:out|off)|unsub(?:scribe)?|(?:up|down)vote|vote(?:up|down)"
    r"|(?:addto|add2|removefrom|add|remove|empty|clear)(?:cart|basket|bag|wishlist|compare|favou?rites)"
    r"|(?:report|flag)(?:abuse|spam|comment|post)|abmelden|ausloggen|indenwarenkorb|(?:se)?deconne(?:xion|cter)"
    r"|desabonne(?:r|ment)|desinscription|ajouteraupanier|cerrarsesion|darsedebaja|(?:anadir|agregar)alcarrito"
    r"|aggiungialcarrello|disiscriviti|uitloggen|afmelden|wyloguj|dokoszyka|loggaut|выйти|отписаться)"
)
# These are never nouns, so they act whatever follows them, as in add_to_list or mark_as_read.
_LEADING = frozenset("add save update set increment submit send create delete remove mark clear".split())  # noqa: SIM905
_READS = frozenset(
    "get list load fetch show view read search find more count counts total totals result results status stats info "  # noqa: SIM905
    "data history form page index download preview tally summary".split()
)
# What a verb may act on, or be wrapped in, within one name such as ajax_post_like.
_OBJECTS = frozenset(
    "do ajax api wp process handle handler user post comment item product poll petition article story entry photo "  # noqa: SIM905
    "cart basket bag wishlist panier warenkorb carrito carrinho carrello koszyk winkelwagen newsletter thread topic "
    "reply message abuse spam now new my to a up down yes no".split()
)
_TOPICS = frozenset(["tag", "tags", "category", "categories", "wiki"])  # what follows is a subject
_CHOICES = frozenset(["yes", "no", "up", "down", "true", "false", "on", "off", "for", "against", "all"])
ROUTING = re.compile(r"_?(?:action|act|a|do|op|cmd|command|task|mode|method|func|function|fn|route|r|a[ck]+t?ion)")
_NOT_VERBS_IN_A_QUERY = frozenset(["order", "set", "hide", "block", "star", "rate", "report", "flag", "sign", "watch"])
_INCIDENTAL = re.compile(r"utm_\w+|fbclid|gclid|ref\w*|source|src|hl|lang\w*|locale|page|paged|year|sort|order|v|ver")
NONCE = re.compile(r"\w*nonce|\w*[cx]srf\w*|_token|(?:authenticity|form|security)_?(?:token|key)|sesskey|sectok")
STATIC = re.compile(
    r"\.(?:css|m?js|map|png|jpe?g|gif|webp|avif|svg|ico|woff2?|[ot]tf|eot|mp[34d]|m4[asv]|m3u8|ts|web[ma]|og[gv]|vtt"
    r"|wasm|pdf|docx?|xlsx?|pptx?|od[tsp]|csv|zip|md|txt)$",
    re.IGNORECASE,
)
_EXTENSION = re.compile(r"\.(?:[sx]?html?|php\d?|as[hp]x?|jsp|cfm|cgi|pl|do|action|json|xml)$", re.IGNORECASE)
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_WORD = re.compile(r"[^\W_]+")
_ACCENT = re.compile(r"(?<=[a-z])[\u0300-\u036f]+")
_DIGIT = re.compile(r"\d")
_YEAR = re.compile(r"(?:19|20)\d\d")
MAX_WORDS = 4  # a longer name is a title


def names_an_action(url: str) -> bool:
    """Return whether a request that a script or a button makes for `url` might change something."""
    segments, parameters = _parts(url)
    return bool(_verb_in_query(parameters) or _verb_in_path(segments))


def link_acts(url: str, label: str = "", *, is_marked: bool = False) -> bool:
    """Return whether a plain link plainly acts. `is_marked` says that it is marked as nofollow or as a button."""
    segments, parameters = _parts(url)
    if any(NONCE.fullmatch(name.lower()) for name, _ in parameters) and "download" not in url.lower():
        return True
    in_query = _verb_in_query(parameters)
    verb = in_query or (not _is_article(segments) and _verb_in_path(segments))
    if not verb:
        return False
    arguments = [name for name, _ in parameters if not _INCIDENTAL.fullmatch(name)]
    ids = [segment for segment in segments[-2:] if _is_argument(segment) and not _YEAR.fullmatch(segment)]
    if not (arguments or ids):
        is_document = url.endswith((".html", ".htm")) or len(segments) > 2
        return (is_marked and verb in COMMANDS) or (verb not in VERBS and (is_marked or not is_document))
    # A verb that is also a noun, as in /report?id=7, is a command only if the link is worded or marked as one.
    is_noun = verb in VERBS and verb not in COMMANDS
    if is_marked or verb not in VERBS:
        return True
    if not arguments and not any(segment.isdigit() or segment in _CHOICES for segment in ids):
        return False  # such as /manual/3.11/delete
    return not is_noun or _is_command(label) or (bool(in_query) and not label)


def _is_article(segments: list[str]) -> bool:
    """Return whether a path is dated or ends in a title, as /2002/11/vote and /news/7/trash-collection do."""
    names = [segment for segment in segments if not _is_argument(segment)]
    words = words_of(names[-1]) if names else []
    if ALWAYS.fullmatch("".join(words)):
        return False
    is_dated = any(_YEAR.fullmatch(year) and month.isdigit() for year, month in pairwise(segments))
    is_title = len(words) > 1 and "-" in names[-1] and words[0] in VERBS and not _OBJECTS.issuperset(words[1:])
    return is_dated or is_title or bool(_TOPICS.intersection(segments[:-1]))


def _parts(url: str) -> tuple[list[str], list[tuple[str, str]]]:
    """Return the segments of an address's path and its parameters. The address of a static file has neither."""
    location, _, query = url.partition("#")[0].partition("?")
    if STATIC.search(location):
        return [], []
    path = location.split("/")[3:] if "://" in location else location.split("/")
    segments = [_EXTENSION.sub("", unquote(segment)) for segment in path if segment]
    return segments, parse_qsl(query, keep_blank_values=True) if query else []


def _verb_in_query(parameters: list[tuple[str, str]]) -> str:
    for name, value in parameters:
        verb = _verb_in(value) if ROUTING.fullmatch(name.lower()) else _verb_in(name, is_parameter=True)
        if verb:
            return verb
    return ""


def _verb_in_path(segments: list[str]) -> str:
    """Return the verb of the last name in a path or, as in /cart/add/blue-shirt, of the one before it."""
    names = [segment for segment in segments if not _is_argument(segment)]
    if not names:
        return ""
    verb = _verb_in(names[-1])
    if verb or len(names) == 1 or _READS.intersection(words_of(names[-1])):
        return verb
    before = words_of(names[-2])
    return _verb_in(names[-2]) if len(before) == 1 or ALWAYS.fullmatch("".join(before)) else ""


def _verb_in(name: str, *, is_parameter: bool = False) -> str:
    """Return the verb of a name such as vote, addToCart or post_like, but not of why-we-vote or get_vote_count."""
    words = words_of(name)
    if ALWAYS.fullmatch("".join(words)):
        return "".join(words)
    if not is_parameter and 1 < len(words) <= MAX_WORDS and words[0] in _LEADING and "-" not in name:
        return words[0]
    if len(words) > MAX_WORDS or _READS.intersection(words):
        return ""
    rest = [word for word in words if word not in _OBJECTS]
    if is_parameter:
        return rest[0] if len(rest) == 1 and rest[0] in VERBS and rest[0] not in _NOT_VERBS_IN_A_QUERY else ""
    if rest and rest[0] in VERBS and len(rest) <= 2:
        return rest[0]
    # Programs join words with _ or capitals, and titles with hyphens.
    return rest[-1] if rest and rest[-1] in VERBS and "-" not in name and " " not in name else ""


def _is_argument(segment: str) -> bool:
    return segment in _CHOICES or bool(_DIGIT.search(segment))


def _is_command(label: str) -> bool:
    """Return whether a link's words are a short command such as "Vote yes", or only a sign such as ▲ or +1."""
    words = words_of(label)
    if not any(word.isalpha() for word in words):
        return bool(label) and not label[0].isdigit()
    is_numbered = len(words) > 1 and words[1].isdigit() and not re.search("[$€£¥]", label)  # such as "Vote 112"
    return len(words) <= MAX_WORDS and words[0] in VERBS and not is_numbered


def words_of(name: str) -> list[str]:
    """Return the words of a name or a label, in lower case and without accents."""
    text = _CAMEL.sub(" ", name[:200]).lower()
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFD", text))).replace("ł", "l")
    return _WORD.findall(text)
