"""Which spellings count as one word."""

from datetime import date

import pytest
from django.core.exceptions import ValidationError
from hypothesis import given, settings
from hypothesis import strategies as st

from catalog.fulltext.inflections import language_of, stems
from catalog.fulltext.query import Period
from catalog.fulltext.words import WORD, spaced, tidy, words_in
from core.text import folded
from crawler.content.html import parse_html
from crawler.content.ruby import readings_in, without_readings
from crawler.content.text import visible_lines

ALIKE = [
    *("Tromsø tromso", "Łódź lodz", "Đặng dang", "Ærø aero", "Œuvre oeuvre", "STRAẞE strasse", "Işık ISIK isik"),
    *("İzmir izmir", "Þórður thordur", "Ħamrun hamrun", "O’Brien O'Brien OʼBrien O´Brien", '“a” "a" «a» „a“'),
    *("1990–95 1990-95", "co\xadop coop", "ﬁn ＦＩＮ fin", "Ελλάς ΕΛΛΑΣ", "ёлка елка", "за́мок замок"),
    *("علي علی على", "كتاب کتاب كِتَاب كـتـاب ﻛﺘﺎﺏ", "أحمد احمد", "مدرسة مدرسه", "۱۴۰۳ ١٤٠٣ १४०३ ๑๔๐๓ 1403"),
    *("می\u200cروم میروم", "שָׁלוֹם שלום", "ｶﾞｲﾄﾞ ガイド カ\u3099イド", "ﾊﾟｰﾃｨｰ パーティー", "葛\U000e0100城 葛城"),
    *("क्\u200dष क्ष", "a\u200eb ab"),
]
DIFFERENT = ["がき かき", "パン ハン バン", "ﾊﾟﾝ ﾊﾝ", "мой мои", "її іі", "कल काल कुल", "क्रम करम", "ข้าว ข่าว ขาว", "பல் பல"]


@pytest.mark.parametrize("spellings", ALIKE, ids=range(len(ALIKE)))
def test_variants_are_alike_in_both_searches(spellings):
    assert len({folded(each) for each in spellings.split()}) == 1
    assert len({spaced(tidy(each)) for each in spellings.split()}) == 1


@pytest.mark.parametrize("spellings", DIFFERENT, ids=range(len(DIFFERENT)))
def test_marks_that_make_another_letter_are_kept(spellings):
    words = spellings.split()
    assert len({folded(each) for each in words}) == len({spaced(tidy(each)) for each in words}) == len(words)


@settings(derandomize=True, max_examples=200)
@given(st.text())
def test_each_written_word_has_one_plain_word(text):
    assert len(spaced(tidy(text)).split()) == len(WORD.findall(tidy(text)))


INFLECTED = {
    "": "election elections",
    "eng": "support supports supported supporting",
    "fre": "élevé élevée élevés élevées; activité activités; financier financière financières",
    "ger": "Haus Häuser Hauses; Wahl Wahlen",
    "spa": "elección elecciones; votar votó votaría votarán; economía economías",
    "por": "informação informações; votar votaram votarão",
    "ita": "elezione elezioni",
    "dan": "skole skoler skolerne",
    "fin": "kylä kylässä kylästä",
    "hun": "ház házból házról",
    "pol": "wybory wyborów wyborach",
    "cze": "volby volbách volbám",
    "rum": "vota votăm; informație informații informațiile",
    "tur": "kitap kitaplar kitapları kitapların; okul okullar okulların; köy köyler köyün",
    "rus": "выборы выборов выборах; новый новая новой",
    "gre": "εκλογή εκλογές εκλογών",
    "ara": "مدرسة المدرسة بالمدرسة; كتاب الكتاب",
    "per": "کتاب کتاب\u200cها کتابهای",
    "hin": "लड़का लड़के लड़कों",
}


@pytest.mark.parametrize("language", INFLECTED)
def test_inflections_share_a_stem_though_folded(language):
    for forms in INFLECTED[language].split(";"):
        assert len(set(stems(words_in(forms), language))) == 1, stems(words_in(forms), language)


def test_a_word_is_inflected_only_as_its_language_would():
    assert stems(["wahlen", "elections"], "eng") == ["wahlen", "elect"]
    assert stems(["elections"], "jpn") == ["elections"]


def test_a_language_is_named_only_if_it_can_be_told():
    texts = ["Wir wollen mehr Schulen bauen.", "Les élections municipales", "Выборы в городе", "Jane Doe", "12", ""]
    assert list(map(language_of, texts)) == ["ger", "fre", "rus", "", "", ""]


def test_ruby_does_not_break_up_its_word():
    tree = parse_html("text/html; charset=utf-8", "<ruby>選<rp>(<rt>せん<rp>)</rp><rb>挙<rt>きょ</ruby>の日".encode())
    assert visible_lines(tree.body) == [without_readings("選せん挙きょの日", tree)] == ["選挙の日"]
    assert readings_in(tree) == ["せんきょ"]


def test_a_month_or_a_day_is_read_however_it_is_typed():
    months = "Sept 2024|sept. 2024|September, 2024|2024 SEP|sep-2024|9/2024|2024-9|202409|۲۰۲۴/۰۹|2024年9月|Sept2024"
    days = "30 Sept 2024|Sept. 30th, 2024|30.9.2024|２０２４–０９–３０|2024年9月30日|20240930"
    for text in f"{months}|{days}".split("|"):
        assert Period("", is_end=True).clean(text) == date(2024, 9, 30), text
    for text in ("Ju 2024", "Sept 24", "13/2024", "92024", "Septic 2024", "0000-01"):
        with pytest.raises(ValidationError, match="Give a year"):
            Period("", is_end=True).clean(text)
