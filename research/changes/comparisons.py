"""Comparing two wordings, as far as both are known."""

from collections import Counter

from crawler.content.differences import Passage, compare
from crawler.content.menus import letters_of, without_labels
from research.models import Wording

Basis = Wording.Basis


def passages_between(old: Wording | None, new: Wording | None, *, of_scripts: bool = False) -> list[Passage]:
    """Compare two wordings or, with `of_scripts`, only what scripts added to them."""
    before = _Side(old, new)
    after = _Side(new, old)
    if of_scripts:
        return compare(before.scripted_less(after.sent), after.scripted_less(before.sent))
    if lacks_scripts(old, new):
        return compare(before.vouched_for_by(after), after.vouched_for_by(before))
    return compare(before.sentences, after.sentences)


def lacks_scripts(old: Wording | None, new: Wording | None) -> bool:
    """Return whether what scripts add is left out, because it is not known of one. A shell is all scripts' work."""
    bases = {wording.basis for wording in (old, new) if wording}
    return bool(old and new) and Basis.PARTIAL in bases and Basis.SHELL not in bases


class _Side:
    def __init__(self, wording: Wording | None, other: Wording | None) -> None:
        sentences = wording.sentences if wording else []
        scripted = set(wording.scripted if wording else ())
        # A capture that did not note its menus still has them in its text.
        kept = set(without_labels([sentences[index] for index in scripted], other.menus if other else ()))
        marked = [(sentence, index in scripted) for index, sentence in enumerate(sentences)]
        self._marked = [(sentence, is_added) for sentence, is_added in marked if not is_added or sentence in kept]
        self.sentences = [sentence for sentence, _is_added in self._marked]
        self.sent = [sentence for sentence, is_added in self._marked if not is_added]

    def scripted_less(self, others: list[str]) -> list[str]:
        known = set(map(letters_of, others))
        return [sentence for sentence, is_added in self._marked if is_added and letters_of(sentence) not in known]

    def vouched_for_by(self, other: "_Side") -> list[str]:
        """Return the sent sentences, and those added ones that the other side has too, perhaps as sent ones."""
        if len(self.sent) == len(self.sentences):
            return self.sentences
        unmatched = Counter(map(letters_of, other.sentences)) - Counter(map(letters_of, self.sent))
        kept = []
        for sentence, is_added in self._marked:
            if not is_added or unmatched[letters_of(sentence)] > 0:
                unmatched[letters_of(sentence)] -= is_added
                kept.append(sentence)
        return kept
