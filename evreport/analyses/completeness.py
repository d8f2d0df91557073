"""Whether all the rows arrived, and only once: volume, days, segments and duplicates, against what is usual."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from statistics import median

from evreport.analyses.base import Analysis
from evreport.analyses.checks import Cause, Check, CheckResult
from evreport.data.evidence import Evidence
from evreport.document import format as fmt
from evreport.evaluation.evaluate import Evaluation
from evreport.evaluation.parts import Part
from evreport.metrics.calibration import binomial_p_value
from evreport.periods import Period

_WEEKEND_DAYS = 3
_LEAST_PERIODS, _RECENT_PERIODS = 3, 5
_LEAST_EXPECTED_ROWS = 20
_LEAST_COPIED_ROWS = 100
_REPEATS_AMBER, _REPEATS_RED = 1.25, 1.5
_NEARLY_NONE = 0.1
_CLEARLY = 0.001
_CHECK_THE_FEED = "Check that the source is complete."

DUPLICATES = Check(
    "duplicates",
    Cause.DATA,
    topic="duplicates",
    title="duplicates",
    rule=f"Amber where rows stand {_REPEATS_AMBER} times and the reference’s once; red from {_REPEATS_RED}",
    says="{fault}, which overstates every total",
    remedy="Remove the duplicates. A join on a key that is not unique is the usual cause.",
    explains=("volume",),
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
    remedy=_CHECK_THE_FEED,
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
    remedy=_CHECK_THE_FEED,
    explains=("volume",),
    is_drift=True,
    halts_advice=True,
)
SEGMENT_GONE = Check(
    "segment_gone",
    Cause.DATA,
    topic="volume",
    title="vanished segments",
    rule="Amber where one with {limits.segment_share:.0%} of the reference keeps under a tenth of that share",
    says="{segments} had {share} of the rows in the {reference}, and now {now}",
    remedy=_CHECK_THE_FEED,
    explains=("volume",),
    is_drift=True,
    halts_advice=True,
)
SEGMENT_NEW = Check(
    "segment_new",
    Cause.DATA,
    topic="volume",
    title="new segments",
    rule="Amber where one with {limits.segment_share:.0%} of the rows is not in the reference",
    says="{segments}, with {share} of the rows, had none in the {reference}",
    remedy="Check that the model was built for the new segment.",
)
VOLUME = Check(
    "volume",
    Cause.DATA,
    topic="volume",
    title="number of rows",
    rule="Amber under {limits.volume_low:g} or over {limits.volume_high:g} times the median of the latest periods",
    says="there are {rows} rows, where about {usual} are usual",
    remedy="Check that the source holds every row, and each only once.",
    is_drift=True,
    halts_advice=True,
)


class Completeness(Analysis):
    name = "completeness"
    checks = (DUPLICATES, STOPS_EARLY, MISSING_DAYS, SEGMENT_GONE, SEGMENT_NEW, VOLUME)

    def __init__(self, review: Evaluation, evidence: Evidence) -> None:
        self._days, self._results = evidence.days, dict[Part, list[CheckResult]]()
        earlier = list(review.earlier)
        if review.period or len(review.periods) < 2:
            self._results[review.overall] = list(_against_earlier(review, review.overall, earlier, review.period))
            return
        for part in review.periods:
            is_whole = self._is_whole(review, part)
            results = list(_against_earlier(review, part, earlier, part.value if is_whole else None))
            self._results[part] = results
            # A period that fails stays out of what is usual, so that a lasting fault does not fade.
            failed = {r.check.kind for r in results if r.status == "failed" and (r.p_value or 0) < _CLEARLY}
            earlier.append(
                replace(part, failed_checks=frozenset(failed if is_whole else {VOLUME.kind, MISSING_DAYS.kind}))
            )

    def _is_whole(self, review: Evaluation, part: Part) -> bool:
        """A one-off's rows begin and end where the user chose, so its first and last period may be partial."""
        period, data, slack = (
            Period.parse(part.value, review.settings.every),
            review.settings.data,
            timedelta(_WEEKEND_DAYS),
        )
        # A file that ends within a day may hold a part of it.
        slack = slack if period.every in ("month", "quarter") else -timedelta(1)
        return (data.since or self._days[0] - slack) <= period.start and period.last_day <= (
            data.until or self._days[-1] + slack
        )

    def judge_part(self, review: Evaluation, part: Part) -> list[CheckResult]:
        if part.scope == "overall" and part not in self._results:
            return [check.not_run("there are too few whole periods") for check in (DUPLICATES, MISSING_DAYS, VOLUME)]
        return self._results.get(part, [])

    def judge(self, review: Evaluation) -> Iterator[CheckResult]:
        yield self._stops_early(review)
        yield from _segments(review)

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


def _sound(earlier: Sequence[Part], *checks: Check) -> list[Part]:
    return [part for part in earlier if part.failed_checks.isdisjoint(check.kind for check in checks)]


def _usual_gap(earlier: Sequence[Part]) -> int | None:
    gaps = (part.volume.longest_gap for part in _sound(earlier, MISSING_DAYS, STOPS_EARLY))
    return max((gap.days for gap in gaps if gap), default=None)


def _longest_usual(gap: int) -> float:
    return max(gap + _WEEKEND_DAYS, 1.5 * gap)


