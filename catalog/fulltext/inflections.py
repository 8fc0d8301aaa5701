"""A text's language, and what its words share with their inflections. After a change, raise words.EDITION."""

import re
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import Stemmer

from catalog.records.languages import code_for_tag
from core.text import folded

_SAMPLE = 1000  # characters
_SURE = 0.4  # the least probability at which a language is believed
_ALGORITHMS = {
    "": "english",  # a text too short to tell; these endings are seldom another language's
    "ara": "arabic",
    "arm": "armenian",
    "baq": "basque",
    "cat": "catalan",
    "cze": "czech",
    "dan": "danish",
    "dut": "dutch",
    "eng": "english",
    "epo": "esperanto",
    "est": "estonian",
    "fin": "finnish",
    "fre": "french",
    "ger": "german",
    "gre": "greek",
    "hin": "hindi",
    "hun": "hungarian",
    "ind": "indonesian",
    "gle": "irish",
    "ita": "italian",
    "lit": "lithuanian",
    "may": "indonesian",
    "nep": "nepali",
    "nor": "norwegian",
    "nno": "norwegian",
    "per": "persian",
    "pol": "polish",
    "por": "portuguese",
    "rum": "romanian",
    "rus": "russian",
    "srp": "serbian",
    "hrv": "serbian",
    "bos": "serbian",
    "sot": "sesotho",
    "spa": "spanish",
    "swe": "swedish",
    "tam": "tamil",
    "tur": "turkish",
    "yid": "yiddish",
}
# Snowball knows these endings only with their accents, which folding has taken away.
_ENDINGS = {
    "arabic": "ة ية",
    "czech": "ů ům ách ích ých ého ému ým ými ám ím ími ové ě ěmi ého ího ímu",
    "french": "ée ées èrent ière ières ité ités ât âmes âtes îmes îtes",
    "hungarian": "ból ből ról ről tól től höz ért ként ök öt ön ük ünk jük ák ék át ét ának ének ában ében ára ére "
    "ával ével ából éből áról éről ától étől ához éhez nál nél ás ások ását",
    "italian": "ità erà erò irà irò",
    "lithuanian": "ėje ės ėms ėse ėmis čių čio čiai",
    "polish": "ów ą ę ł ła ło ły łem łam liśmy ć ść ści ścią ący ąca ące",
    "portuguese": "ção ções ável áveis ível íveis ência ências ância âncias ão ões ámos íamos ávamos",
    "romanian": "ă ează ește ești ăm ând ății ăți ăților ție ția ției ții țiile țiilor ările ării ări ărilor",
    "spanish": "ía ías ían íamos ió ábamos áis éis ará erá irá arán erán irán aré aría arían ación",
}
_TURKISH_BACK = re.compile(r"[aou].*")


def language_of(text: str) -> str:
    """Return the ISO 639-2/B code of a written text's language, or "" if it cannot be told."""
    start = max(0, (len(text) - _SAMPLE) // 3)  # past the menus, which are often in English
    tag, probability = _identifier().classify(text[start : start + _SAMPLE])
    return code_for_tag(tag) if probability >= _SURE else ""


def stems(words: list[str], language: str) -> list[str]:
    """Return what each of these folded words shares with its inflections."""
    algorithm = _ALGORITHMS.get(language)
    if not algorithm:
        return words
    stemmer = Stemmer.Stemmer(algorithm, 0)  # not shared, since it is not safe among threads
    found = stemmer.stemWords(words)
    for respell in _respellings(algorithm):
        for index, word in enumerate(words):
            spelt = respell(word)
            if spelt != word:
                found[index] = min(found[index], stemmer.stemWord(spelt), key=len)
    return [(stem if stem.isascii() else folded(stem)) or word for stem, word in zip(found, words, strict=True)]


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier  # slow to load

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages([tag for tag in identifier.labels if len(tag) == 2])  # the others are mostly dialects
    return identifier


@cache
def _respellings(algorithm: str) -> list[Callable[[str], str]]:
    """Return functions that guess how a folded word was written. The guess that loses the longest ending is taken."""
    if algorithm == "turkish":  # its endings follow the vowels before them
        return [_with_back_vowels, lambda word: word.replace("u", "ü").replace("o", "ö")]
    if algorithm not in _ENDINGS:
        return []
    endings = {folded(ending): ending for ending in _ENDINGS[algorithm].split()}
    pattern = re.compile(f"(?:{'|'.join(endings)})$")
    return [partial(pattern.sub, lambda ending: endings[ending[0]])]


def _with_back_vowels(word: str) -> str:
    return _TURKISH_BACK.sub(lambda rest: rest[0].replace("i", "ı"), word)
