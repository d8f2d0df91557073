"""Sending what the ledger holds open, and recording each answer."""

import logging
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from evreport.delivery.ledger import Ledger, Message, State
from evreport.delivery.letter import Letter, compose
from evreport.errors import InputError, OutsideError
from evreport.files import write_atomically
from evreport.settings.delivery import EmailSettings

if TYPE_CHECKING:
    from evreport.delivery.smtp import Reply, Server

log = logging.getLogger("evreport.delivery")
Problem = InputError | OutsideError
_WITHOUT_PDF = "without the PDF, which is too large for the server"
_BACK_OFF = 4


def as_one(problems: Sequence[Problem]) -> Problem:
    """An error with a line for each problem, and the highest exit code."""
    kind = InputError if all(isinstance(each, InputError) for each in problems) else OutsideError
    return kind("\n".join(map(str, problems)))


def name_of(message: Message) -> str:
    if message.notice:
        return f"the notice about {message.period}"
    return message.period + (f" (revision {message.revision})" if (message.revision or 1) > 1 else "")


class Dispatch:
    def __init__(self, ledger: Ledger, email: EmailSettings, letter_of: Callable[[Message], Letter]) -> None:
        self._ledger, self._email, self._letter_of = ledger, email, letter_of
        self._too_large: set[Message] = set()
        self._problems: list[Problem] = []
        self.sent_without_pdf = False

    def send(self, messages: Sequence[Message], outbox: Path) -> list[Problem]:
        """Gives what was refused or is still waiting."""
        if self._email.host:
            self._mail(messages)
        else:
            for message in messages:
                self._file(message, outbox)
        return self._problems

    def _file(self, message: Message, outbox: Path) -> None:
        letter, waiting = self._letter_of(message), self._ledger.open_recipients(message)
        # Named by the message, so a run that repeats it writes the same file.
        path = outbox / f"{Path(letter.pdf_name).stem or 'notice-' + message.period}-{message.id[1:9]}.eml"
        write_atomically({path: compose(letter, self._email, message.id)})
        self._ledger.record(message, waiting, "outbox", path.name)
        log.warning(
            "Did not mail %s, since no email.host is set. The message for %s is in the outbox: %s",
            *(name_of(message), ", ".join(waiting), path),
        )

    def _mail(self, messages: Sequence[Message]) -> None:
        from evreport.delivery.credentials import TemporaryError
        from evreport.delivery.smtp import Server

        server, obstacle = Server(self._email), None
        for attempt in range(self._email.retries + 1):
            if not (waiting := list(filter(self._ledger.open_recipients, messages))):
                break
            if attempt:
                wait = self._email.retry_wait * _BACK_OFF ** (attempt - 1)
                log.info("Trying again in %g s", wait)
                time.sleep(wait)
            obstacle = self._round(server, waiting)
            if obstacle and not isinstance(obstacle, TemporaryError):
                break
        self._report_waiting(messages, InputError if isinstance(obstacle, InputError) else OutsideError)

    def _round(self, server: "Server", messages: Sequence[Message]) -> Problem | None:
        """Gives the obstacle that ended it early: one that every further message would meet too."""
        from evreport.delivery.credentials import TemporaryError

        queue = list(messages)
        while queue:
            message, connected = queue.pop(0), False
            self._ledger.begin_attempt(message)
            try:
                with server.session():
                    connected = True
                    if not self._transact(server, message):
                        queue.insert(0, message)
            except (InputError, OutsideError) as error:
                stops_all = not (connected and isinstance(error, TemporaryError))
                for each in (message, *(queue if stops_all else ())):
                    self._ledger.record(each, self._ledger.open_recipients(each), None, str(error))
                if stops_all:
                    return error
        return None

    def _transact(self, server: "Server", message: Message) -> bool:
        """False where the server turned out not to take the PDF, so the summary should follow alone."""
        letter = self._letter_of(message)
        content = compose(letter, self._email, message.id)
        attached = bool(letter.pdf) and message not in self._too_large and server.fits(content)
        if not attached:
            content = compose(letter, self._email, message.id, attach=False)
        accepted, reply = self._ledger.open_recipients(message), server.begin(content)
        if reply.is_positive:
            accepted = [recipient for recipient in accepted if self._offer(server, message, recipient)]
        if reply.is_positive and accepted:
            self._ledger.record(message, accepted, "cut off", "The server's answer never came.")
            reply = server.hand_over(content)
        if attached and reply.is_too_large:
            self._ledger.record(message, accepted, "waiting", str(reply))
            self._too_large.add(message)
            return False
        if accepted:
            self._settle(message, accepted, reply, _WITHOUT_PDF if letter.pdf and not attached else "")
        return True

    def _offer(self, server: "Server", message: Message, recipient: str) -> bool:
        reply = server.add_recipient(recipient)
        if not reply.is_positive:
            self._settle(message, [recipient], reply)
        return reply.is_positive

    def _settle(self, message: Message, recipients: Sequence[str], reply: "Reply", note: str = "") -> None:
        state: State = "sent" if reply.is_positive else "failed" if reply.is_permanent else "waiting"
        note = f", {note}" if note and state == "sent" else ""
        self.sent_without_pdf |= bool(note)
        self._ledger.record(message, recipients, state, f"{reply}{note}")
        who = ", ".join(recipients)
        if state == "failed":
            self._problems.append(OutsideError(f"{name_of(message)} was refused for good for {who}: {reply}."))
        elif state == "sent":
            repeated = any(each.repeated and each.recipient in recipients for each in self._ledger.deliveries(message))
            again = "; an earlier try was cut off, so it may arrive twice" if repeated else ""
            log.info("Sent %s to %s%s%s", name_of(message), who, note, again)

    def _report_waiting(self, messages: Sequence[Message], kind: type[Problem]) -> None:
        """One problem for each cause."""
        by_cause: dict[str, tuple[dict[str, None], dict[str, None]]] = {}
        for message in messages:
            for delivery in self._ledger.deliveries(message):
                if delivery.is_open:
                    names, people = by_cause.setdefault(delivery.detail.rstrip("."), ({}, {}))
                    names[name_of(message)] = people[delivery.recipient] = None
        for cause, (names, people) in by_cause.items():
            self._problems.append(kind(f"Could not send {', '.join(names)} to {', '.join(people)}. {cause}."))
