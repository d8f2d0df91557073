"""evreport run"""

import argparse
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from evreport.delivery import run_review
from evreport.delivery.dispatch import log
from evreport.errors import InputError, OutsideError
from evreport.settings.base import SettingsFileError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="a review.toml; several may be given")
    parser.add_argument("--period", help="review this one, such as 2026-11; on corrected data, as a new revision")
    parser.add_argument("--dry-run", action="store_true", help="write the report and the message; record nothing")
    parser.add_argument("--resend", action="store_true", help="mail the latest archived review again, or --period's")
    parser.add_argument("--only", action="append", default=[], metavar="ADDRESS", help="resend to this recipient alone")
    parser.add_argument("--quiet", action="store_true", help="print only what needs attention")


class _Lines(logging.Handler):
    """Errors go to standard error and the rest to standard output. A reader who has left never stops a run."""

    def emit(self, record: logging.LogRecord) -> None:
        stream = logging.StreamHandler(sys.stderr if record.levelno >= logging.ERROR else sys.stdout)
        stream.setFormatter(self.formatter)
        stream.emit(record)


@contextmanager
def printed_log(file: Path | None = None, quiet: bool = False) -> Iterator[None]:
    """With a file, each line starts with the time and its name."""
    handler, level = _Lines(), log.level
    if file:
        layout = "%(asctime)s %(file)s: %(message)s"
        handler.setFormatter(logging.Formatter(layout, "%Y-%m-%dT%H:%M:%S%z", defaults={"file": file}))
    log.addHandler(handler)
    log.setLevel(logging.WARNING if quiet else logging.INFO)
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)


def run(arguments: argparse.Namespace) -> int:
    return max([_run_file(file, arguments) for file in arguments.files])


def _run_file(file: Path, arguments: argparse.Namespace) -> int:
    with printed_log(file, arguments.quiet):
        try:
            options = {name: getattr(arguments, name) for name in ("dry_run", "resend", "only")}
            return int(run_review(file, arguments.period, **options).reached_fail_on)
        except (InputError, OutsideError) as error:
            # Each line of the log already names the file.
            for line in (error.explanation if isinstance(error, SettingsFileError) else str(error)).splitlines():
                log.error("%s", line)
            return error.exit_code
        except Exception:
            log.exception("The run failed unexpectedly")
            return OutsideError.exit_code
