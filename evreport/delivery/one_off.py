"""Mailing a single review, with no archive and no ledger that outlasts the call."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from evreport.delivery.dispatch import Dispatch, as_one, log
from evreport.delivery.ledger import Message, open_ledger
from evreport.delivery.letter import checked_addresses, new_message_id, recipients
from evreport.errors import InputError
from evreport.files import write_atomically
from evreport.settings import load_settings
from evreport.settings.delivery import EmailSettings

if TYPE_CHECKING:
    from evreport.api.reports import Review


def _mail_settings(
    own: EmailSettings | None, to: str | Iterable[str], file: str | os.PathLike[str] | None
) -> EmailSettings:
    """The [email] table of `file`, else `own`. Addresses in `to` replace all its recipients."""
    email, named = load_settings(Path(file)).email if file else own, checked_addresses(to)
    if email is None and (file or not named):
        raise InputError(f"{file or 'This review'} has no [email] table. Add one, or name a .toml file that has one.")
    email = email or EmailSettings.checked({"from": named[0].mailbox, "to": named[0].mailbox})
    return email.model_copy(update={"to": tuple(named), "cc": (), "bcc": (), "alert": ()}) if named else email


def mail_option(own: EmailSettings | None, words: list[str | None]) -> EmailSettings:
    """From each use of --email: bare, with an address, or with a settings file."""
    files = [word for word in words if word and word.lower().endswith(".toml")]
    if len(files) > 1:
        raise InputError(f"--email names both {files[0]} and {files[1]}. Give one settings file.")
    return _mail_settings(
        own, [word for word in words if word is not None and word not in files], next(iter(files), None)
    )


def send_review(
    review: "Review", to: str | Iterable[str] = (), settings: str | os.PathLike[str] | None = None
) -> dict[str, str]:
    """Mail a review as `evreport report --email` does, and give each recipient's state: sent, or outbox.

    Args:
        review: what `ev.review` gave.
        to: addresses that replace the recipients. If anyone does not get the message, OutsideError names them.
        settings: a file whose [email] table to use, in place of the review's own.

    >>> send_review(review, to="risk@example.com", settings="review.toml")  # doctest: +SKIP
    {'risk@example.com': 'sent'}
    """
    return send_once(review, _mail_settings(review.settings.email, to, settings))


def send_once(review: "Review", email: EmailSettings, saved_pdf: Path | None = None) -> dict[str, str]:
    from evreport.delivery.review_mail import letter_for

    message, outbox = Message(new_message_id(email), "the review"), Path("outbox").absolute()
    letter = letter_for(review, pdf=saved_pdf.read_bytes() if saved_pdf else None)
    location = saved_pdf or outbox / f"{Path(letter.pdf_name).stem}-{message.id[1:9]}.pdf"
    letter = replace(letter, pdf_location=str(location.absolute()))
    with open_ledger(None) as ledger:
        ledger.add(message, recipients(email, review.verdict))
        dispatch = Dispatch(ledger, email, lambda _: letter)
        problems = dispatch.send(ledger.messages(only_open=True), outbox)
        deliveries = ledger.deliveries(message)
    if not deliveries:
        log.info("Nothing was mailed: email.alert is for amber and red, and no one else is named")
    if not saved_pdf and dispatch.sent_without_pdf:
        write_atomically({location: letter.pdf})
    if problems:
        raise as_one(problems)
    return {each.recipient: each.state for each in deliveries}