def _against_earlier(
    review: Evaluation, part: Part, earlier: Sequence[Part], label: str | None
) -> Iterator[CheckResult]:
    """`label` names the period that the part fills, if it fills one."""
    yield _duplicates(review, part, earlier)
    if label is None:
        yield from (check.not_run("there are no earlier periods", applies=False) for check in (MISSING_DAYS, VOLUME))
        return
    period = Period.parse(label, review.settings.every)
    yield _missing_days(part, earlier, period)
    if period.every == "day":
        earlier = [
            each for each in earlier if Period.parse(each.value, "day").start.weekday() == period.start.weekday()
        ]
    usual = [
        each.volume.rows for each in _sound(earlier, VOLUME, DUPLICATES, MISSING_DAYS, STOPS_EARLY)[-_RECENT_PERIODS:]
    ]
    if len(usual) < _LEAST_PERIODS:
        yield VOLUME.not_run(f"it takes {_LEAST_PERIODS} earlier periods")
        return
    rows, middle, limits = part.volume.rows, median(usual), review.settings.limits
    is_off = not limits.volume_low * middle <= rows <= limits.volume_high * middle
    result = VOLUME.conclude(
        part, "amber" if is_off else "green", rows=fmt.count(rows), usual=fmt.about(middle).split(".")[0]
    )
    # Few rows vary by chance, and the median is worth about two periods' rows.
    yield result.tested(binomial_p_value(rows, rows + 2 * middle, 1 / 3) if is_off else 1, 1 if rows > middle else -1)


def _missing_days(part: Part, earlier: Sequence[Part], period: Period) -> CheckResult:
    gap, usual, days = part.volume.longest_gap, _usual_gap(earlier), (period.last_day - period.start).days + 1
    if gap is None or days == 1:
        return MISSING_DAYS.not_run("a period’s days cannot be told apart", applies=False)
    if usual is None:
        return MISSING_DAYS.not_run("there are no earlier periods")
    expected = median(each.volume.rows for each in earlier) * gap.days / days
    # Easter and Christmas close a bank for up to five days.
    is_unusual = gap.days > max(_longest_usual(usual), 5 * (days > 7)) and expected >= _LEAST_EXPECTED_ROWS
    return MISSING_DAYS.conclude(
        part, "amber" if is_unusual else "green", first=fmt.day(gap.first), last=fmt.day(gap.last)
    )


def _is_copy(part: Part, other: Part) -> bool:
    own, others = (
        (each.rows, each.champion.confusion, round(each.champion.metrics["auc"].value, 12)) for each in (part, other)
    )
    return part.rows >= _LEAST_COPIED_ROWS and own == others


def _duplicates(review: Evaluation, part: Part, earlier: Sequence[Part]) -> CheckResult:
    """Repeats are a fault only where the reference had none. Otherwise they are the data's nature, and allowed for."""
    repeats, sound = part.volume.repeats, _sound(earlier, DUPLICATES)
    if repeats is None:
        return DUPLICATES.not_run(
            "rows that count cases, or that were grouped, do not show their repeats", applies=False
        )
    if len(sound) > 1 and _is_copy(part, sound[-1]) and not any(map(_is_copy, sound[1:], sound)):
        return DUPLICATES.conclude(part, "red", fault=f"the rows are those of {sound[-1].value} under new dates")
    usual = [each.volume.repeats for each in sound if each.volume.repeats]
    usual = usual or list(filter(None, [review.baseline_repeats]))
    if repeats < _REPEATS_AMBER or any(each > 1 for each in usual):
        return DUPLICATES.conclude(part, "green")
    if not usual:
        return DUPLICATES.not_run("rows repeat, and there is no reference to tell whether they should")
    times = f"{repeats:,.1f}".removesuffix(".0")
    where = "earlier periods" if sound else "baseline"
    fault = f"each row stands about {times} times in the data, against once in the {where}"
    return DUPLICATES.conclude(part, "red" if repeats >= _REPEATS_RED else "amber", fault=fault)


def _segments(review: Evaluation) -> Iterator[CheckResult]:
    reference, limits = review.reference, review.settings.limits
    for check in (SEGMENT_GONE, SEGMENT_NEW):
        if reference is None or reference.holds_these_rows or not reference.segments or not review.segments:
            reason = review.why_no_reference if review.segments else "there are no segments"
            yield check.not_run(reason, applies=bool(review.segments and review.period))
    if reference is None or reference.holds_these_rows:
        return
    whole = review.champion.profile
    assert whole
    for column in dict.fromkeys(part.column for part in review.segments):
        before = {
            value: own.scored[0] / reference.overall.scored[0]
            for (name, value), own in reference.segments.items()
            if name == column
        }
        now = {
            p.value: p.champion.profile.scored[0] / whole.scored[0]
            for p in review.segments
            if p.column == column and p.champion.profile
        }
        if not before:
            continue
        least = max(limits.segment_share, _LEAST_EXPECTED_ROWS / whole.effective_total)
        gone = {
            value: share
            for value, share in before.items()
            if share >= least and now.get(value, 0) < _NEARLY_NONE * share
        }
        least = max(
            limits.segment_share, _LEAST_EXPECTED_ROWS / min(reference.overall.effective_total, whole.effective_total)
        )
        new = {value: share for value, share in now.items() if share >= least and value not in before}
        left = sum(now.get(value, 0) for value in gone)
        for check, found in ((SEGMENT_GONE, gone), (SEGMENT_NEW, new)):
            names = f"{fmt.name(column)} {fmt.listing([fmt.name(value) for value in found])}"
            words = {
                "segments": names,
                "share": fmt.percent(sum(found.values()), 0),
                "now": fmt.percent(left) if left else "none",
            }
            result = check.conclude(review.overall, "amber" if found else "green", reference=reference.against, **words)
            yield replace(result, size=sum(found.values()), column=column, values=tuple(found))
