"""The annotations by which a page's line in the crawl log says what the browser did not do. QA reads them."""

from urllib.parse import quote

MAX_CONTROLS = 5  # that are named in each way
LABEL_CHARACTERS = 40


class Remarks:
    def __init__(self, notes: list[str]) -> None:
        self._notes = notes

    def add(self, note: str) -> None:
        if note not in self._notes:
            self._notes.append(note)

    def limit(self, name: str) -> None:
        self.add(f"limit:{name}")

    def left(self, label: str) -> None:
        """Note a control that a reader would press, and that a limit or a fault kept us from pressing to its end."""
        self._name("control-left:", label)

    def refused(self, label: str) -> None:
        """Note a control that was left alone, or whose request was stopped, since it might change something."""
        self._name("control-refused:", label)

    def _name(self, prefix: str, label: str) -> None:
        if sum(note.startswith(prefix) for note in self._notes) < MAX_CONTROLS:
            self.add(prefix + quote(label[:LABEL_CHARACTERS], safe=""))
