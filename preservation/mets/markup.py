"""XML as text, since a large capture's tree would not fit in memory."""

import re
from datetime import UTC, datetime
from html import escape

from django.conf import settings
from django.utils import timezone

from core.text import printable
from crawler import VERSION

SOFTWARE = f"Gleanery/{VERSION}"

_STANDARDS = "http://www.loc.gov/standards"
_SCHEMAS = {
    "mets": ("http://www.loc.gov/METS/", "mets/mets.xsd"),
    "mods": ("http://www.loc.gov/mods/v3", "mods/v3/mods-3-8.xsd"),
    "premis": ("http://www.loc.gov/premis/v3", "premis/v3/premis-v3-0.xsd"),
    "mix": ("http://www.loc.gov/mix/v20", "mix/mix20/mix20.xsd"),
    "textMD": ("info:lc/xmlns/textMD-v3", "textMD/textMD-v3.01a.xsd"),
}
MODS = f"{{{_SCHEMAS['mods'][0]}}}"
_NOT_PLAIN = re.compile(r"[^ !#-%(-;=?-~]")
CLOSING = "</mets:mets>\n"


def safe(value: object) -> str:
    """Escape an element's text, or an attribute's value."""
    text = str(value)
    return escape(printable(text)) if _NOT_PLAIN.search(text) else text


def leaf(name: str, value: object, attributes: str = "") -> str:
    """Return an element of text, or nothing where there is no text."""
    return f"<{name}{attributes and ' '}{attributes}>{safe(value)}</{name}>" if value else ""


def branch(name: str, *children: str, attributes: str = "") -> str:
    """Return an element around others, or nothing where there are none."""
    inner = "".join(children)
    return f"<{name}{attributes and ' '}{attributes}>{inner}</{name}>" if inner else ""


def instant(at: datetime) -> str:
    return at.astimezone(UTC).isoformat(timespec="seconds")[:-6] + "Z"


def section(kind: str, identifier: str, standard: str, content: str) -> str:
    """Return a dmdSec, techMD or digiprovMD around a record in another standard."""
    wrapped = f'<mets:mdWrap MDTYPE="{standard}"><mets:xmlData>{content}</mets:xmlData></mets:mdWrap>'
    return f'<mets:{kind} ID="{identifier}">{wrapped}</mets:{kind}>\n'


def opening(identifier: str, label: str, kind: str, profile: str) -> str:
    """Return the root element's start, and the header."""
    namespaces = "".join(f'\n  xmlns:{prefix}="{namespace}"' for prefix, (namespace, _path) in _SCHEMAS.items())
    locations = " ".join(f"{namespace} {_STANDARDS}/{path}" for namespace, path in _SCHEMAS.values())
    return (
        f'<?xml version="1.0" encoding="UTF-8"?>\n<mets:mets{namespaces}\n'
        '  xmlns:xlink="http://www.w3.org/1999/xlink"\n  xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"\n'
        f'  xsi:schemaLocation="{locations}"\n'
        f'  OBJID="{safe(identifier)}" LABEL="{safe(label)}" TYPE="{kind}" PROFILE="{profile}">\n'
        f'<mets:metsHdr CREATEDATE="{instant(timezone.now())}">'
        f'<mets:agent ROLE="CUSTODIAN" TYPE="ORGANIZATION"><mets:name>{safe(settings.INSTITUTION)}</mets:name>'
        '</mets:agent><mets:agent ROLE="CREATOR" TYPE="OTHER" OTHERTYPE="SOFTWARE">'
        f"<mets:name>{SOFTWARE}</mets:name></mets:agent></mets:metsHdr>\n"
    )
