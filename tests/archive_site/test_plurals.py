"""No count is put before a plural noun that has no singular form beside it, as in "1 files"."""

import ast
import re

from tests.support.needs import ROOT

NOUNS = "files|sites|pages|captures|copies|URLs|addresses|records|rows|requests|versions|resources|messages|links|days"
COUNT = re.compile(r"(%(\(\w+\))?[ds]|\{\{ \w+ \}\}|\{[^{}]*:,\}) (more |new |other )?(" + NOUNS + r")\b")
# A limit is a constant, and never 1.
LIMIT = re.compile(r"(at most|up to|more than|over|from 1 to|longer than|for|all) $", re.IGNORECASE)
# Each of these is said only of two or more, has its singular nearby, or holds no count.
NEVER_ONE = (
    "split into ",
    "%(count)d files are joined",
    "the pages had made %s requests",
    "Of the %(ever)d sites",
    "shrunk from %(most)d pages",
    "Its last %d captures",
    "a capture gets %(count)d addresses",
    "{{ most }} URLs at most",
    "in the last {{ kept_days }} days",
    "How the {{ kind }} sites",
    "{count:,} pages",
    "{count:,} URLs",
    "{left:,} URLs were",
)


def texts_of_template(path):
    plural_block = r"{% blocktranslate[^%]* count \w+=.*?endblocktranslate %}"
    return re.sub(plural_block, "", path.read_text(), flags=re.DOTALL).splitlines()


def texts_of_module(path):
    source = path.read_text()
    waiting = [ast.parse(source)] if COUNT.search(source) else []
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.JoinedStr):
            yield ast.unparse(node)
        elif isinstance(node, ast.Constant):
            yield str(node.value)
        elif not (isinstance(node, ast.Call) and getattr(node.func, "id", "").startswith(("ngettext", "npgettext"))):
            waiting += ast.iter_child_nodes(node)


def bare_counts(texts):
    for text in texts:
        for found in COUNT.finditer(text):
            if not LIMIT.search(text[: found.start()]) and not any(known in text for known in NEVER_ONE):
                yield text[max(found.start() - 30, 0) : found.end() + 30]


def test_every_count_has_a_singular():
    packages = [init.parent for init in ROOT.glob("*/__init__.py") if init.parent.name not in ("tests", "benchmarks")]
    texts = {path: texts_of_module(path) for package in packages for path in package.rglob("*.py")}
    texts |= {path: texts_of_template(path) for path in (ROOT / "templates").rglob("*.html")}
    assert not [(str(path.relative_to(ROOT)), text) for path in texts for text in bare_counts(texts[path])]


def test_a_bare_count_is_noticed():
    texts = ["%(n)d files", "{{ n }} new sites", "f'{n:,} URLs'", "Give at most %d files"]
    assert list(bare_counts(texts)) == texts[:3]
