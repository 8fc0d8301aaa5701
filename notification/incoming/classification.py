"""Telling bounces, delay warnings and auto-replies from what a person wrote. In doubt, it is a person's."""

import re
from email.message import Message
from email.parser import HeaderParser
from typing import NamedTuple

from core.text import one_line
from notification.incoming.parser import Mail
from notification.models import Incoming
from notification.outgoing.refusal_causes import is_about_recipient

Kind = Incoming.Kind
_DETECTED_BYTES = 50_000
_DETECTED_LINE = 400
_ADDRESS = re.compile(r"(?<![\w.+=-])[\w.+=-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}")
_DAEMON = re.compile(r"mailer[-_ ]?daemon|mail delivery|mail (system|administrator)|mail-daemon", re.IGNORECASE)
_POSTMASTER = re.compile(r"post_?master|system administrator|microsoftexchange", re.IGNORECASE)
_REPLY = re.compile(r"(re|r[ée][pf]\.?|resp?\.?|aw|sv|antw|fwd?|wg|tr|rv)\s*:", re.IGNORECASE)
_TICKET_REPLY = re.compile(r"(\[[^\]]*\]\s*)*(re|r[ée][pf]\.?|resp?\.?|aw|sv|antw)\s*:", re.IGNORECASE)
_FAILED = re.compile(
    r"undeliver|non-?deliver|not (be )?delivered|(unable|failed) to deliver|deliver(y|ing).{0,40}(fail|error|problem)"
    r"|fail(ure|ed) (notice|delivery|mail)|returned (mail|to sender)|mail (system )?(error|failure)|error delivering"
    r"|permanent (error|failure)|user unknown|unzustellbar|non remis|no se puede entregar|non recapitabile"
    r"|échec de (la )?(remise|distribution)|n['’]a pas pu être (remis|distribué)|no se (ha podido|pudo) entregar",
    re.IGNORECASE,
)
_DELAYED = re.compile(
    r"\bdelay(ed)?\b|\bwarning\b|will (continue|keep) (to try|trying)|will be retried|not yet been delivered"
    r"|(do not|don't|no) need to re-?send"
    r"|\bretardée?\b|\bdifférée?\b|\bretras(o|ad[ao])\b|pas encore été (remis|distribué)",
    re.IGNORECASE,
)
_GAVE_UP = re.compile(
    r"permanent|giv(en|ing) up|gave up|will not be retried|too long|expired|définiti[fv]|definitiv|expiré|caducado",
    re.IGNORECASE,
)
_AWAY = re.compile(
    r"(auto(matic|mated)?[ -]?(reply|respons|antwort|svar)|auto:|out of (the )?office|abwesenheit|automatische antw"
    r"|automatisch antwoord|réponse automatique|respuesta automática|risposta automatica|resposta automática)",
    re.IGNORECASE,
)
_RETURNED = re.compile(r"^(received|return-path|message-id|dkim-signature):", re.IGNORECASE | re.MULTILINE)
_STATUS = re.compile(r"^.*(?<![\d.])[45]\d\d[ -].*$", re.MULTILINE)


class Verdict(NamedTuple):
    kind: str
    recipients: tuple[str, ...] = ()  # for whom delivery failed, or is delayed
    reason: str = ""
    is_about_recipient: bool = False  # the cause lies with the address, not with us


def judge(mail: Mail) -> Verdict:
    if not mail.is_whole:  # a person must look at what we could not read
        return Verdict(Kind.OTHER)
    if reported := _from_report(mail):
        return reported
    types = {part.get_content_type() for part in mail.own_parts()}
    if "message/feedback-report" in types:  # a complaint of spam, which staff should see
        return Verdict(Kind.OTHER)
    if "message/disposition-notification" in types:
        return Verdict(Kind.AUTO_REPLY)
    sender = mail.header("from")
    is_unanswerable = mail.header("return-path") == "<>" or _DAEMON.search(mail.header("return-path"))
    submitted = mail.header("auto-submitted").lower().partition(";")[0].strip()
    # Help desks mark all their mail as generated, even what a person typed.
    is_ticket = submitted == "auto-generated" and _TICKET_REPLY.match(mail.subject) and not is_unanswerable
    is_submitted = submitted not in ("", "no") and not is_ticket
    is_machine = is_unanswerable or is_submitted
    # "Mail Administrator" may be a person's title.
    is_personal = _REPLY.match(mail.subject) and not is_machine and "daemon" not in sender.lower()
    from_server = (_DAEMON.search(sender) and not is_personal) or "x-failed-recipients" in mail.message
    has_bounce_subject = _FAILED.search(mail.subject) and not _REPLY.match(mail.subject)
    # No one sign is enough: a postmaster may well be a person who answers our notice.
    signs = sum(map(bool, (is_machine, _POSTMASTER.search(sender), has_bounce_subject)))
    may_be_report = from_server or (signs >= 2 and not _AWAY.match(mail.subject))
    if may_be_report and (verdict := _from_prose(mail)):
        return verdict
    is_away = any(name in mail.message for name in ("x-autoreply", "x-autorespond")) or _AWAY.match(mail.subject)
    if is_submitted or is_away or mail.header("precedence").lower() == "auto_reply":
        return Verdict(Kind.AUTO_REPLY)
    return Verdict(Kind.OTHER)


