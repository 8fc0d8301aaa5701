"""The options by which `gleanery crawl` is given steps."""

import argparse
from typing import Any

from crawler.steps import BadStepError, make_steps

SELECTOR_MARK = "css:"


class _AddStep(argparse.Action):
    """Keeps the steps in the order of their options. `const` is the step's action."""

    def __call__(self, parser: Any, namespace: argparse.Namespace, values: Any, option_string: Any = None) -> None:
        first, *others = values
        given = {
            "action": self.const,
            "target": first.removeprefix(SELECTOR_MARK),
            "by": "selector" if first.startswith(SELECTOR_MARK) else "words",
            "text": "".join(others),
            "seconds": first,
            "pages": namespace.steps_on,
        }
        try:
            namespace.steps = make_steps([*(namespace.steps or []), given])
        except BadStepError as error:
            raise argparse.ArgumentError(self, str(error)) from None


def add_step_arguments(parser: argparse.ArgumentParser) -> None:
    about = f"Taken in order, in a browser. In place of WORDS or BOX, {SELECTOR_MARK}SELECTOR gives a CSS selector."
    add = parser.add_argument_group("steps", about).add_argument
    one: dict[str, Any] = {"action": _AddStep, "dest": "steps", "nargs": 1}
    two: dict[str, Any] = one | {"nargs": 2, "metavar": ("BOX", "TEXT")}
    add("--press", const="press", metavar="WORDS", help="press what has these words", **one)
    add("--press-until-gone", const="repeat", metavar="WORDS", help="press it again until it is gone", **one)
    add("--type", const="type", help="type into the box with these words, or choose from a list", **two)
    add("--type-and-enter", const="enter", help="type, and then press Enter", **two)
    add("--wait", const="wait", metavar="SECONDS", help="wait", **one)
    add("--steps-on", metavar="PREFIX", help="the pages for the steps that follow (default: the seeds)")
