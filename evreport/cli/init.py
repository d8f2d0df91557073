"""evreport init"""

import argparse
import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import tomlkit

from evreport.cli.options import add_settings, settings_from
from evreport.errors import InputError
from evreport.files import write_atomically
from evreport.naming import setting
from evreport.settings import OPTION_SECTIONS, Settings

if TYPE_CHECKING:
    from evreport.data.proposal import Proposal

_READING = ("encoding", "decimal", "date_format", "sheet", "table", "query")
_DELIVERY = """
# To get it by mail, fill in these tables, try `evreport run {name} --dry-run`,
# then see `evreport schedule {name}`.
# [schedule]
# every = "month"
# timezone = "UTC"
# lag_days = 0                       # days to wait for outcomes after a period ends
#
# [email]
# from = "reviews@example.com"
# to = ["committee@example.com"]
# host = "smtp.example.com"          # without it, messages go to an outbox folder
# password_file = "~/.config/evreport/smtp-password\""""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", default="review.toml", metavar="FILE", help="where to write (default: review.toml)"
    )
    parser.add_argument("--force", action="store_true", help="replace that file if it exists")
    others = {*OPTION_SECTIONS, *OPTION_SECTIONS["data"].model_fields}
    add_settings(parser, without=others - {"data", *_READING})


def run(arguments: argparse.Namespace) -> int:
    from evreport.data.proposal import propose

    target = Path(arguments.output)
    if target.suffix.lower() != ".toml":
        raise InputError(f"{target} does not end in .toml, so `evreport report` would take it for data. Rename it.")
    if target.exists() and not arguments.force:
        raise InputError(f"{target} exists. Name another file with -o, or add {setting('force')} to replace it.")
    with settings_from(arguments) as settings:
        proposal = propose(settings.data)
    lines = [
        f"# Proposed from {proposal.rows:,} rows. These are guesses: check each line, then run",
        f"#     evreport report {target.name} -o review.pdf",
        "",
        _line("title", settings.title or f"Review of {proposal.score}"),
        "",
        *_data_table(proposal, settings, target),
        "",
        *_decision_table(proposal),
        _DELIVERY.format(name=target.name),
    ]
    write_atomically({target: "\n".join([*lines, ""]).encode()})
    print(
        f"Wrote {target}, with scores from {proposal.score!r} and outcomes from {proposal.truth!r} "
        f"({proposal.labels[0]!r} is positive).\nCheck it, then run: evreport report {target} -o review.pdf"
    )
    if proposal.assumed_encoding:
        example = f", as in {proposal.accented!r}" if proposal.accented else ""
        print(
            f"The text is not Unicode, so it was read as {proposal.assumed_encoding}{example}. If names look wrong, "
            f"run this again with {setting('force')} and their encoding, such as {setting('encoding', 'cp1250')}."
        )
    return 0


def _toml(value: Any) -> str:
    return str(tomlkit.item(value).as_string())


def _line(key: str, value: Any, comment: str = "", active: bool = True) -> str:
    line = f"{'' if active else '# '}{key} = {_toml(value)}"
    return f"{line:<36} # {comment}" if comment else line


def _or(names: list[str]) -> str:
    return f"; or {', '.join(map(_toml, names[:5]))}" if names else ""


def _is_percent(proposal: "Proposal") -> bool:
    return proposal.low >= 0 and 1 < proposal.high <= 100 and bool(re.search(r"(?i)%|pct|percent|prob", proposal.score))


def _data_table(proposal: "Proposal", settings: Settings, target: Path) -> list[str]:
    data, (positive, negative, *rest) = settings.data, proposal.labels
    source = data.source
    if isinstance(source, Path):
        folder = target.absolute().parent
        is_near = not source.is_absolute() or source.is_relative_to(folder)
        source = Path(os.path.relpath(source, folder) if is_near else source).as_posix()
    lines = ["[data]", _line("source", source, "a path is relative to this file")]
    lines += [_line(name, getattr(data, name)) for name in _READING if getattr(data, name)]
    lines.append(_line("score", proposal.score, f"runs from {proposal.low:g} to {proposal.high:g}"))
    if proposal.other_scores:
        lines.append(_line("score", [proposal.score, *proposal.other_scores[:4]], "to compare models", active=False))
    if proposal.low >= 0 and 1 < proposal.high <= 100:
        lines.append(_line("percent", True, "if the scores are percentages", active=_is_percent(proposal)))
    if proposal.is_reversed:
        lines.append(
            _line("lower_is_positive", True, f"{_toml(positive)} has the lower scores here: is that meant?", False)
        )
    lines.append(_line("truth", proposal.truth, f"what really happened{_or(proposal.other_truths)}"))
    lines.append(_line("positive", positive, "the outcome that the scores predict"))
    lines.append(
        _line("negative", negative, f"rows with {', '.join(map(_toml, rest))} are left out" if rest else "", bool(rest))
    )
    if proposal.dates:
        lines.append(_line("date", proposal.dates[0], f"for the trend by month{_or(proposal.dates[1:])}"))
        lines.append(_line("outcome_days", 90, "if an outcome takes so many days to be final", active=False))
    for name, formats in proposal.unclear_dates.items():
        lines.append(_line("date", name, "the order of day and month is unclear: choose a format too", active=False))
        lines += [_line("date_format", each, active=False) for each in formats]
    if proposal.segments:
        lines.append(_line("by", proposal.segments[:2], f"segments{_or(proposal.segments[2:])}"))
    return lines


def _decision_table(proposal: "Proposal") -> list[str]:
    if (proposal.low >= 0 and proposal.high <= 1) or _is_percent(proposal):
        threshold = _line("threshold", 0.5, "the one in use today, if there is one", active=False)
    else:
        threshold = _line("threshold", proposal.median, "CHANGE THIS to the one in use today: it is only the median")
    lines = [
        "[decision]",
        threshold,
        "# With what each outcome is worth, the review prices the model and finds the best threshold.",
    ]
    lines.append("# value = { tp = 45, fp = -30 }")
    lines += [f"# value = {{ tp = {_toml(f'0.1*{name}')}, fp = -30 }}" for name in proposal.amounts[:1]]
    return [*lines, _line("currency", "$", "or any other symbol or code", active=False)]
