"""evreport history"""

import argparse
from collections.abc import Iterator
from pathlib import Path

from evreport.delivery.archive import Archive, Revision
from evreport.delivery.ledger import Ledger, Message
from evreport.delivery.mail_queue import rebuild_ledger
from evreport.settings import load_settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="a review.toml")
    parser.add_argument("--rebuild-ledger", action="store_true", help="replace a damaged ledger; nothing is sent")


def run(arguments: argparse.Namespace) -> int:
    settings = load_settings(arguments.file)
    archive = Archive(arguments.file, settings)
    if arguments.rebuild_ledger:
        print(
            f"Started a new ledger. Archived reviews taken as delivered: {rebuild_ledger(settings, archive)}. "
            "If one never arrived, send it with `evreport run FILE --period PERIOD --resend`."
        )
        return 0
    with archive.explained(), archive.open_ledger(create=False) as ledger:
        lines = list(_lines(archive.revisions(), ledger))
    print(f"Archive: {archive.root}", "\n".join(lines) or "No review has been made yet.", sep="\n\n")
    return 0


def _lines(revisions: list[Revision], ledger: Ledger) -> Iterator[str]:
    failures, archived = ledger.failures(), {(each.period.label, each.number): each for each in revisions}
    # A failure counts as revision 0, since it came before any review of its period.
    entries: dict[tuple[str, int], list[Message]] = {key: [] for key in archived}
    for message in ledger.messages():
        told = [(label, 0) for label, (_, notice) in failures.items() if notice == message.id]
        for key in [(message.period, message.revision)] if message.revision else told:
            entries.setdefault(key, []).append(message)
    for (label, number), messages in sorted(entries.items()):
        if not number:
            yield f"{label}  NO REVIEW  {failures[label][0]}"
        elif revision := archived.get((label, number)):
            facts, auc = revision.manifest, revision.manifest["figures"]["auc"]["value"]
            figures = f"{facts['rows']:,} rows, AUC {'undefined' if auc is None else f'{auc:.3f}'}"
            yield f"{label}  revision {number}  {facts['verdict'].upper():<5}  {figures}, made {facts['created'][:10]}"
        else:
            yield f"{label}  revision {number}  no longer in the archive"
        for message in messages:
            yield from _deliveries(message, ledger)


def _deliveries(message: Message, ledger: Ledger) -> Iterator[str]:
    deliveries = ledger.deliveries(message)
    if not deliveries:
        yield "    no delivery on record"
    for each in deliveries:
        notes = [
            "notice" if message.notice else "",
            each.detail.rstrip("."),
            f"{each.attempts} attempts" if each.attempts > 1 else "",
            f"repeated after a cut-off as {message.id}, so it may have arrived twice" if each.repeated else "",
        ]
        recipient = each.recipient.ljust(max(len(other.recipient) for other in deliveries))
        yield f"    {each.state:<9}  {recipient}  {each.updated}  {'; '.join(filter(None, notes))}".rstrip()
