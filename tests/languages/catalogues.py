"""`make languages`: bring the files in archive_site/locale/ up to date with the code, and list what they lack."""

import ast
import re
import sys
import tomllib
from fnmatch import fnmatch
from functools import cache
from pathlib import Path

from babel.messages import Message
from django.conf import settings
from django.utils.translation.template import templatize

from core.languages.po_files import PLAIN_TEXT, forms_of, key_of, parse
from core.languages.upkeep import po_file
from tests.languages import sources

ROOT = Path(__file__).resolve().parents[2]
FILES = sorted((ROOT / "archive_site/locale").glob("*.po"))
COMMENT = (
    "# Gleanery's pages for readers, and its letters to site owners.\n"
    "# These translations were made by machine, and no translator has checked them. See docs/languages.md."
)
# Each function's arguments: c is the context, s the singular and p the plural.
CALLS = {
    **dict.fromkeys(["_", "gettext", "gettext_lazy", "gettext_noop", "BadUrlError"], "s"),
    **dict.fromkeys(["ngettext", "ngettext_lazy"], "sp"),
    **dict.fromkeys(["pgettext", "pgettext_lazy"], "cs"),
    **dict.fromkeys(["npgettext", "npgettext_lazy"], "csp"),
}
_LITERAL = r"""u?(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_TEMPLATE_CALL = re.compile(rf"\b(?:n?p?gettext|_)\({_LITERAL}(?:, {_LITERAL})*")
_USED_TEMPLATE = re.compile(r"""{% (?:include|extends) ["']([^"']+)""")


@cache
def readers_texts():
    """Return a message for each text in the sources."""
    found = {}
    for place, arguments in [*_in_templates(), *_in_code(), *_in_letters()]:
        if arguments["s"].startswith(sources.STAFF_TEXTS):
            continue
        text = (arguments["s"], arguments["p"]) if "p" in arguments else arguments["s"]
        message = Message(text, locations=[(place, None)], context=arguments.get("c"))
        message.auto_comments = sources.ADVICE.get(message.context, [])
        if key_of(message) not in found or (message.pluralizable and not found[key_of(message)].pluralizable):
            found[key_of(message)] = message
    return list(found.values())


def untranslated(path):
    done = {key_of(each): each.id for each in parse(path) if all(forms_of(each.string)) and not each.fuzzy}
    return [text for text in readers_texts() if forms_of(done.get(key_of(text))) != forms_of(text.id)]


def _in_templates():
    folder = ROOT / "templates"
    texts = {path.relative_to(folder).as_posix(): path.read_text() for path in sorted(folder.rglob("*.html"))}
    uses = {name: _USED_TEMPLATE.findall(text) for name, text in texts.items()}
    names = [name for name in texts if _matches(name, sources.TEMPLATES) or _is_framed(name, uses)]
    names = [name for name in names if not _matches(name, sources.STAFF_TEMPLATES)]
    for name in names:  # which grows
        names += [used for used in uses[name] if used not in names and not _matches(used, sources.STAFF_TEMPLATES)]
    for name in sorted(set(names)):
        for call in _TEMPLATE_CALL.findall(templatize(texts[name])):
            yield from _calls(f"templates/{name}", ast.parse(call + ")"))


def _is_framed(name, uses):
    first = uses.get(name, [])[:1]
    return first == ["frames/public.html"] or any(each != name and _is_framed(each, uses) for each in first)


def _matches(name, patterns):
    return any(fnmatch(name, pattern) for pattern in patterns)


def _in_code():
    for path in sorted(ROOT.glob("*/views/**/*.py")):
        if "@translated" in path.read_text():
            for node in ast.parse(path.read_text()).body:
                if "translated" in map(ast.unparse, getattr(node, "decorator_list", [])):
                    yield from _calls(path.relative_to(ROOT).as_posix(), node)
    for line in sources.CODE:
        pattern, _colon, names = line.partition(":")
        paths = sorted(ROOT.glob(pattern))
        assert paths, f"sources.py names {pattern}, which is gone."
        for path in paths:
            module = ast.parse(path.read_text())
            for node in [_definition(module, name, path) for name in names.split()] or [module]:
                yield from _calls(path.relative_to(ROOT).as_posix(), node)


def _definition(node, dotted_name, path):
    for name in dotted_name.split("."):
        node = next((each for each in node.body if _name_of(each) == name), None)
        assert node, f"sources.py names {dotted_name}, which {path} no longer has."
    return node


def _name_of(node):
    return ast.unparse(node.targets[0]) if isinstance(node, ast.Assign) else getattr(node, "name", "")


def _calls(place, node):
    """Yield the texts that a piece of code translates, but not those that it writes on a timeline."""
    function = getattr(node.func, "id", "") if isinstance(node, ast.Call) else ""
    if function == "note":
        return
    if function in CALLS:
        given = dict(zip(CALLS[function], node.args, strict=False))
        if all(isinstance(each, ast.Constant) for each in given.values()):
            yield place, {role: each.value for role, each in given.items()}
    for child in ast.iter_child_nodes(node):
        yield from _calls(place, child)


def _in_letters():
    for letter in tomllib.loads((ROOT / sources.LETTERS).read_text()).values():
        for text in letter.values():
            yield sources.LETTERS, {"c": PLAIN_TEXT, "s": text}


def main():
    settings.configure()
    lacking = 0
    for path in FILES:
        path.write_bytes(po_file(path.stem, readers_texts(), parse(path), COMMENT))
        for text in untranslated(path):
            lacking += 1
            print(f"{path.name} lacks: {text.id!r}")
    sys.exit(bool(lacking))


if __name__ == "__main__":
    main()
