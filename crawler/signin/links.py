"""Which addresses a signed-in crawler leaves alone. A member's link may do what a stranger's cannot."""

import re
from urllib.parse import parse_qsl, unquote

from crawler.actions import COMMANDS, ROUTING, STATIC, VERBS, link_acts, words_of
from crawler.frontier import Hop
from crawler.urls import host_of, target_of, without_www

MAX_LABEL_WORDS = 5
MAX_NAME_WORDS = 4

_SIGN_OUT = re.compile(
    r"\b(?:\w*(?:log|sign)(?: me)? ?(?:out|off)|(?:end|destroy|close|kill) ?session|sessions? ?(?:end|destroy)"
    r"|abmeld\w+|ausloggen|deconne(?:xion|cter|ctez)|(?:cerrar|finalizar) ?sesion|desconectar\w*"
    r"|(?:terminar|encerrar) ?sessao"
    r"|disconnett\w+|uitloggen|afmelden|wylog\w+|logg\w? ?ut|log ud|kirjaudu ulos|odhlas\w+|kijelentkez\w+|deconectare"
    r"|выйти|вийти|αποσύνδεση)\b|退出|登出|注销|ログアウト|로그아웃"
)
_LEAVING = re.compile(r"exit|quit|bye|leave|disconnect|salir|sair|esci|quitter|cıkıs|keluar|выход")  # by themselves
_SIGN_IN = re.compile(r"(?:\w+ )?(?:(?:log|sign) ?(?:in|on)|anmelden|connexion|inloggen)|sessions? new")
# What members and administrators do. The second list's words are also nouns, or the names of pages.
_COMMANDS_TEXT = """
    edit create publish unapprove approve reject restore untrash undelete unarchive unlock unpin unblock unban unhide
    activate deactivate enable disable install uninstall upgrade protect unprotect patrol accept decline duplicate
    assign unassign resolve reopen dismiss mute unmute impersonate revoke regenerate resend flush rebuild rename promote
    demote suspend toggle reset cancel confirm acknowledge withdraw undo discard wipe empty markallread markasread
    bearbeiten modifier editar modifica bewerken edytuj править 编辑 編集 편집
"""
_VERBS_TEXT = """
    new archive lock pin close move copy merge switch upload import run complete done finish spam mark leave start stop
    claim release sync refresh renew change make take give grant kick feature
"""
_COMMANDS = COMMANDS | frozenset(_COMMANDS_TEXT.split())
_VERBS = VERBS | _COMMANDS | frozenset(_VERBS_TEXT.split())
_OBJECT = re.compile(r"this|it|all|as|me|my|now|to|for|up|down|post|page|item|topic|thread|entry|user|account|task|\W*")
_IN_TITLES = frozenset(["of", "in", "is"])  # after which a verb was a noun, as in "Decline in membership"
_ADMINISTRATION = re.compile(r"(?:[a-z]{1,8}[_-])?(?:admin|administrator)(?:[_-]?(?:cp|panel|area))?|backend|[am]cp")
_SUBJECTS = frozenset(["wiki", "tag", "tags", "category", "author", "user", "users"])  # what follows is a name
_TOKEN = re.compile(r"token|\w*(?:nonce|[cx]srf)\w*|confirm(?:ed)?", re.IGNORECASE)
_WAY_BACK = re.compile(r"next|.*(?:return|redirect|continue|dest|goto|back|from|url|reauth|expire|reason|lang).*", re.I)
_PAGING = re.compile(r"p|pg|paged?|offset|start|year|month|sort|order|lang\w*|utm_\w+")
_YEAR = re.compile(r"(?:19|20)\d\d")
_EXTENSION = re.compile(r"\.\w{2,5}$")
_DOCUMENT = re.compile(r"[^?]*\.(?:html?|json)")


def rule_against(url: str, seed: str, hop: str, label: str = "", *, is_marked: bool = False) -> str:
    """Return why an address on the site is not requested, if it is not. `is_marked` is as for `link_acts`."""
    if is_sign_out(url, label):
        return "sign-out"
    is_file = bool(STATIC.search(url.partition("?")[0]))
    if hop in (Hop.SPECULATIVE, Hop.INFERRED) and not (is_file or _DOCUMENT.fullmatch(url)):
        return "signed-in-guess"
    if is_file:
        return "action" if _asks_for_action(url) else ""
    if _acts(url, label, is_marked=is_marked, is_link=hop != Hop.EMBED):
        return "action"
    if hop != Hop.EMBED and _administration_in(url) - _administration_in(seed):
        return "administration"
    return ""


