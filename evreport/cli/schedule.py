"""evreport schedule"""

import argparse
import sys
from datetime import datetime
from pathlib import Path

from evreport.delivery.entries import FORMATS, VENDORED, Job
from evreport.errors import InputError
from evreport.files import write_atomically
from evreport.settings import load_settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="a review.toml")
    parser.add_argument("--format", choices=FORMATS, default="cron", help="the scheduler (default: cron)")
    parser.add_argument("--at", default="06:17", metavar="HH:MM", help="on the scheduler's clock (default: 06:17)")
    parser.add_argument("-o", "--output", type=Path, metavar="DIR", help="write the entry's files to this folder")
    parser.add_argument(
        "--install",
        default=VENDORED,
        metavar="REQUIREMENT",
        help="what pip installs on GitHub's runner (default: a wheel in vendor/)",
    )


def run(arguments: argparse.Namespace) -> int:
    try:
        at = datetime.strptime(arguments.at, "%H:%M").time()
    except ValueError:
        raise InputError(f"--at {arguments.at!r} is not a time of day. Write it like 06:30.") from None
    job = Job(arguments.file.absolute(), load_settings(arguments.file), at, arguments.install)
    files = FORMATS[arguments.format](job)
    if not (job.settings.email and job.settings.email.host):
        print(f"{arguments.file} sets no email.host, so its reviews will be archived but not mailed.", file=sys.stderr)
    if arguments.output:
        # Without a byte-order mark, Windows PowerShell misreads a path that is not ASCII.
        encoding = "utf-8-sig" if arguments.format == "windows" else "utf-8"
        write_atomically({arguments.output / name: text.encode(encoding) for name, text in files.items()})
        print(f"Wrote {', '.join(files)} to {arguments.output}")
    else:
        print("\n".join(f"# {name}\n{text}" if len(files) > 1 else text for name, text in files.items()), end="")
    return 0
