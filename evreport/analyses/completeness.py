"""Whether all the rows arrived, and only once: volume, days and duplicates, against what is usual."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import date, timedelta
from statistics import median

from evreport.analyses.base import Analysis
from evreport.analyses.checks import Cause, Check, CheckResult
from evreport.data.evidence import Evidence
from evreport.document import format as fmt
from evreport.evaluation.drift import CLEARLY
from evreport.evaluation.evaluate import Evaluation
from evreport.evaluation.parts import Part
from evreport.metrics.calibration import binomial_p_value
from evreport.metrics.repeats import can_show_repeats
from evreport.metrics.stability import is_near_copy
from evreport.periods import Period

_WEEKEND_DAYS = 3
LEAST_PERIODS, _RECENT_PERIODS = 3, 5
LEAST_EXPECTED_ROWS = 20
_LEAST_COPIED_ROWS = 100
_REPEATS_AMBER, _REPEATS_RED = 1.25, 1.5
_MOST_KEPT, _MOST_IN_A_YEAR = 54, 366
CHECK_THE_FEED = "Check that the source is complete."

DUPLICATES = Check(
    "duplicates",
    Cause.DATA,
    topic="duplicates",
    title="duplicates",
    rule=f"Amber where rows stand {_REPEATS_AMBER} times and the reference’s once; red from {_REPEATS_RED}",
    says="{fault}, which overstates every total",
    remedy="Remove the duplicates. A join on a key that is not unique is the usual cause.",
    explains=("volume", "calibration", "outcome_rate"),
    is_drift=True,
    halts_advice=True,
)
STOPS_EARLY = Check(
    "stops_early",
    Cause.DATA,
    topic="volume",
    title="rows that stop early",
    rule=f"Amber where the last {_WEEKEND_DAYS} days, and {{limits.silent_share:.0%}} of the period, have none",
    says="the rows stop on {last}, {days} days before the period ends, so some may be missing",
    remedy=CHECK_THE_FEED,
    explains=("volume", "missing_days"),
    halts_advice=True,
)
MISSING_DAYS = Check(
    "missing_days",
    Cause.DATA,
    topic="volume",
    title="missing days",
    rule=f"Amber for a gap half as long again as any earlier one, and over {_WEEKEND_DAYS} days longer",
    says="there is no row from {first} to {last}, a gap unlike any in the earlier periods",
    remedy=CHECK_THE_FEED,
    explains=("volume",),
    is_drift=True,
    halts_advice=True,
)
VOLUME = Check(
    "volume",
    Cause.DATA,
    topic="volume",
    title="number of rows",
    rule="Amber under {limits.volume_low:g} or over {limits.volume_high:g} times the median of the latest periods",
    says="there {rows}, where about {usual} are usual",
    remedy="Check that the source holds every row, and each only once.",
    is_drift=True,
    halts_advice=True,
)


class Completeness(Analysis):
    name = "completeness"
    checks = (DUPLICATES, STOPS_EARLY, MISSING_DAYS, VOLUME)

    def __init__(self, review: Evaluation, evidence: Evidence) -> None:
        self._days, self._results = evidence.days, dict[Part, list[CheckResult]]()
        self._shows_copies = bool(evidence.id_columns) or can_show_repeats(evidence.tallies[0])
        earlier = list(review.earlier)
        if review.period or len(review.periods) < 2:
            self._results[review.overall] = list(
                _against_earlier(review, review.overall, earlier, earlier, review.period)
            )
            return
        for position, part in enumerate(review.periods):
            is_whole = is_whole_period(review, part, self._days)
            around = review.periods[max(position - _MOST_IN_A_YEAR, 0) : position + _MOST_IN_A_YEAR]
            results = list(_against_earlier(review, part, earlier, around, part.value if is_whole else None))
            self._results[part] = results
            # A period that fails stays out of what is usual, so that a lasting fault does not fade.
            failed = {r.check.kind for r in results if r.status == "failed" and (r.p_value or 0) < CLEARLY}
            failed = failed if is_whole else {VOLUME.kind, MISSING_DAYS.kind}
            earlier = _telling([*earlier, replace(part, failed_checks=frozenset(failed))])

    def judge_part(self, review: Evaluation, part: Part) -> list[CheckResult]:
        if part.scope == "overall" and part not in self._results:
            return [check.not_run("there are too few whole periods") for check in (DUPLICATES, MISSING_DAYS, VOLUME)]
        return [
            DUPLICATES.not_run("so few distinct scores show copies only with an identifier")
            if each.check is DUPLICATES and each.status == "passed" and not self._shows_copies
            else each
            for each in self._results.get(part, [])
        ]

    def judge(self, review: Evaluation) -> Iterator[CheckResult]:
        yield self._stops_early(review)

    def _stops_early(self, review: Evaluation) -> CheckResult:
        data = review.settings.data
        if not (data.since and data.until and self._days):
            return STOPS_EARLY.not_run("the review has no set period", applies=False)
        days, silent = (data.until - data.since).days + 1, (data.until - self._days[-1]).days
        usual = _usual_gap(review.earlier if review.period else review.periods[:-1])
        is_early = silent > max(_WEEKEND_DAYS, review.settings.limits.silent_share * days, _longest_usual(usual or 0))
        if is_early and usual is None and len(self._days) == 1:
            return STOPS_EARLY.not_run("all the rows have one date, as a snapshot’s do")
        return STOPS_EARLY.conclude(
            review.overall, "amber" if is_early else "green", last=fmt.day(self._days[-1]), days=silent
        )


def is_whole_period(review: Evaluation, part: Part, days: Sequence[date]) -> bool:
    """A one-off's rows begin and end where the user chose, so its first and last period may be partial."""
    period, data = Period.parse(part.value, review.settings.every), review.settings.data
    # A file that ends within a day may hold a part of it.
    slack = timedelta(_WEEKEND_DAYS if period.every in ("month", "quarter") else -1)
    first, last = data.since or days[0] - slack, data.until or days[-1] + slack
    return first <= period.start and period.last_day <= last