def is_sign_out(url: str, label: str = "") -> bool:
    """Return whether a link's words or address say that it signs out. An article on the subject has a longer title."""
    if STATIC.search(url.partition("?")[0]):
        return False
    segments, parameters = _parts(url)
    names = [*segments, *(each for pair in parameters if not _WAY_BACK.fullmatch(pair[0]) for each in pair)]
    if len(segments) > 1:
        names.append(" ".join(segments[-2:]))
    texts = [" ".join(words) for words in map(words_of, [label, *names]) if len(words) <= MAX_NAME_WORDS]
    is_leaving = _LEAVING.fullmatch(" ".join(words_of(label))) or (segments and _LEAVING.fullmatch(segments[-1]))
    return bool(is_leaving) or any(map(_SIGN_OUT.search, texts))


def is_sign_in(url: str, pages: list[str]) -> bool:
    """Return whether an address is one of the known sign-in `pages`, whatever it returns to, or is named like one."""
    segments, parameters = _parts(url)
    names = [*segments[-1:], *(value for name, value in parameters if name == "title" or ROUTING.fullmatch(name))]
    is_named = any(_SIGN_IN.fullmatch(" ".join(words_of(name.rpartition(":")[2]))) for name in names)
    return (is_named and not STATIC.search(url)) or _identity(url) in map(_identity, pages)


def label_commands(label: str) -> bool:
    """Return whether a label is a short order, such as "Publish" or "Close this topic", and not a title."""
    words = words_of(label)
    if not 0 < len(words) <= MAX_LABEL_WORDS or _IN_TITLES.intersection(words[1:2]):
        return False
    return words[0] in _COMMANDS or (words[0] in _VERBS and bool(_OBJECT.fullmatch("".join(words[1:2]))))


def _acts(url: str, label: str, *, is_marked: bool, is_link: bool) -> bool:
    segments, parameters = _parts(url)
    if not is_link:
        return _asks_for_action(url) or (bool(segments) and segments[-1].lower() in _COMMANDS)
    if link_acts(url, label, is_marked=is_marked) or _asks_for_action(url):
        return True
    if any(_TOKEN.fullmatch(name) for name, _value in parameters) and "download" not in url.lower():
        return True
    has_id = any(map(_is_id, segments)) and not any(map(_YEAR.fullmatch, segments))
    has_argument = has_id or any(not _PAGING.fullmatch(name) for name, _value in parameters)
    words = words_of(label)
    is_title = len(words) > 1 and any(words == words_of(name) for name in [*segments[-1:], *dict(parameters).values()])
    is_subject = bool(_SUBJECTS.intersection(segments[-2:-1])) and not has_argument
    if is_subject:
        return False
    if label_commands(label) and (has_argument or (words[0] in _COMMANDS and not is_title)):
        return True
    return _path_commands(segments, has_argument=has_argument)


def _asks_for_action(url: str) -> bool:
    for name, value in _parts(url)[1]:
        words = words_of(value if ROUTING.fullmatch(name.lower()) else name)
        verbs = _VERBS if ROUTING.fullmatch(name.lower()) and name.lower() not in ("r", "route") else _COMMANDS
        if words and len(words) <= MAX_NAME_WORDS and (words[0] in verbs or words[-1] in _COMMANDS):
            return True
    return False


def _path_commands(segments: list[str], *, has_argument: bool) -> bool:
    """Recognise /publish/7, /posts/7/close and /post-new, but not /archive/7 or /edit-wars-of-2002."""
    names = [(number, segment) for number, segment in enumerate(segments) if not _is_id(segment)]
    if not names:
        return False
    number, name = names[-1]
    words = words_of(name)
    follows_id = number > 0 and _is_id(segments[number - 1])
    if len(words) == 1:
        return words[0] in _COMMANDS or (words[0] in _VERBS and follows_id)
    if not 0 < len(words) <= MAX_NAME_WORDS:
        return False
    is_order = words[0] in _VERBS and bool(_OBJECT.fullmatch(words[1]))
    is_reversed = len(words) == 2 and words[1] in _VERBS and bool(_OBJECT.fullmatch(words[0]))
    return is_order or is_reversed or (words[0] in _COMMANDS and has_argument and "-" not in name)


def _administration_in(url: str) -> set[str]:
    segments = _parts(url)[0][:2]
    if segments and segments[0] in _SUBJECTS:
        return set()
    return set(filter(_ADMINISTRATION.fullmatch, segments))


def _is_id(segment: str) -> bool:
    return segment.isdecimal() and not _YEAR.fullmatch(segment)


def _identity(url: str) -> tuple[str, list[str], set[tuple[str, str]]]:
    segments, parameters = _parts(url)
    return without_www(host_of(url)), segments, {pair for pair in parameters if not _WAY_BACK.fullmatch(pair[0])}


def _parts(url: str) -> tuple[list[str], list[tuple[str, str]]]:
    path, _, query = target_of(url).partition("?")
    segments = [_EXTENSION.sub("", unquote(segment.partition(";")[0])) for segment in path.split("/") if segment]
    return segments, parse_qsl(query.replace(";", "&"), keep_blank_values=True)
