"""A page's controls, and what their words and names say of them.

scripts/controls.js finds them without regard to words. Words only keep a control from being pressed, or set its turn.
"""

import re
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

from crawler.actions import ALWAYS, COMMANDS, VERBS, link_acts, words_of
from crawler.signin.links import is_sign_out, label_commands

SHORT_LABEL = 8  # words; a longer one is a title


def _any_of(words: str, unspaced: str = "") -> re.Pattern[str]:
    """Match any of the words or, for scripts without spaces, any of the strings. A _ stands for a space."""
    whole = "|".join(word.replace("_", " ") for word in words.split())
    strings = (each if each.startswith("^") else " ".join(words_of(each)) for each in unspaced.split())
    return re.compile("|".join([rf"\b(?:{whole})\b", *strings]))


# In a label these are mostly harmless, or mean something else.
_HARMLESS = {"toggle", "hide", "watch", "set", "del", "don", "block", "cast", "react", "apply", "sil", "stem", "firma"}
_ACTING = _any_of(
    r"""log_?(?:in|out) sign_?(?:in|up|out) share tweet post reply book_now give_now chip_in contribute count_me_in
    support_(?:us|this) accept_invit\w+ mark_as helpful clap attend interested i_m_going [+]1 j_aime je_(?:signe|vote)
    thumbs_(?:up|down) inappropriate spam me_too say_thanks hilfreich mitzeichnen in_den_korb
    signez votez achetez commandez abonnez inscri\w+ partager me_gusta apoya compartir compra[r]? suscribete
    mi_piace condividi vind_ik_leuk leuk abonneer\w* teilen unterstutzen warenkorb absenden abschicken anmelden
    folgen lubie polub\w* kupuj\w* zamow\w* koszyk\w* gilla skriv_under kjop køb kjøp stotte? tykkaa osta
    allekirjoit\w+ tilaa lahjoita podepsat libi objednat tetszik alair\w+ vasarl\w+ voteaza semneaza cumpara sterge
    oy_ver imzala satın_al bagıs\w* sikayet suka beli hapus laporkan thich mua xoa binh_chon голос\w+ подпи[сш]\w+
    купи\w* удал\w+ лайк корзин\w+ отправить поддержать підпис\w+ ψηφ\w+ υπογρ\w+ αγορ\w+ διαγρ\w+ αρέσει""",
    """赞 讚 投票 购买 購買 购物车 購物車 举报 檢舉 捐
    删除 刪除 订阅 訂閱 关注 收藏 提交 签名 連署 いいね 購入 カート 通報 署名 寄付 削除
    登録 送信 フォロー 좋아요 투표 구매 신고 삭제 구독 후원 서명 إعجاب أعجبني صوت تصويت شراء اشتر حذف
    تبرع إبلاغ توقيع הצבע אהבתי מחק קנה תרום חתום दान वोट खरीद हटा ถูกใจ โหวต ซื้อ""",
)
_ACTING_SIGN = re.compile(r"[♥♡❤💙💚💛💜🧡🤍🖤👍👎👏★☆⭐🗑🛒🛍⚑⚐🚩🔔🔖]|^[▲⬆]\W*\d*$|^\+1$|^[$€£¥] ?\d+$|^\d+ ?[$€£¥]$")
_NOUN = re.compile(r"\b(?:1 reply|(?:annual|full|final|(?:19|20)\d\d) report|vote results)\b")
_ANSWER = re.compile(r"yes|no|ja|nein|nee|nej|oui|non|si|sim|nao|tak|nie|да|нет|是|否|はい|いいえ")
_ASSENT = re.compile(r"(?:i )?(?:(?:dis)?agree|support)|thanks|thank you|me too|danke|merci|gracias|dafur|dagegen")
_ACTING_NAME = _any_of(
    r"""(?:un|dis)?likes? heart thumbs?_?(?:up|down) (?:up|down)?vot(?:e|ing) trash delete remove bin cart basket buy
    checkout purchase favou?rite fav wishlist bookmark (?:un)?subscribe (?:un)?follow donate sign(?:up|in|out)? kudos
    clap reactions? rate rating star share rsvp pledge log_?out report_(?:abuse|spam|comment|post|btn|button|link)
    (?:fa|icon|bi|mdi)_(?:flag|report)$"""
)
_ACTING_BOX = _any_of(r"poll vot(?:e|ing) ratings? likes? reactions? survey feedback helpful quantity qty")
_RESULTS_BOX = _any_of("results? map chart table tabs?")
_ICON_SIGN = re.compile(r"(?:plus|minus|info|question|play) sign")
_SHOWING = _any_of(
    r"""show view see read load more watch play how why what where when who can do does is are sort order_by next
    mehr weitere anzeigen voir lire afficher plus ver leer mostrar mas mais leggi mostra meer lees toon wiecej pokaz"""
)
_ONWARD = _any_of(
    r"""(?:load|show|view|see)?more next older later forward (?:arrow|chevron|angle|caret)_right mehr weitere?
    nachste\w* altere plus suivante?s? davantage mas siguientes? mais proxim[ao] seguinte altr[io] successiv[ao] avanti
    meer volgende wiecej nastepn\w+ dalej fler mer mere flere nasta neste næste lisaa seuraava dalsi tovabb\w* daha
    sonraki ещ[её] далее больше следующ\w+ більше περισσότερα""",
    r"更多 下一 もっと 次へ さらに 더보기 다음 المزيد التالي עוד ^[›»>→❯▶]$",
)
_NOT_PAGING = _any_of("forward later step actions? options? and")
_BACKWARD = _any_of(
    r"prev(?:ious)? first last newer back zuruck vorherige\w* precedente?s? anterior(?:es)? vorige poprzedni\w* назад",
    r"上一 前へ 이전 ^[‹«<←❮◀]$",
)
_CLOSING = _any_of(
    "close dismiss schließen schliessen fermer cerrar fechar chiudi sluiten zamknij stang luk lukk sulje закрыть",
    r"关闭 關閉 閉じる 닫기 ^[×✕✖x]$",
)
_ZOOMING = re.compile(r"zoom ?(?:in|out)|^[+−-](?: |$)")
_ACCEPTING = _any_of(
    r"""ac+e[pt]+\w* agree\w* allow\w* ok(?:ay|e)? got_it understood understand continue akzept\w+ zustimm\w+
    stimme_zu einverstanden annehmen erlaub\w+ zulassen verstanden autoris\w+ d_accord compris aceit\w+ concordo
    permit\w+ entendid?o? de_acuerdo consenti\w* acconsento akkoord toestaan akcept\w+ zaakcept\w+ zgadzam zezwol
    rozumiem godkann\w* godkend\w* godta\w* tillat\w* tillad aksept\w+ hyvaksy\w* salli prijm\w+ prijat souhlas\w*
    suhlas\w* elfogad\w* de_acord kabul\w* prihva\w+ sprejm\w+ sutinku piekrıtu piekritu noustu\w+ samþykk\w+ derbyn
    glac onartu yes ja oui si sim tak да setuju terima đong_y chap_nhan прин[ия]\w+ соглас\w+ разреш\w+ прийня\w+
    погодж\w+ приемам хорошо αποδ\w+ συμφων\w+""",
    "同意 接受 允许 允許 承諾 許可 受け入れ 동의 허용 수락 قبول موافق أوافق אישור מסכים स्वीकार ยอมรับ",
)
_ALL = _any_of(
    r"""all[ae]?s? allt alt tou[st] tod[oa]s? tudo tutt[io] wszystk\w+ kaikki vse\w* osszes tumunu toate semua
    вс[её] усі όλα""",
    "全部 所有 すべて 全て 모두 الكل הכל सभी ทั้งหมด",
)
_DECLINING = _any_of(
    r"""reject\w* declin\w+ deny refus\w+ disagree not don_t without only necessary essential required selec\w+
    settings? preferenc\w+ manage customi[sz]e options? policy ablehn\w+ nur nicht notwendig\w* einstellung\w*
    auswahl ausgewahlt\w* lehne sans uniquement parametr\w+ personnali\w+ rechaz\w+ solo sin configur\w+ rejeit\w+
    recus\w+ apenas rifiut\w+ senza weiger\w* alleen instelling\w* odrzuc\w* tylko nie ustawienia avvis\w* afvis
    endast kun bare neka vain hylkaa odmitn\w+ pouze elutasit\w* csak reddet отклон\w+ только не настро\w+
    απόρριψη""",
    "拒否 拒绝 拒絕 不同意 しない のみ 必要 設定 设置 거부 رفض",
)
_NEUTRAL = _any_of("i and my the learn read more privacy ich und je j et y")
# The browser's scripts use these two as well, so they keep to what both languages read alike.
COOKIES = re.compile(
    "cookie|traceurs|témoins|kakor|eväste|informasjonskaps|ciastecz|çerez|süti|slapuk|sīkdat|küpsis|kolačić"
    "|piškot|galetes|cwcis|fianáin|vafrakök|куки|кукі|бисквит|колачи|עוגיות|تعريف الارتباط|کوکی|कुकी|คุกกี้|クッキー|쿠키",
    re.IGNORECASE,
)
CONSENT = re.compile(f"{COOKIES.pattern}|consent|gdpr|dsgvo|rgpd|einwillig", re.IGNORECASE)


