"""`gleanery crawl`: the crawler alone, with no database."""

import argparse
import fcntl
import gc
import math
import os
import shlex
import shutil
import signal
import sys
import threading
import time
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from crawler import log, outcome
from crawler.capture import journal
from crawler.earlier import earlier_in
from crawler.embeds.addresses import DESCRIPTION
from crawler.engine import Credentials, Engine, Outcome
from crawler.explain import explain, urls_in_words
from crawler.guard import Guard
from crawler.index import read_index
from crawler.rules import make_rule
from crawler.settings import ENGINES, ROBOTS_MODES, RULE_ACTIONS, RULE_KINDS, SCOPES, Settings
from crawler.shortages import ProxyDownError
from crawler.step_options import add_step_arguments
from crawler.steps import Report
from crawler.traps.report import read_traps
from crawler.urls import BadUrlError, parse_seed
from crawler.warc.writer import Original

HELP = "Capture sites into a folder of WARC files, with no database. Run it again to resume."
PASSWORD_VARIABLE = "GLEANERY_SITE_PASSWORD"
SESSION_FOLDER = "session"  # in --out, while a capture that has signed in is unfinished


def seconds(text: str) -> float:
    """Parse a pause, for argparse."""
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not 0 <= value <= 3600:
        raise argparse.ArgumentTypeError(f"“{text}” is not a number of seconds from 0 to 3600")
    return value


def count(text: str) -> int:
    """Parse a limit, for argparse."""
    digits = text.replace(",", "").replace("_", "")
    if not digits.isdecimal() or len(digits) > 18:
        raise argparse.ArgumentTypeError(f"“{text}” is not a whole number")
    return int(digits)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("urls", nargs="+", metavar="URL", help="the addresses to start from")
    add("--out", required=True, type=Path, metavar="DIR", help="the folder for the files")
    add("--previous", action="append", type=Path, metavar="DIR", help="an earlier capture: get only what has changed")
    add("--finish", action="store_true", help="end the unfinished capture in --out without fetching more")

    add = parser.add_argument_group("what to capture").add_argument
    add("--scope", choices=SCOPES, help="how much of each site to capture (default: host)")
    add("--depth", dest="max_hops", type=count, metavar="N", help="links to follow from a seed (default: 25)")
    turns_off: dict[str, Any] = {"action": "store_false", "default": None}
    add("--linked-pages", action="store_true", default=None, help="also capture each outside page that is linked to")
    add("--no-outside-requisites", dest="outside_requisites", help="skip embedded files on other hosts", **turns_off)
    for action in RULE_ACTIONS:
        for kind in RULE_KINDS:
            add(f"--{action}-{kind}", action="append", metavar=kind.upper(), help="may be repeated")
    add("--no-trap-learning", dest="learn_traps", help="fetch suspected traps too", **turns_off)

    add = parser.add_argument_group("script-built sites").add_mutually_exclusive_group().add_argument
    add("--browser", dest="engine", action="store_const", const="browser", help="render every page in Chromium")
    add("--engine", choices=ENGINES, help="which pages a browser renders (default: automatic, those that need it)")

    add_step_arguments(parser)

    add = parser.add_argument_group("limits").add_argument
    add("--max-urls", type=count, metavar="N", help="default: 100,000")
    add("--max-bytes", type=count, metavar="N", help="default: none")
    add("--max-seconds", type=count, metavar="N", help="default: 36 hours")
    add("--max-file-bytes", type=count, metavar="N", help="default: 2 GB")
    add("--max-films", type=count, metavar="N", help="from other sites' players (default: 100)")
    add("--max-film-bytes", type=count, metavar="N", help="for each of those (default: 1 GB)")
    add("--page-seconds", type=count, metavar="N", help="for one page in the browser (default: 60)")

    add = parser.add_argument_group("politeness").add_argument
    add("--delay", type=seconds, metavar="S", help="a fixed pause between requests (default: 1 to 30, for pages)")
    add("--robots", choices=ROBOTS_MODES, help="how to treat robots.txt (default: obey)")
    add("--robots-reason", metavar="TEXT", help="why robots.txt is ignored; kept in the WARC files")
    add("--user-agent", metavar="TEXT", help="name your archive, and link to a page for site owners")

    add = parser.add_argument_group("signing in").add_argument
    add("--user", metavar="NAME", help=f"with the password in {PASSWORD_VARIABLE}; by itself, for basic authentication")
    add("--sign-in", metavar="PAGE", help="the page with the form in which to enter --user and the password")
    add("--cookies", type=Path, metavar="FILE", help="a signed-in browser's cookies, for a site with a second factor")


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="gleanery crawl", description=HELP)
    add_arguments(parser)
    _tune_memory()
    return crawl(parser.parse_args(arguments))


