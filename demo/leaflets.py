"""A PDF file of one page, so that the demo has some to search for."""

from collections.abc import Iterable


def leaflet(title: str, lines: Iterable[str]) -> bytes:
    text = " ".join(f"0 -28 Td {_string(line)} Tj" for line in lines)
    content = f"BT /F1 20 Tf 60 760 Td {_string(title)} Tj /F1 12 Tf {text} ET"
    font = "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents 4 0 R/Resources<</Font<</F1{font}>>>>>>",
        f"<</Length {len(content)}>>stream\n{content}\nendstream",
        f"<</Title{_string(title)}>>",
    ]
    body, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, each in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{each}\nendobj\n"
    trailer = f"trailer<</Size {len(objects) + 1}/Root 1 0 R/Info 5 0 R>>\nstartxref\n{len(body)}\n%%EOF\n"
    return (body + table + trailer).encode()


def _string(text: str) -> str:
    return f"<{text.encode('cp1252').hex()}>"
