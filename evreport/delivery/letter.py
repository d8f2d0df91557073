"""What a message says, who gets it, and its bytes."""

import html
import re
import secrets
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

from evreport.errors import InputError
from evreport.settings.delivery import Address, EmailSettings, address

_PDF_NOTE = "<!--pdf-->"


@dataclass(frozen=True)
class Letter:
    """A review; or, with only a subject and a text, a notice."""

    subject: str
    text: str
    html: str = ""
    pdf_name: str = ""
    verdict: str | None = None
    chart: bytes = b""
    pdf: bytes = b""
    pdf_location: str = ""
    """Where to find a PDF that is too large to attach."""


def slug(title: str) -> str:
    """ASCII, for the name of a file or a job."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", title.casefold()) if not unicodedata.combining(c))
    return "-".join(re.findall("[a-z0-9]+", plain))[:40].strip("-") or "review"


def new_message_id(email: EmailSettings | None) -> str:
    return f"<{secrets.token_hex(12)}@{email.sender.mailbox.partition('@')[2] if email else 'localhost'}>"


def checked_addresses(written: str | Iterable[str]) -> list[Address]:
    try:
        return [address(each) for each in ([written] if isinstance(written, str) else written)]
    except ValueError as error:
        raise InputError(str(error)) from None


def _audience(email: EmailSettings, verdict: str | None) -> dict[str, tuple[Address, ...]]:
    if verdict is None:
        return {"To": email.owner or (email.sender,), "Cc": (), "Bcc": ()}
    return {"To": email.to, "Cc": email.cc + (email.alert if verdict in ("amber", "red") else ()), "Bcc": email.bcc}


def recipients(email: EmailSettings | None, verdict: str | None) -> list[str]:
    """Of a review with this verdict, or of a notice, which has none. Each is named once."""
    groups = _audience(email, verdict).values() if email else ()
    return list({each.mailbox.lower(): each.mailbox for group in groups for each in group}.values())


def compose(letter: Letter, email: EmailSettings, message_id: str, attach: bool = True) -> bytes:
    """In 7 bits, with CRLF."""
    from email.header import Header
    from email.message import EmailMessage
    from email.policy import SMTP
    from email.utils import formataddr, formatdate

    message = EmailMessage()
    too_large = f"The PDF is too large for the mail server. It is at {letter.pdf_location}"
    note = "The whole review is attached as a PDF." if attach else too_large
    message.set_content(f"{letter.text}\n\n{note}" if letter.html else letter.text, cte="quoted-printable")
    if letter.html:
        chart_id = f"chart.{message_id[1:-1]}"
        page = letter.html.replace('src="cid:chart"', f'src="cid:{chart_id}"').replace(_PDF_NOTE, html.escape(note))
        message.add_alternative(page, "html", cte="quoted-printable")
        _, related = message.iter_parts()
        related.add_related(
            letter.chart, "image", "png", cid=f"<{chart_id}>", disposition="inline", filename="chart.png"
        )
        related.set_param("type", "text/html")
    if letter.pdf and attach:
        message.add_attachment(letter.pdf, "application", "pdf", filename=letter.pdf_name)

    # Names and the subject are set ready encoded: as it folds a header, EmailMessage loses spaces and quotes.
    shown = {"From": (email.sender,), **_audience(email, letter.verdict), "Bcc": (), "Reply-To": email.reply_to}
    for header, group in shown.items():
        if group:
            message.set_raw(header, ",\n ".join(formataddr((each.name, each.mailbox)) for each in group))
    subject = " ".join(letter.subject.split())
    # A reader would decode a title that merely looks encoded.
    charset = "us-ascii" if subject.isascii() and "=?" not in subject else "utf-8"
    message.set_raw("Subject", Header(subject, charset, header_name="Subject").encode())
    message["Date"] = formatdate(localtime=True)
    message["Message-ID"] = message_id
    message["Auto-Submitted"] = "auto-generated"
    return message.as_bytes(policy=SMTP.clone(max_line_length=998, refold_source="none"))
