"""A scheduled run.

Each step leaves its result on disk before the next begins, and a run starts from what it finds there: periods with no
revision are reviewed, revisions with no message get one, and open messages are sent. So it may be killed anywhere.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from evreport.delivery.archive import Archive, Revision
from evreport.delivery.dispatch import Problem, as_one, log
from evreport.delivery.due import day_of_run, latest_period, next_due, periods_due, waiting_for_outcomes
from evreport.delivery.ledger import Ledger
from evreport.delivery.letter import compose, new_message_id, recipients
from evreport.delivery.mail_queue import MailQueue, mail_facts
from evreport.delivery.period_data import source_stamp, tells_periods_apart
from evreport.errors import InputError, OutsideError
from evreport.files import write_atomically
from evreport.naming import setting
from evreport.periods import Period
from evreport.settings import Settings, load_settings, spelled_as_keys

if TYPE_CHECKING:
    from evreport.api.reports import Review


@dataclass(frozen=True)
class RunResult:
    verdicts: dict[str, str]
    """Of the reviews that this run made, by period."""
    reached_fail_on: bool
    """Whether one of them reached `report.fail_on`."""


def run_review(
    file: str | os.PathLike[str],
    period: str | None = None,
    *,
    dry_run: bool = False,
    resend: bool = False,
    only: str | Iterable[str] = (),
    now: datetime | None = None,
) -> RunResult:
    """Review, archive and mail what is due under a review.toml, as `evreport run` does.

    It does all that it can, and then raises InputError or OutsideError if anything is left undone.
    Progress goes to the logger "evreport.delivery".

    Args:
        file: the settings.
        period: review this one alone, such as "2026-11"; on corrected data, as a new revision.
        dry_run: write the report and the message beside the settings; send and record nothing.
        resend, only: mail an archived review again, to all its recipients or only to these.
        now: stands in for the clock.

    >>> run_review("review.toml", "2026-11").verdicts  # doctest: +SKIP
    {'2026-11': 'green'}
    """
    if only and not resend:
        raise InputError(f"{setting('only')} narrows {setting('resend', True)}. Give both.")
    if dry_run and resend:
        raise InputError(f"{setting('dry_run', True)} sends nothing, and {setting('resend', True)} sends. Give one.")
    settings = load_settings(Path(file))
    if settings.data.source is None:
        raise InputError(f"{file}: data.source is needed. Add it.")
    schedule, archive, now = waiting_for_outcomes(settings), Archive(Path(file), settings), now or datetime.now(UTC)
    settings, latest = settings.model_copy(update={"schedule": schedule}), latest_period(schedule, now)
    named = None if period is None else Period.parse(period, schedule.every)
    if named and named > latest and not dry_run:
        raise InputError(
            f"{named.label} is not due yet: the latest complete period is {latest.label}. "
            f"{setting('dry_run', True)} previews it."
        )
    run = _Run(settings, archive, latest, day_of_run(schedule, now))
    if dry_run:
        with spelled_as_keys(), archive.explained(), archive.open_ledger(create=False) as ledger:
            run.preview(ledger, named)
    else:
        with spelled_as_keys(), archive.locked(), archive.open_ledger() as ledger:
            run.perform(ledger, named, resend, only)
    if run.problems:
        raise as_one(run.problems)
    return RunResult(run.verdicts, run.reached_fail_on)


class _Run:
    def __init__(self, settings: Settings, archive: Archive, latest: Period, today: date) -> None:
        self.settings, self.archive, self.latest, self.today = settings, archive, latest, today
        self._seen: dict[Period, str | None] = {}
        self.problems: list[Problem] = []
        self.verdicts: dict[str, str] = {}
        self.reached_fail_on = False

    def perform(self, ledger: Ledger, named: Period | None, resend: bool, only: str | Iterable[str]) -> None:
        queue = MailQueue(self.settings, self.archive, ledger)
        self.archive.claim(None if named or resend else self._first_day)
        self.archive.sweep()
        if resend:
            queue.queue_again(named, only)
        periods = [] if resend else [named] if named else self._due(queue)
        failed: dict[Period, Problem] = {}
        if not (named or resend):
            self._recheck(queue)
        for period in periods:
            try:
                self._review(period, queue, is_named=bool(named))
            except (InputError, OutsideError) as error:
                failed[period] = error
            except Exception as error:
                # Whatever went wrong, the owner must hear of it, and the other periods must go on.
                log.exception("Reviewing %s failed unexpectedly", period.label)
                failed[period] = OutsideError(f"Unexpected {type(error).__name__}: {error}")
        self.problems += _by_cause(failed)
        self.archive.note_seen({each: self._seen.get(each) or self.archive.last_seen(each) for each in self._recent()})
        try:
            self._index(queue)
        except (InputError, OutsideError) as error:
            self.problems.append(error)
        queue.queue_new()
        queue.queue_notice({period: str(error) for period, error in failed.items()})
        if ledger.messages(only_open=True):
            self.problems += queue.send()
        elif not (periods or self.verdicts):
            upcoming, day = next_due(self.settings.schedule, self._first_day, self.latest)
            log.info("Nothing to do. %s is due on %s", upcoming.label, day)

    @property
    def _first_day(self) -> date:
        return self.archive.first_day or self.latest.start

    def _due(self, queue: MailQueue) -> list[Period]:
        return periods_due(self.settings.schedule, self._first_day, self.latest, queue.last_revisions())

    def _review(self, period: Period, queue: MailQueue, is_named: bool) -> None:
        if period != self.latest and not is_named and not tells_periods_apart(self.settings.data):
            raise InputError(
                "The source has no dates and no {period} in its name, so the rows of a past period cannot be picked "
                f"out. Put them in its place and run with {setting('period', period.label)}, or add to schedule.skip."
            )
        from evreport.delivery.reviewing import review_period, revised

        archived, stamp = self.archive.current(), source_stamp(self.settings, period)
        if period not in archived:
            self._publish(review_period(self.settings, period, archived, self.today), period, queue)
        elif review := revised(self.settings, archived, period, self.today, is_asked_for=True):
            self._publish(review, period, queue)
        else:
            log.info(
                "%s is unchanged since it was archived. %s mails it again", archived[period], setting("resend", True)
            )
        self._seen[period] = stamp

    def _recent(self) -> list[Period]:
        """The periods whose review is young enough to be looked at again."""
        schedule, recent = self.settings.schedule, []
        for period, revision in self.archive.current().items() if tells_periods_apart(self.settings.data) else ():
            with suppress(InputError, OutsideError):
                is_young = schedule.recheck_days and 0 <= (self.today - revision.day).days <= schedule.recheck_days
                recent += [period] if is_young and period.every == schedule.every else []
        return recent

    def _recheck(self, queue: MailQueue) -> None:
        """A source may have been half-written when it was read. One that has lost the period's rows changes nothing."""
        for period in self._recent():
            stamp = None
            try:
                if (stamp := source_stamp(self.settings, period)) and stamp == self.archive.last_seen(period):
                    continue
                from evreport.delivery.reviewing import revised

                review = revised(self.settings, self.archive.current(), period, self.today, is_asked_for=False)
            except InputError as error:
                log.info("%s was not looked at again: %s", period.label, error)
                self._seen[period] = stamp
            except OutsideError as error:
                self.problems.append(OutsideError(f"{period.label} could not be looked at again. {error}"))
            else:
                if review:
                    self._publish(review, period, queue)
                self._seen[period] = stamp

    def _publish(self, review: "Review", period: Period, queue: MailQueue) -> None:
        from evreport.delivery.review_mail import letter_for
        from evreport.delivery.reviewing import files_of, manifest_facts

        revision = Revision(period, queue.last_revisions().get(period, 0) + 1, self.archive.root)
        letter, fail_on = letter_for(review, revision.number), self.settings.report.fail_on
        facts = manifest_facts(review) | mail_facts(letter) | {"day": self.today.isoformat()}
        with self.archive.explained():
            self.archive.publish(revision, files_of(review, letter) | {"chart.png": letter.chart}, facts)
        log.info("Reviewed %s: %s. Archived in %s", revision, review.verdict.upper(), revision.folder)
        self.verdicts[period.label] = review.verdict
        self.reached_fail_on |= bool(fail_on and review.reaches(fail_on))

    def _index(self, queue: MailQueue) -> None:
        """Before the new revisions are entered in the ledger, so that a kill cannot leave the page behind."""
        if queue.unentered() or (self.archive.revisions() and not self.archive.index.exists()):
            from evreport.delivery.index import write_index

            write_index(self.archive, self.settings)

    def preview(self, ledger: Ledger, named: Period | None) -> None:
        from evreport.delivery.review_mail import letter_for
        from evreport.delivery.reviewing import files_of, review_period

        queue, email, file = MailQueue(self.settings, self.archive, ledger), self.settings.email, self.archive.file
        due = [] if named else self._due(queue)
        period = named or (due[-1] if due else self.latest)
        review = review_period(self.settings, period, self.archive.current(), self.today)
        letter, folder = letter_for(review), file.with_name(f"{file.stem}-dry-run") / period.label
        files = files_of(review, letter) | (
            {"message.eml": compose(letter, email, new_message_id(email))} if email else {}
        )
        write_atomically({folder / name: content for name, content in files.items()})
        self.verdicts[period.label] = verdict = review.verdict
        log.info("Dry run of %s: %s. Wrote %s; nothing was sent or recorded", period.label, verdict.upper(), folder)
        log.info("It would go to %s", ", ".join(recipients(email, verdict)) or "no one")
        if not named:
            log.info("Due now: %s", ", ".join(each.label for each in due) or "nothing")


def _by_cause(failed: dict[Period, Problem]) -> list[Problem]:
    periods: dict[tuple[type[Problem], str], list[str]] = {}
    for period, error in failed.items():
        kind = InputError if isinstance(error, InputError) else OutsideError
        periods.setdefault((kind, str(error)), []).append(period.label)
    return [kind(f"No review of {', '.join(labels)}. {cause}") for (kind, cause), labels in periods.items()]
