"""The addresses that a repair must leave alone. The apps above know of takedowns and erasures."""

from collections.abc import Callable

Test = Callable[[str], bool]

_MAKERS: list[Callable[[], Test]] = []


def register(make_test: Callable[[], Test]) -> None:
    """Register a function that reads what is closed today. The test that it returns must not use the database."""
    _MAKERS.append(make_test)


def current_test() -> Test:
    tests = [make_test() for make_test in _MAKERS]
    return lambda url: any(test(url) for test in tests)
