"""What `evreport doctor review.toml` checks. Nothing is sent or recorded."""

import tempfile
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from evreport.delivery.archive import Archive
from evreport.delivery.due import latest_period, waiting_for_outcomes
from evreport.delivery.period_data import settings_of
from evreport.errors import InputError, OutsideError
from evreport.settings import Settings, load_settings, spelled_as_keys


def diagnose_review(file: Path) -> Iterator[tuple[str, bool, str]]:
    """Each check's name, whether it passed, and its detail or remedy."""
    settings = load_settings(file)
    yield "settings", True, str(file)
    for name, check in (("source", _source), ("archive", _archive), ("mail", _mail)):
        try:
            yield name, True, check(file, settings)
        except (InputError, OutsideError) as error:
            yield name, False, str(error)


def _source(file: Path, settings: Settings) -> str:
    from evreport.data.load import check_source

    period = latest_period(waiting_for_outcomes(settings), datetime.now(UTC))
    with spelled_as_keys():
        return f"{check_source(settings_of(settings, period))} opens, and has the columns"


def _archive(file: Path, settings: Settings) -> str:
    archive = Archive(file, settings)
    with archive.explained():
        nearest = next(folder for folder in (archive.root, *archive.root.parents) if folder.exists())
        with tempfile.TemporaryFile(dir=nearest, buffering=0) as probe:
            probe.write(b"\n")
        with archive.open_ledger(create=False) as ledger:
            waiting = len(ledger.messages(only_open=True))
        if not (current := archive.current()):
            return f"{archive.root} can be written, and holds no review yet"
        for revision in archive.revisions():
            for name in revision.manifest["sha256"]:
                revision.read(name)
    return f"{archive.root} is intact up to {max(current.values())}; messages waiting: {waiting}"


def _mail(file: Path, settings: Settings) -> str:
    from evreport.delivery.smtp import Server

    email = settings.email
    if email is None:
        return "there is no [email] table, so reviews are only archived"
    if email.host is None:
        return "no email.host is set, so messages go to the outbox folder"
    server = Server(email)
    with server.session():
        login = f"accepts the login of {email.login}" if email.login else "answers; no login is set"
    return f"{server.name} ({'unencrypted' if email.encryption == 'none' else email.encryption.upper()}) {login}"