def _telling(earlier: list[Part]) -> list[Part]:
    """The latest, and the latest without a fault, so that years of days take no more than linear time."""
    sound = [part for part in earlier if not part.failed_checks]
    kept = {*earlier[-_MOST_KEPT:], *sound[-_MOST_KEPT:]}
    return [part for part in earlier if part in kept]


def _sound(earlier: Sequence[Part], *checks: Check) -> list[Part]:
    return [part for part in earlier if part.failed_checks.isdisjoint(check.kind for check in checks)]


def _usual_gap(earlier: Sequence[Part]) -> int | None:
    gaps = (part.volume.longest_gap for part in _sound(earlier, MISSING_DAYS, STOPS_EARLY))
    return max((gap.days for gap in gaps if gap), default=None)


def _longest_usual(gap: int) -> float:
    return max(gap + _WEEKEND_DAYS, 1.5 * gap)


def _against_earlier(
    review: Evaluation, part: Part, earlier: Sequence[Part], others: Sequence[Part], label: str | None
) -> Iterator[CheckResult]:
    """`label` names the period that the part fills, if it fills one. `others` may show a season."""
    yield _duplicates(review, part, earlier)
    if label is None:
        yield from (check.not_run("there are no earlier periods", applies=False) for check in (MISSING_DAYS, VOLUME))
        return
    period = Period.parse(label, review.settings.every)
    yield _missing_days(part, earlier, others, period)
    if period.every == "day":
        earlier = [
            each for each in earlier if Period.parse(each.value, "day").start.weekday() == period.start.weekday()
        ]
    usual = [
        each.volume.rows for each in _sound(earlier, VOLUME, DUPLICATES, MISSING_DAYS, STOPS_EARLY)[-_RECENT_PERIODS:]
    ]
    if len(usual) < LEAST_PERIODS:
        yield VOLUME.not_run(f"it takes {LEAST_PERIODS} earlier periods")
        return
    rows, middle, limits = part.volume.rows, median(usual), review.settings.limits

    def is_near(other: float) -> bool:
        return limits.volume_low * other <= rows <= limits.volume_high * other

    is_off = not (is_near(middle) or _is_seasonal(period, others, lambda each: is_near(each.volume.rows)))
    words = {
        "rows": f"{'is' if rows == 1 else 'are'} {fmt.plural(rows, 'row')}",
        "usual": fmt.about(middle).split(".")[0],
    }
    result = VOLUME.conclude(part, "amber" if is_off else "green", **words)
    # Few rows vary by chance, and the median is worth about two periods' rows.
    yield result.tested(binomial_p_value(rows, rows + 2 * middle, 1 / 3) if is_off else 1, 1 if rows > middle else -1)


