"""Whether a rendering brought requests or text that the plain fetch lacked, and that no earlier rendering brought."""

import re
from itertools import chain

from crawler.fetcher import Exchange
from crawler.traps.novelty import Recent

BEACON_BYTES = 100  # an answer up to this size is a counting pixel or an acknowledgement
SENTENCE_WORDS = 4
MAX_WORDS = 500  # that are sought in the page as it was sent

_WORD = re.compile(r"[^\W\d_]+")


class Gains:
    def __init__(self) -> None:
        self.files = 0  # new ones, which only the browser asked for
        self._seen = Recent()

    def count_file(self, exchange: Exchange) -> None:
        """Count a response that the plain fetch knew nothing of."""
        is_data = "json" in exchange.mime and exchange.size > len("{}")
        if 200 <= exchange.status < 300 and (is_data or exchange.size > BEACON_BYTES):
            self.files += self._seen.is_new(exchange.digest)

    def has_new_text(self, sent: list[str], shown: str) -> bool:
        """Return whether scripts added words. Numbers do not count, since a clock would make every page new."""
        sent_words = _WORD.findall(" ".join(sent).casefold())
        known = set(sent_words)
        joined = "".join(sent_words)  # a browser splits and joins words differently
        additions = []
        sought = 0
        for line in shown.casefold().splitlines():
            words = [word for word in _WORD.findall(line) if word not in known]
            sought += len(words)
            if added := tuple(word for word in words if sought > MAX_WORDS or word not in joined):
                additions.append(added)
        # What every page gets, such as a "Skip to content" link, may differ a little from page to page.
        sentences = [added for added in additions if len(added) >= SENTENCE_WORDS]
        return bool(self._seen.unseen([*sentences, *chain(*additions)]))