def _tune_memory() -> None:
    """Spare a process that only crawls the work of searching for garbage, and of giving back memory that it reuses."""
    gc.set_threshold(20_000)  # one page's links would start several searches
    # glibc keeps twice the largest block that it has freed. Otherwise each page's tree is made of fresh memory.
    bytes(16 * 1024 * 1024)


def crawl(options: argparse.Namespace) -> int:
    """Run the capture, and return the exit status: 0 if it finished with any seed captured."""
    seeds = []
    for text in options.urls:
        try:
            seeds.append(parse_seed(text, with_route=True))
        except BadUrlError as error:
            _say(str(error))
    if not seeds:
        return 1
    try:
        engine = _engine(options, seeds)
    except ValueError as error:
        return _say(str(error))
    began = time.monotonic()
    try:
        ended = _run_alone(engine, options.out, finish=options.finish)
    except ProxyDownError as error:
        return _say(f"{error} Nothing is lost: run the same command to resume.")
    except BlockingIOError:
        return _say(f"Another crawl is writing to {options.out}. Wait for it, or give --out another folder.")
    except OSError as error:
        return _say(f"Cannot write to {options.out} ({error.strerror}). Give --out a folder that you can write to.")
    if (options.out / outcome.FILE_NAME).exists():
        shutil.rmtree(options.out / SESSION_FOLDER, ignore_errors=True)
    _summarise(engine, ended, options.out, time.monotonic() - began)
    unfinished = ended.limit in ("disk", outcome.SIGN_IN_FAILED) or (ended.interrupted and not options.finish)
    return 0 if any(seed.captured for seed in ended.seeds) and not unfinished else 1


def _engine(options: argparse.Namespace, seeds: list[str]) -> Engine:
    """Build the engine from the options. Raises ValueError, with a message for the user."""
    settings = _settings(options, seeds)
    credentials = None if options.finish else _credentials(options, settings.seeds)
    signs_in = bool(options.sign_in or options.cookies)
    # A revisit names its original, so an open capture must not lean on a private one.
    previous = [folder for folder in options.previous or [] if signs_in or not _had_signed_in(folder)]
    if settings.steps and settings.engine == "plain":
        raise ValueError("Steps are taken in a browser. Leave out --engine plain.")
    if (settings.engine == "browser" or settings.steps) and not options.finish:
        from crawler.browser.chromium import absence

        missing = absence()
        if missing:
            raise ValueError(missing)
    return Engine(
        settings,
        options.out,
        f"gleanery-{datetime.now(UTC):%Y%m%d%H%M%S}",
        guard=Guard.from_environment(),
        originals=_originals(previous),
        earlier=earlier_in(previous),
        credentials=credentials,
        plain_log=not options.previous,
    )


def _credentials(options: argparse.Namespace, seeds: list[str]) -> Credentials | None:
    if options.cookies and (options.user or options.sign_in):
        raise ValueError("Give either --cookies, or --sign-in with --user.")
    if options.sign_in and not options.user:
        raise ValueError("Give --user with --sign-in.")
    password = os.environ.get(PASSWORD_VARIABLE)
    if options.user and (password is None or (options.sign_in and not password)):
        raise ValueError(f"Put the password for {options.user} in the environment variable {PASSWORD_VARIABLE}.")
    if options.sign_in or options.cookies:
        return _sign_in(options, seeds, password or "")
    if (options.out / SESSION_FOLDER).exists():
        raise ValueError(f"The capture in {options.out} had signed in. Give --sign-in or --cookies again to resume it.")
    return Credentials(options.user, password or "") if options.user else None


def _sign_in(options: argparse.Namespace, seeds: list[str], password: str) -> Credentials:
    from crawler.signin.credentials import SignIn, parse_sign_in_page  # slow to load
    from crawler.signin.pasted_cookies import MAX_LENGTH, parse_cookies
    from crawler.signin.store import Store

    folder = options.out / SESSION_FOLDER
    if options.sign_in:
        page = parse_sign_in_page(options.sign_in, seeds[0])
        return SignIn(options.user, password, store=Store.under_passphrase(folder, password), seeds=seeds, page=page)
    try:
        with options.cookies.open(encoding="utf-8", errors="replace") as file:
            text = file.read(MAX_LENGTH + 1)
    except OSError as error:
        raise ValueError(f"Cannot read {options.cookies} ({error.strerror}).") from None
    return SignIn("", "", store=Store.under_passphrase(folder, text), seeds=seeds, cookies=parse_cookies(text, seeds))


