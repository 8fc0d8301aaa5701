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


def question_of(page):
    """The text of a page that asks before a step."""
    tree = LexborHTMLParser(page.text)
    assert tree.css_first("form#question"), f"Nothing was asked: {page.status_code}"
    return " ".join(tree.css_first("main").text(separator=" ").split())


def confirm(page, **options):
    """Say yes to a page that asks before a step."""
    assert page.status_code == 200, f"Nothing was asked: {page.status_code}"
    return page.client.post(page.wsgi_request.get_full_path(), as_shown(page, "confirmed"), **options)