def _is_seasonal(period: Period, others: Sequence[Part], is_alike: Callable[[Part], bool]) -> bool:
    """Whether it is like the period a year away, and unlike half between: a lasting fault is no season."""
    middle = period.start + (period.last_day - period.start) / 2
    for away in (-364, 364):
        label = Period.containing(middle + timedelta(away), period.every).label
        between = [each for each in others if min(label, period.label) < each.value < max(label, period.label)]
        if any(each.value == label and is_alike(each) for each in others):
            return sum(map(is_alike, between)) <= len(between) / 2
    return False


def _missing_days(part: Part, earlier: Sequence[Part], others: Sequence[Part], period: Period) -> CheckResult:
    gap, usual, days = part.volume.longest_gap, _usual_gap(earlier), (period.last_day - period.start).days + 1
    if gap is None or days == 1:
        return MISSING_DAYS.not_run("a period’s days cannot be told apart", applies=False)
    if usual is None:
        return MISSING_DAYS.not_run("there are no earlier periods")
    expected = median(each.volume.rows for each in earlier) * gap.days / days
    # Easter and Christmas close a bank for up to five days.
    is_unusual = gap.days > max(_longest_usual(usual), 5 * (days > 7)) and expected >= LEAST_EXPECTED_ROWS
    is_unusual = is_unusual and not _is_seasonal(
        period, others, lambda each: bool((own := each.volume.longest_gap) and _longest_usual(own.days) >= gap.days)
    )
    return MISSING_DAYS.conclude(
        part, "amber" if is_unusual else "green", first=fmt.day(gap.first), last=fmt.day(gap.last)
    )


def _is_copy(part: Part, other: Part) -> bool:
    own, others = (
        (each.rows, each.champion.confusion, round(each.champion.metrics["auc"].value, 12)) for each in (part, other)
    )
    now, before = part.champion.profile, other.champion.profile
    return (part.rows >= _LEAST_COPIED_ROWS and own == others) or bool(now and before and is_near_copy(now, before))


def _duplicates(review: Evaluation, part: Part, earlier: Sequence[Part]) -> CheckResult:
    """Repeats are a fault only where the reference had none. Otherwise they are the data's nature, and allowed for."""
    repeats, sound = part.volume.repeats, _sound(earlier, DUPLICATES)
    if repeats is None:
        return DUPLICATES.not_run(
            "rows that count cases, or that were grouped, do not show their repeats", applies=False
        )
    # Snapshots of a book that never changes are copies by nature, which a one-off's second period cannot show yet.
    if len(sound) > (not review.period) and _is_copy(part, sound[-1]) and not any(map(_is_copy, sound[1:], sound)):
        claim = f"the rows are those of {sound[-1].value} under new dates, or very nearly"
        return replace(DUPLICATES.conclude(part, "red", fault=""), claim=claim, remedy="Refresh the source.")
    usual = [each.volume.repeats for each in sound if each.volume.repeats]
    usual = usual or list(filter(None, [review.baseline_repeats]))
    if repeats < _REPEATS_AMBER or any(each > 1 for each in usual):
        return DUPLICATES.conclude(part, "green")
    if not usual:
        return DUPLICATES.not_run("rows repeat, and there is no reference to tell whether they should")
    times = f"{repeats:,.1f}".removesuffix(".0")
    where = "earlier periods" if sound else "baseline"
    fault = f"rows are repeated, by a factor of about {times}, as they were not in the {where}"
    return DUPLICATES.conclude(part, "red" if repeats >= _REPEATS_RED else "amber", fault=fault)