def answers_notice(label: str) -> bool:
    """Return whether most words of a label, or of a row of them, accept, decline or close."""
    text = _NEUTRAL.sub("", _plain(label))
    rest = text
    for pattern in (_ACCEPTING, _DECLINING, _CLOSING):
        rest = pattern.sub("", rest)
    others = [word for word in _ALL.sub("", rest).split() if not CONSENT.search(word)]
    return rest != text and 2 * len(others) < len(text.split()) <= 2 * SHORT_LABEL


@dataclass(frozen=True)
class Control:
    frame: str  # "" for the page itself
    key: str  # the same after the page is redrawn or reloaded
    was: str  # its key before the last change, if it was there then
    kind: str  # the same for controls that are built alike
    role: str  # button, tab, disclosure, open, option, player, map, field or hover
    label: str
    hints: str  # its id, classes and icon
    around: str  # the ids and classes of its parents
    href: str
    fields: str  # "typed" or "chosen" if it may send a form's fields
    is_plain: bool  # only a listener or the cursor makes it a control
    is_shared: bool  # it lies in a header, footer or menu
    is_ready: bool
    is_behind: bool  # a dialog covers it
    is_in_wall: bool
    is_filled: bool  # with a colour, as a wall's main button is

    @property
    def id(self) -> str:
        return f"{self.frame} {self.key}"

    @property
    def former_id(self) -> str:
        return f"{self.frame} {self.was}"

    @property
    def name(self) -> str:
        """Return what to call it in the log."""
        return self.label.partition(" | ")[0] or self.hints or self.role

    @cached_property
    def may_act(self) -> bool:
        """Return whether pressing it might change something on the site."""
        if self.fields or (self.href and link_acts(self.href, self.name, is_marked=True)):
            return True
        if self.role in ("player", "map", "field", "hover"):
            return False
        around = _plain(self.around)
        is_in_poll = bool(_ACTING_BOX.search(around)) and not _RESULTS_BOX.search(around)
        if self.role == "option":
            return is_in_poll or bool(_ACTING_BOX.search(_plain(self.hints)))
        if self.role == "tab":  # such as "Vote by post", which shows a text
            words = words_of(self.name) or [""]
            is_command = words[0] in COMMANDS or (_ANSWER.fullmatch(words[-1]) and label_acts(self.name))
            return bool(is_command or is_in_poll or _ACTING_SIGN.search(self.label))
        if self.role == "disclosure" and len(words_of(self.name)) > 2:
            return False
        if any(label_acts(part) for part in self.label.split(" | ")):
            return True
        says_more = bool(_ONWARD.search(_plain(self.label)))
        return not says_more and (is_in_poll or bool(_ACTING_NAME.search(_ICON_SIGN.sub("", _plain(self.hints)))))

    @cached_property
    def is_onward(self) -> bool:
        """Return whether it seems to bring more each time, as "Load more" and "Next" do."""
        return self.role == "button" and self._says(_ONWARD) and not self.is_backward

    @cached_property
    def is_backward(self) -> bool:
        return self._says(_BACKWARD, re.sub(r"first|last|back", "", self.hints))

    @cached_property
    def is_closing(self) -> bool:
        return self._says(_CLOSING)

    @cached_property
    def is_zooming(self) -> bool:
        return self.role == "map" or bool(_ZOOMING.search(self.label.lower()) or _ZOOMING.search(_plain(self.hints)))

    @property
    def is_page_number(self) -> bool:
        return self.role == "button" and self.name.isdecimal() and len(self.name) < len("2002")

    @cached_property
    def is_plainly_paging(self) -> bool:
        """Return whether it is a page's number, or leads on by its words or, if it has none, by its icon."""
        text = _plain(self.label)
        if label_commands(self.name) or is_sign_out("http://-/", self.name) or _NOT_PAGING.search(text):
            return False
        return self.is_page_number or (self.is_onward and (not text or bool(_ONWARD.search(text))))

    @cached_property
    def is_declining(self) -> bool:
        return self.is_in_wall and self._says(_DECLINING)

    @cached_property
    def consent_rank(self) -> int:
        """Return how well it serves to get past a consent wall, or 0 if it must not be used for that."""
        if not (self.is_in_wall and self.is_ready) or self.fields == "typed" or self.role != "button":
            return 0
        text = _plain(self.label)
        is_declining = bool(_DECLINING.search(text))
        rest = re.sub(r"\b(?:save|confirm)\b", "", _ACCEPTING.sub("", text))
        if _ACCEPTING.search(text) and not is_declining and not label_acts(rest):
            return 6 + self.is_filled + 2 * bool(_ALL.search(text))
        if self.may_act or self.href:
            return 0
        if is_declining or self.is_declining or self.is_closing:
            return 1 + self.is_closing
        return 5 if _ACCEPTING.search(_plain(self.hints)) else 3 + self.is_filled

    def _says(self, pattern: re.Pattern[str], hints: str | None = None) -> bool:
        labels = [part for part in self.label.split(" | ") if len(part.split()) <= SHORT_LABEL]
        texts = [*(_plain(part) or part for part in labels), _plain(self.hints if hints is None else hints)]
        return any(map(pattern.search, texts))