def _from_report(mail: Mail) -> Verdict | None:
    """Classify a message by the fields of its RFC 3464 report, which leave no doubt."""
    blocks = [
        block
        for part in mail.own_parts()
        if part.get_content_type() in ("message/delivery-status", "message/global-delivery-status")
        for block in _blocks_of(part)
        if "action" in block
    ]
    for kind, action in ((Kind.BOUNCE, ("fail", "expired")), (Kind.DELAY, ("delay",))):
        if found := [block for block in blocks if str(block["action"]).strip().lower().startswith(action)]:
            named = (f"{block.get('original-recipient', '')} {block.get('final-recipient', '')}" for block in found)
            recipients = [address for text in named for address in _ADDRESS.findall(text.lower())[:1]]
            reason = str(found[0].get("diagnostic-code") or found[0].get("status") or "").removeprefix("smtp;")
            is_theirs = is_about_recipient(reason, str(found[0].get("status", "")), _own_words(mail))
            return Verdict(kind, tuple(dict.fromkeys(recipients)), one_line(reason), is_theirs)
    return Verdict(Kind.OTHER) if blocks else None


def _blocks_of(part: Message) -> list[Message]:
    """Return a report's blocks. The parser splits a plain report, but not RFC 6533's international one."""
    payload = part.get_payload()
    blocks = [block for block in payload if isinstance(block, Message)] if isinstance(payload, list) else []
    if part.get_content_subtype().startswith("global") and blocks:
        rest = str(blocks[0].get_payload())[:50_000]
        blocks += [HeaderParser().parsestr(text.strip()) for text in re.split(r"\r?\n\r?\n", rest)[:200]]
    return blocks


def _from_prose(mail: Mail) -> Verdict | None:
    """Classify a message that a mail server wrote in its own words."""
    from flufl.bounce import all_failures  # loads a score of detectors

    words = _own_words(mail)
    named = _ADDRESS.findall(mail.header("x-failed-recipients").lower())
    try:
        delayed, failed = all_failures(_beginning(mail))
    except Exception:  # its detectors trip over malformed mail in many ways, and ours can go on without them
        delayed = failed = frozenset()
    says_delay = _DELAYED.search(mail.subject) or (_DELAYED.search(words) and not _FAILED.search(mail.subject))
    if (delayed and not failed) or (says_delay and not _GAVE_UP.search(words)):
        kind = Kind.DELAY
    elif named or failed or _FAILED.search(mail.subject) or _FAILED.search(words):
        kind = Kind.BOUNCE
    else:
        return None
    ours = {mail.sender[1], *_ADDRESS.findall(mail.header("to").lower())}
    mentioned = [each for each in _ADDRESS.findall(words.lower()) if each not in ours and not _POSTMASTER.match(each)]
    found = (each.decode(errors="replace") if isinstance(each, bytes) else each for each in failed or delayed)
    detected = [each.lower() for each in sorted(found)]
    recipients = named or [each for each in mentioned if each in detected] or mentioned[:1] or detected
    status = _STATUS.search(words)
    reason = one_line(status[0] if status else mail.subject)
    return Verdict(kind, tuple(dict.fromkeys(recipients)), reason, is_about_recipient(reason, words))


def _beginning(mail: Mail) -> Message:
    """Return the start of a message with its lines cut short, since the detectors are very slow on long ones."""
    lines = mail.raw[:_DETECTED_BYTES].splitlines()
    return Mail(b"\n".join(line[:_DETECTED_LINE] for line in lines) + b"\n").message


def _own_words(mail: Mail) -> str:
    """Return what the mail server wrote, without the message that it returns."""
    return _RETURNED.split(mail.text[:20_000], maxsplit=1)[0]
