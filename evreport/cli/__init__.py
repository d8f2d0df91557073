"""Options in, exit codes out.

Each command is a module with `add_arguments(parser)` and `run(arguments) -> int`. Only the one asked for is imported.
"""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from evreport.errors import InputError, OutsideError, suggestion
from evreport.naming import as_option, spelled
from evreport.version import VERSION

COMMANDS = {
    "demo": "write example data, and its review as HTML and PDF",
    "table": "print what R's table.at.threshold prints",
    "report": "write a review as PDF, HTML, JSON or a workbook",
    "parity": "compare evreport with an R script, figure by figure",
    "init": "propose a review.toml for a source",
    "run": "review, archive and mail each period that is due",
    "history": "list archived reviews and their deliveries",
    "schedule": "print an entry for a scheduler",
    "doctor": "check what is installed, and a review.toml",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See `{self.prog} --help`.")


def _parse(words: list[str]) -> argparse.Namespace:
    parser = _Parser(prog="evreport", description="Model reviews that a committee can act on.", allow_abbrev=False)
    parser.add_argument("--version", action="version", version=f"evreport {VERSION}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        description = f"{summary[0].upper()}{summary[1:]}."
        command = commands.add_parser(name, help=summary, description=description, allow_abbrev=False)
        if name == words[0]:
            module = import_module(f"evreport.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    arguments, unknown = parser.parse_known_args(words)
    if unknown:
        hint = suggestion(unknown[0].partition("=")[0], (f"--{name.replace('_', '-')}" for name in vars(arguments)))
        raise InputError(f"{unknown[0]!r} is not an option.{hint or f' See `evreport {words[0]} --help`.'}")
    return arguments


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv) or ["--help"]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        arguments = _parse(words)
        with spelled(as_option):
            return int(arguments.run(arguments))
    except (InputError, OutsideError) as error:
        print(f"evreport: {error}", file=sys.stderr)
        return error.exit_code
    except BrokenPipeError:
        # The reader, such as `head`, has seen enough. Python would complain again as it flushes on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except KeyboardInterrupt:
        return 130
