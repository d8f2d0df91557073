"""Between archive and ledger: which messages a run owes, and to whom."""

from collections.abc import Iterable, Mapping
from typing import Any

from evreport.delivery.archive import Archive, Revision, period_named
from evreport.delivery.dispatch import Dispatch, Problem, log, name_of
from evreport.delivery.ledger import DamagedLedger, Ledger, Message, open_ledger
from evreport.delivery.letter import Letter, checked_addresses, new_message_id, recipients
from evreport.errors import InputError, OutsideError, suggestion
from evreport.files import draft_in
from evreport.naming import setting
from evreport.periods import Period
from evreport.settings import Settings

_MAY_HAVE_ARRIVED = ("sent", "outbox", "cut off")
_STORED = ("subject", "text", "html", "pdf_name")


def mail_facts(letter: Letter) -> dict[str, Any]:
    """For the manifest, so that a message can be sent later without its rows."""
    return {"mail": {key: getattr(letter, key) for key in _STORED}}


class MailQueue:
    def __init__(self, settings: Settings, archive: Archive, ledger: Ledger) -> None:
        self._settings, self._email, self._archive, self._ledger = settings, settings.email, archive, ledger

    def _revision(self, message: Message) -> Revision:
        period = period_named(message.period)
        assert period
        assert message.revision
        return Revision(period, message.revision, self._archive.root)

    def _entered(self) -> set[Revision]:
        return {self._revision(message) for message in self._ledger.messages() if message.revision}

    def unentered(self) -> list[Revision]:
        return sorted(set(self._archive.revisions()) - self._entered())

    def last_revisions(self) -> dict[Period, int]:
        """The ledger remembers those that were cleared out of the archive, so they are not made and sent again."""
        return {each.period: each.number for each in sorted({*self._archive.revisions(), *self._entered()})}

    def _message_for(self, revision: Revision, **more: Any) -> Message:
        return Message(new_message_id(self._email), revision.period.label, revision.number, **more)

    def _recipients(self, revision: Revision) -> list[str]:
        """Those of its verdict, and everyone who got a revision that it replaces."""
        replaced = (
            m
            for m in self._ledger.messages()
            if m.period == revision.period.label and 0 < (m.revision or 0) < revision.number
        )
        told = (
            each.recipient for m in replaced for each in self._ledger.deliveries(m) if each.state in _MAY_HAVE_ARRIVED
        )
        everyone = [*recipients(self._email, revision.manifest["verdict"]), *(told if self._email else ())]
        return list({mailbox.lower(): mailbox for mailbox in everyone}.values())

    def queue_new(self) -> None:
        for revision in self.unentered():
            to = self._recipients(revision)
            self._ledger.add(self._message_for(revision), to)
            if not to:
                log.info("%s has no recipients, so it is only archived", revision)

    def enter_unsent(self) -> int:
        """Enter every revision without sending it. Gives how many."""
        revisions = self.unentered()
        for revision in revisions:
            self._ledger.add(self._message_for(revision), ())
        return len(revisions)

    def queue_again(self, period: Period | None, only: str | Iterable[str]) -> None:
        """With a new Message-ID, since mail programs hide a message whose id they have seen."""
        current = self._archive.current()
        revision = current.get(period) if period else max(current.values(), default=None)
        if revision is None:
            which = f" of {period.label}" if period else ""
            raise InputError(f"No review{which} is archived. Run without {setting('resend', True)}.")
        everyone = self._recipients(revision)
        if not everyone:
            raise InputError(f"{revision} has no recipients. Name them in [email].")
        named = [each.mailbox for each in checked_addresses(only)]
        for mailbox in named:
            if mailbox.lower() not in map(str.lower, everyone):
                hint = suggestion(mailbox, everyone) or " Add it to [email]."
                raise InputError(f"{mailbox} is not a recipient of {revision}.{hint}")
        message, to = self._message_for(revision, audience="named" if named else "all"), named or everyone
        earlier = [each for each in self._ledger.messages(only_open=True) if each.period == message.period]
        self._ledger.add(message, to)
        for each in earlier:
            twice = [one for one in self._ledger.open_recipients(each) if one.lower() in map(str.lower, to)]
            self._ledger.record(each, twice if each.revision else (), "withdrawn", "sent again with --resend")
        log.info("Sending %s again, as archived at %s", revision, revision.manifest["created"])

    def queue_notice(self, failed: Mapping[Period, str]) -> None:
        """One for all the periods that have no review and of which the owner has not heard."""
        told, done = self._ledger.failures(), self.last_revisions()
        causes = {each.label: cause for each, cause in failed.items() if each not in done and each.label not in told}
        if not causes:
            return
        paragraphs = [
            "evreport could not make a review. Nothing has gone to its readers.",
            *(f"{label}: {cause}" for label, cause in causes.items()),
            "Remove the cause and run again, or wait: each scheduled run tries the periods that are due. To do "
            "without a review, list its period in schedule.skip. This notice is sent once.",
            f"Settings: {self._archive.file}\n",
        ]
        message = Message(new_message_id(self._email), next(iter(causes)), notice="\n\n".join(paragraphs))
        self._ledger.add(message, recipients(self._email, None), causes)

    def send(self) -> list[Problem]:
        """Every open message that still holds."""
        problems: list[Problem] = []
        last = {period.label: number for period, number in self.last_revisions().items()}
        unresolved = {notice for label, (_, notice) in self._ledger.failures().items() if label not in last}
        sound = []
        for message in self._ledger.messages(only_open=True):
            if message.revision != last[message.period] if message.revision else message.id not in unresolved:
                self._ledger.record(
                    message, self._ledger.open_recipients(message), "withdrawn", "a newer review exists"
                )
                continue
            try:
                self._letter(message)
                to = self._recipients(self._revision(message)) if message.revision else recipients(self._email, None)
                self._ledger.readdress(message, to)
            except (InputError, OutsideError) as error:
                problems.append(OutsideError(f"Could not send {name_of(message)}. {error}"))
                continue
            if self._ledger.open_recipients(message):
                sound.append(message)
        if self._email:
            problems += Dispatch(self._ledger, self._email, self._letter).send(sound, self._archive.outbox)
        return problems

    def _letter(self, message: Message) -> Letter:
        if message.notice:
            title = self._settings.title or self._archive.file.name
            return Letter(f"NO REVIEW: {title}, {message.period}", message.notice)
        revision, home = self._revision(message), self._settings.schedule.archive_url
        return Letter(
            **{key: revision.manifest["mail"][key] for key in _STORED},
            verdict=revision.manifest["verdict"],
            chart=revision.read("chart.png"),
            pdf=revision.read("review.pdf"),
            pdf_location=f"{home.rstrip('/')}/{revision.relative_path}/review.pdf"
            if home
            else str(revision.folder / "review.pdf"),
        )


def rebuild_ledger(settings: Settings, archive: Archive) -> int:
    """Set a damaged ledger aside, and start one that takes the archived revisions as dealt with. Gives how many."""
    with archive.locked():
        try:
            with archive.open_ledger() as ledger:
                ledger.failures()
                for message in ledger.messages():
                    ledger.deliveries(message)
            raise InputError(f"{archive.ledger} is sound, so it is left as it is.")
        except DamagedLedger:
            pass
        # Built aside and moved in whole: a half-filled ledger would have the rest mailed again.
        draft = draft_in(archive.root)
        with open_ledger(draft) as ledger:
            entered = MailQueue(settings, archive, ledger).enter_unsent()
        for damaged in list(archive.root.glob(f"{archive.ledger.name}*")):
            damaged.rename(damaged.with_name(f"damaged{draft.stem}.{damaged.name}"))
        draft.rename(archive.ledger)
    return entered