def _settings(options: argparse.Namespace, seeds: list[str]) -> Settings:
    """Return the capture's settings. An unfinished capture keeps its own, except for those that are given again."""
    folder, settings = options.out, Settings(seeds)
    if (folder / journal.FILE_NAME).exists() and not (folder / outcome.FILE_NAME).exists():
        settings = journal.read_settings(folder) or settings
        if set(settings.given_seeds) != set(seeds):
            raise ValueError(
                f"{folder} holds an unfinished capture of {' '.join(settings.given_seeds[:3])}. "
                "Give the same addresses to resume it, or give --out another folder."
            )
    elif (folder / outcome.FILE_NAME).exists() or (folder / log.FILE_NAME).exists():
        raise ValueError(f"{folder} already holds a capture. Give --out another folder.")
    elif options.finish:
        raise ValueError(f"{folder} holds no unfinished capture. Check the folder's name.")
    given: dict[str, Any] = {
        name: value for name, value in vars(options).items() if name in vars(settings) and value is not None
    }
    listed = [
        make_rule(action, kind, text)
        for action in RULE_ACTIONS
        for kind in RULE_KINDS
        for text in getattr(options, f"{action}_{kind}") or ()
    ]
    return replace(settings, **given, rules=settings.rules + [rule for rule in listed if rule not in settings.rules])


def _had_signed_in(folder: Path) -> bool:
    ended = outcome.read_outcome(folder) if folder.is_dir() else None
    return bool(ended and ended[0].sign_in) or (folder / SESSION_FOLDER).exists()


def _originals(folders: list[Path]) -> dict[str, Original]:
    originals = {}
    for folder in folders:
        if not journal.holds_capture(folder):
            raise ValueError(f"{folder} holds no capture. Give --previous the --out folder of an earlier crawl.")
        for entry in read_index(folder):
            if not entry.revisit and not entry.truncated and entry.method == "GET":
                originals[entry.digest] = Original(entry.url, entry.date)
    return originals


def _run_alone(engine: Engine, folder: Path, *, finish: bool) -> Outcome:
    folder.mkdir(parents=True, exist_ok=True)
    lock, ended = os.open(folder, os.O_RDONLY), threading.Event()
    handlers = {number: signal.signal(number, lambda *_: _stop(engine)) for number in (signal.SIGINT, signal.SIGTERM)}
    display = threading.Thread(target=_show_progress, args=(engine, ended))
    display.start()
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return engine.finish() if finish else engine.run()
    finally:
        ended.set()
        display.join()
        os.close(lock)
        for number, handler in handlers.items():
            signal.signal(number, handler)


def _stop(engine: Engine) -> None:
    # The signal may arrive while this thread holds the very lock that stopping takes.
    threading.Thread(target=engine.stop).start()


def _show_progress(engine: Engine, ended: threading.Event) -> None:
    if not sys.stderr.isatty():
        return
    while not ended.wait(0.2):
        done = engine.progress
        print(
            f"\033[K{urls_in_words(done.urls)}, {done.bytes / 1e6:,.1f} MB, {done.queued:,} to go",
            end="\r",
            file=sys.stderr,
        )
    print("\033[K", end="", file=sys.stderr)


def _summarise(engine: Engine, ended: Outcome, folder: Path, took: float) -> None:
    for seed in ended.seeds:
        if seed.problem or seed.note:
            _say(f"{seed.url}: {seed.problem} {seed.note}".replace("  ", " ").rstrip())
    for trap in list(read_traps(folder))[:5]:
        advice = f"To skip it: --exclude-pattern {shlex.quote(trap.pattern)}"
        _say(f"A trap, with {urls_in_words(trap.dropped)} left out. {advice}")
    for number, report in enumerate(ended.steps, 1):
        _say(f"Step {number}: {Report(**report).summary()}.")
    for line in [line for line in log.read_log(folder, DESCRIPTION) if line.rule][:5]:
        _say(f"No film was kept from {line.via}. {explain(line.rule)}")
    if ended.problem:
        _say(ended.problem)
    ending = f"; stopped with {urls_in_words(ended.left)} left" if ended.left else ""
    if (folder / journal.FILE_NAME).exists():
        ending += ". Run the same command to resume"
    done = engine.progress
    print(f"Captured {urls_in_words(done.urls)} ({done.bytes:,} bytes) in {took:.1f} s{ending}.")


def _say(problem: str) -> int:
    print(problem, file=sys.stderr)
    return 1
