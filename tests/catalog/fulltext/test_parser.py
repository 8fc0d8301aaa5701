"""A search is read as it was meant, or refused with the reason."""

import pytest
from django.core.exceptions import ValidationError
from hypothesis import given, settings
from hypothesis import strategies as st

from catalog.fulltext.parser import parse
from catalog.fulltext.syntax import AllOf, AnyOf, InTitle, Not, Phrase, Prefix, Word

TAX, CUT, VAT = map(Word, ("tax", "cut", "vat"))


def phrase(text):
    return Phrase(tuple(text.split()))


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["", " \u200b"], None),
        (["Tax", "+tax", "(tax)", "tax?", "tax & ", "ＴＡＸ", "tax:", "— tax"], TAX),
        (["tax cut", "tax AND cut", "tax, cut", "tax – cut", "tax\u3000cut"], AllOf((TAX, CUT))),
        (["tax -cut", "tax NOT cut", "tax −cut", "tax –cut", "tax AND NOT(cut)", "tax －cut"], AllOf((TAX, Not(CUT)))),
        (["vat tax OR cut", "vat (tax OR cut)"], AllOf((VAT, AnyOf((TAX, CUT))))),
        (["tax or cut"], AllOf((TAX, Word("or"), CUT))),
        (['"tax cut"', "“Tax, cut”", "„tax cut“", "« tax cut »", "「tax cut」", "tax-cut"], phrase("tax cut")),
        (["'tax cut'", "‘tax cut’", "(‘tax cut’)"], phrase("tax cut")),
        (["‘voters’s tax’ cut"], AllOf((phrase("voters s tax"), CUT))),
        (["'tax cut", "tax' cut'"], AllOf((TAX, CUT))),
        (["tax ‒cut"], AllOf((TAX, Not(CUT)))),
        (['-"tax"', "-'tax'"], Not(phrase("tax"))),
        (['"tax OR -cut"'], phrase("tax or cut")),
        (["Élect*"], Prefix("elect")),
        (["title:tax", "Title:tax", "intitle:tax"], InTitle(TAX)),
        (['title:(tax* OR -"a b")'], AnyOf((InTitle(Prefix("tax")), Not(InTitle(phrase("a b")))))),
        (["O’Brien", "O'Brien", "OʼBrien", "O´Brien"], phrase("o brien")),
        (["501(c)(3)"], phrase("501 c 3")),
        (["https://a.example/b?c=d"], phrase("https a example b c d")),
        (["10:30"], phrase("10 30")),
        (["選挙", "選挙*"], phrase("選 挙")),
        (['צה"ל', "צה״ל"], phrase("צה ל")),
    ],
    ids=lambda value: ascii(value[0]) if isinstance(value, list) else "",
)
def test_what_is_read(texts, expected):
    assert [parse(text) for text in texts] == [expected] * len(texts)


@pytest.mark.parametrize(
    ("reason", "texts"),
    [
        ("quotation mark is not closed", ['"tax cut', 'tax"', "“tax"]),
        ("bracket is not closed", ["(tax", "tax ("]),
        ("was not opened", ["tax)", ") tax"]),
        ("no words between", ["tax ()"]),
        ("needs a word on each side", ["OR", "tax OR", "OR tax", "tax OR OR cut", "tax AND", "(tax OR) cut"]),
        ("must touch", ["tax -", "tax - cut"]),
        ("put a space before", ["tax,-cut", "tax +-cut", "tax;title:cut"]),
        ("must be followed", ["tax NOT", "--tax", "NOT OR tax"]),
        ("straight after", ["title: tax", "site:", "title:-tax"]),
        ("inside another", ["title:(site:a.example)"]),
        ("not an operator", ["filetype:pdf", "a NEAR/3 b", "a | b", "a && b", "tax~2", "wom?n", "!tax", "a|b"]),
        ("can only end", ["*tion", "col*r", "tax**", "*", "tax.*"]),
        ("found exactly", ['"tax cu*"', '"tax cut"~3', '"tax"*']),
        ("joined by punctuation", ["e-mai*"]),
        ("at least 3 letters", ["ta*"]),
        ("has none", ["?", 'tax ""', "tax -& cut", "title:& tax"]),
        ("up to 5 words that end", ["aaa* bbb* ccc* ddd* eee* fff*"]),
        ("up to 50 words", ["a " * 51, "選" * 51]),
        ("up to 10 deep", ["(" * 400 + "a" + ")" * 400]),
        ("up to 1000 characters", ["a" * 1001]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_refused(reason, texts):
    for text in texts:
        with pytest.raises(ValidationError, match=reason):
            parse(text)


WORDS = st.text("abcdeор", min_size=3, max_size=5)
PARTS = WORDS.map(Word) | WORDS.map(Prefix) | st.lists(WORDS, min_size=1, max_size=3).map(tuple).map(Phrase)


def _joined(inner):
    several = st.lists(inner, min_size=2, max_size=3, unique=True).map(tuple)
    return inner.map(Not) | several.map(AllOf) | several.map(AnyOf)


def written(node):
    match node:
        case Word(word):
            return word
        case Prefix(start):
            return f"{start}*"
        case Phrase(words):
            return f'"{" ".join(words)}"'
        case InTitle(part):
            return f"title:{written(part)}"
        case Not(part):
            return f"-({written(part)})"
    return (" OR " if isinstance(node, AnyOf) else " ").join(f"({written(part)})" for part in node.parts)


@settings(derandomize=True, max_examples=60)
@given(st.recursive(PARTS | PARTS.map(InTitle), _joined, max_leaves=5))
def test_a_query_that_is_written_out_is_read_back(query):
    assert parse(written(query)) == query


PIECES = [*"\"'\\*:&|!()^~-+ ½ŉ\u0301\0“ـﾞ", " OR ", " NOT ", "AND", "title:", "tax", "選", " "]


@settings(derandomize=True, max_examples=300)
@given(st.lists(st.sampled_from(PIECES) | st.characters(), max_size=12).map("".join))
def test_any_text_is_read_whole_or_refused(text):
    try:
        query = parse(f"okapi {text} zebra")
    except ValidationError as error:
        assert error.messages[0].endswith(".")
    else:
        assert "'okapi'" in repr(query) and "'zebra'" in repr(query)
