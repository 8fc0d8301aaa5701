"""`gleanery crawl`: the crawler alone, with no database."""

import argparse
import math
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait
from datetime import UTC, datetime
from pathlib import Path

from crawler import log
from crawler.engine import Engine, Outcome
from crawler.guard import Guard
from crawler.settings import SCOPES, Settings
from crawler.urls import BadUrlError, parse_seed

HELP = "Capture sites into a folder of WARC files, with no database."


def seconds(text: str) -> float:
    """An argparse type: a pause."""
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not 0 <= value <= 3600:
        raise argparse.ArgumentTypeError(f"“{text}” is not a number of seconds from 0 to 3600")
    return value


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("urls", nargs="+", metavar="URL", help="where to begin")
    parser.add_argument("--out", required=True, type=Path, metavar="DIR", help="the folder for the files")
    parser.add_argument("--delay", type=seconds, metavar="S", help="a fixed pause between requests to a host")
    parser.add_argument("--scope", choices=SCOPES, default="host", help="how much to take (default: host)")


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="gleanery crawl", description=HELP)
    add_arguments(parser)
    return crawl(parser.parse_args(arguments))


def crawl(options: argparse.Namespace) -> int:
    """Returns the exit status: 0 if any seed was captured."""
    seeds = []
    for text in options.urls:
        try:
            seeds.append(parse_seed(text))
        except BadUrlError as error:
            _say(str(error))
    if not seeds:
        return 1
    if (options.out / log.FILE_NAME).exists():
        return _say(f"{options.out} already holds a capture. Give --out another folder.")
    try:
        guard = Guard.from_environment()
    except ValueError as error:
        return _say(str(error))
    settings = Settings(seeds, scope=options.scope, delay=options.delay)
    engine = Engine(settings, options.out, f"gleanery-{datetime.now(UTC):%Y%m%d%H%M%S}", guard=guard)
    began = time.monotonic()
    try:
        outcome = _watch(engine)
    except OSError as error:
        return _say(f"Cannot write to {options.out} ({error.strerror}). Give --out a folder that you can write to.")
    for seed in outcome.seeds:
        if seed.problem:
            _say(f"{seed.url}: {seed.problem}")
    done = engine.progress
    ending = f"; stopped with {done.queued:,} URLs left" if outcome.interrupted or outcome.limit else ""
    print(f"Captured {done.urls:,} URLs ({done.bytes:,} bytes) in {time.monotonic() - began:.1f} s{ending}.")
    return 0 if any(seed.captured for seed in outcome.seeds) and not outcome.interrupted else 1


def _watch(engine: Engine) -> Outcome:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: engine.stop())
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(engine.run)
        while sys.stderr.isatty() and wait([running], 0.2).not_done:
            print(f"\033[K{engine.progress.urls:,} URLs, {engine.progress.queued:,} to go", end="\r", file=sys.stderr)
        return running.result()


def _say(problem: str) -> int:
    print(problem, file=sys.stderr)
    return 1