def label_acts(label: str) -> bool:
    """Return whether a label says or shows sign, vote, like, buy, report, delete or the like."""
    words = _NOUN.sub("", " ".join(words_of(label))).split()
    uncounted = " ".join(word for word in words if not word.isdecimal())
    if _ANSWER.fullmatch(uncounted) or _ASSENT.fullmatch(uncounted):
        return True
    if len(words) > SHORT_LABEL:
        words = words[:2]
    elif _ACTING_SIGN.search(label):
        return True
    text = " ".join(words)
    if _SHOWING.match(text) and not ({"and", "und", "et", "y"} | COMMANDS - _HARMLESS).intersection(words):
        return False
    has_verb = any(word in VERBS and word not in _HARMLESS for word in words) or text in ("firma", "stem", "sil")
    return has_verb or bool(_ACTING.search(text) or ALWAYS.fullmatch("".join(words)))


def parse_controls(reports: Any) -> dict[str, Control]:
    """Return the controls that the browser reported, by id. A page can tamper with them, so each value is checked."""
    controls = []
    for report in reports:
        listed = report["controls"] if isinstance(report["controls"], list) else []
        for values in listed:
            if isinstance(values, dict):
                values["frame"] = report["frame"]
                controls.append(Control(*(_checked(values.get(each.name), each.type) for each in fields(Control))))
    return {control.id: control for control in controls}


def _checked(value: Any, wanted: Any) -> Any:
    if wanted is bool:
        return value is True
    return value.encode(errors="replace").decode() if isinstance(value, str) else ""


def _plain(text: str) -> str:
    return " ".join(word for start in range(0, len(text), 200) for word in words_of(text[start : start + 200]))
