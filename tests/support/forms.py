"""Filling in a page's form as a browser would."""

from selectolax.lexbor import LexborHTMLParser


def as_shown(page, having):
    """What the form that has the input `having` would send if it were submitted untouched."""
    forms = LexborHTMLParser(page.text).css("form")
    form, data = next(form for form in forms if form.css_first(f"[name={having}]")), {}
    for node in form.css("input[name], select[name], textarea[name]"):
        if node.tag == "select":
            value = (node.css_first("option[selected]") or node.css_first("option")).attributes["value"]
        elif node.attributes.get("type") in ("checkbox", "radio"):
            if "checked" not in node.attributes:
                continue
            value = node.attributes.get("value", "on")
        else:
            value = node.text().replace("\n", "\r\n") if node.tag == "textarea" else node.attributes.get("value")
        data.setdefault(node.attributes["name"], []).append(value or "")
    return data
