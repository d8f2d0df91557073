"""Checks of the rows themselves: what they hold, and what was left out of them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from evreport.analyses.base import Analysis
from evreport.analyses.checks import Cause, Check, CheckResult
from evreport.data.checking.exclusions import MISSING_DATE, MISSING_OUTCOME, MISSING_SCORE, NO_OUTCOME
from evreport.data.evidence import NOT_FINAL, OUTSIDE_PERIOD, Evidence
from evreport.document import format as fmt
from evreport.document.blocks import Fact, Verdict
from evreport.evaluation.evaluate import Evaluation
from evreport.metrics.calibration import binomial_p_value
from evreport.metrics.tally import Tally

_NEARLY_ALL = 0.9

LABELS = Check(
    "labels",
    Cause.DATA,
    topic="",
    title="scores that are labels",
    rule="Amber where every score is 0 or 1",
    says="every score is 0 or 1, so they look like predicted labels, which offer no other threshold",
    remedy="Review the scores behind the labels, if the model gives them.",
    halts_advice=True,
)
STRAY_SCORES = Check(
    "stray_scores",
    Cause.DATA,
    topic="",
    title="scores outside the scale",
    rule=f"Amber where over {_NEARLY_ALL:.0%} of the scores are probabilities, but not all",
    says="the scores are probabilities but for {strays}, so that they run from {low} to {high}, and calibration "
    "could not be checked",
    remedy="Leave a score empty where it is a code for none. If the scores only rank, say so with the setting "
    "ranking_only.",
    halts_advice=True,
)
LEFT_OUT = Check(
    "left_out",
    Cause.DATA,
    topic="rows left out",
    title="rows left out",
    rule="Amber from {amber:.1%} of the rows, of an outcome or of a fifth of the scores; red from {red:.1%}",
    says="{share} of the {which} were left out{beside}, which may bias every figure",
    remedy="Find out why so many rows are incomplete.",
    limits=("left_out_amber", "left_out_red"),
    halts_advice=True,
)
_MAY_BE_LATE = " If the outcomes are merely late, say how long they take with the setting outcome_days."
ONE_SIDED = Check(
    "one_sided",
    Cause.DATA,
    topic="",
    title="outcomes on one side only",
    rule="Amber where only one side of the threshold has outcomes; red where the other side’s are all negative",
    says="{sign}, so it seems that only {known} cases have real outcomes, and what the model {unseen} is unknown",
    remedy="Find out the outcomes of a random sample of the {others} cases. If they cannot be known, say so with the "
    "setting outcomes_known.",
)
_COMMON_BESIDE = "many are just across the threshold"
_FOLLOW_FROM_FALSE_ZEROS = (
    *("outcomes", "outcome_rate", "calibration", "slope", "calibration_bins", "leakage"),
    *("reversed", "no_skill", "gini_floor", "gini_fall", "below_nobody", "below_everyone"),
)


class DataQuality(Analysis):
    name = "data_quality"
    checks = (LABELS, STRAY_SCORES, ONE_SIDED, LEFT_OUT)

    def __init__(self, review: Evaluation, evidence: Evidence) -> None:
        self._lost_by_score = [] if review.one_sided else _lost_by_score(evidence.tallies[0], evidence.unlabelled)
        self._strays = _stray_scores(review, evidence.tallies[0])

    def judge(self, review: Evaluation) -> Iterator[CheckResult]:
        scores = set(review.model_curves[0].curves.threshold[1:].tolist())
        yield LABELS.conclude(review.overall, "amber" if scores <= {0, 1} else "green")
        yield self._strays
        yield _one_sided(review)
        data, lacks_outcomes = review.settings.data, {MISSING_OUTCOME, NO_OUTCOME} & review.row_counts.excluded.keys()
        may_be_late = lacks_outcomes and data.date and data.outcome_days is None
        for result in self._left_out(review):
            yield replace(result, remedy=result.remedy + _MAY_BE_LATE) if may_be_late else result

    def _left_out(self, review: Evaluation) -> Iterator[CheckResult]:
        whole, limits, counts = review.overall, review.settings.limits, review.row_counts
        lost = {reason: each for reason, each in counts.left_out.items() if reason not in (OUTSIDE_PERIOD, *NOT_FINAL)}
        unscored = sum(each.rows for reason, each in lost.items() if reason in (MISSING_DATE, MISSING_SCORE))
        others = float(sum(each.rows for each in lost.values()) - unscored)
        if review.one_sided:
            others -= review.one_sided.blank_share * sum(
                counts.excluded.get(r, 0) for r in (MISSING_OUTCOME, NO_OUTCOME)
            )
        # A score can be missing on any row, but an outcome only on one that has matured.
        share = unscored / (counts.read - counts.excluded.get(OUTSIDE_PERIOD, 0))
        share += (1 - share) * others / (others + whole.rows)
        yield LEFT_OUT.judge(whole, share, limits, share=fmt.percent(share), which="rows", beside="")

        positives = (sum(each.positives for each in lost.values()), counts.positives)
        negatives = (sum(each.negatives for each in lost.values()), whole.rows - counts.positives)
        comparisons = [("positives", positives, negatives), ("negatives", negatives, positives), *self._lost_by_score]
        for which, (gone, kept), (rest_gone, rest_kept) in comparisons:
            if gone and rest_gone + rest_kept:
                own, rest = gone / (gone + kept), rest_gone / (rest_gone + rest_kept)
                # Were rows lost at random, each of those lost would be of this kind as often as any row is.
                p_value = binomial_p_value(
                    gone, gone + rest_gone, (gone + kept) / (gone + kept + rest_gone + rest_kept)
                )
                words = {
                    "share": fmt.percent(own),
                    "which": which,
                    "beside": f", against {fmt.percent(rest)} of the rest",
                }
                result = LEFT_OUT.judge(whole, own if own > 1.5 * rest else 0, limits, **words)
                yield result.tested(min(p_value * len(comparisons), 1))

    def facts(self, review: Evaluation) -> Iterator[Fact]:
        data = review.settings.data
        if review.as_of:
            days = f"; final after {fmt.plural(data.outcome_days, 'day')}" if data.outcome_days else ""
            yield Fact("Outcomes", f"as of {fmt.day(review.as_of)}{days}")
        if review.one_sided and review.one_sided.sign == "declared":
            yield Fact("Known", f"{review.one_sided.reason}, so the figures are of those cases alone")
        if repetition := review.repetition:
            each = f"{repetition.rows_each:,.1f}".removesuffix(".0")
            if repetition.id is None:
                yield Fact(
                    "Repeats", f"a row stands about {each} times in the data; intervals and tests allow for that"
                )
            else:
                guessed = ", which was taken to say who a row is about" if repetition.is_guessed else ""
                yield Fact(
                    "Repeats",
                    f"{each} rows for each {fmt.name(repetition.id)}{guessed}; intervals and tests allow for that",
                )


def _stray_scores(review: Evaluation, tally: Tally) -> CheckResult:
    """One code such as −1 or 999 makes the whole column one that only ranks."""
    given = review.settings.data.scale_of(review.champion.name)
    if review.is_probability or given.ranks_only or given.is_low:
        return STRAY_SCORES.not_run("the scores keep to their scale", applies=False)
    first, last = int(tally.index_above(1.0)), int(tally.index_at(0.0))
    ends = tally.take([first, last])
    inside = float(np.diff(ends.tp + ends.fp)[0])
    low, high = (review.units.threshold(end, 4) for end in (tally.lowest, tally.highest))
    level: Verdict = "amber" if inside > _NEARLY_ALL * tally.total and last - first > 2 else "green"
    strays = review.cases(tally.total - inside, "case")
    return STRAY_SCORES.conclude(review.overall, level, strays=strays, low=low, high=high)


def _one_sided(review: Evaluation) -> CheckResult:
    found = review.one_sided
    if review.settings.data.outcomes_known or not review.has_threshold:
        return ONE_SIDED.not_run("it is set" if review.has_threshold else "no threshold was given", applies=False)
    if found is None:
        return ONE_SIDED.conclude(review.overall, "green")
    others, unseen = ("passed", "misses") if found.known == "flagged" else ("flagged", "flags wrongly")
    counts = review.champion.confusion
    seen = counts.fn if found.known == "flagged" else counts.tp
    contrary = f"the scores expect {review.cases(round(found.expected))}" if found.expected else _COMMON_BESIDE
    sign = {
        "absent": "the scores stop abruptly at the threshold",
        "blank": f"no {others} case has an outcome",
        "zero": f"{'almost ' * bool(seen)}no {others} case is positive, though {contrary}",
    }[found.sign]
    is_zero = found.sign == "zero"
    result = ONE_SIDED.conclude(
        review.overall, "red" if is_zero else "amber", sign=sign, known=found.known, unseen=unseen
    )
    remedy = result.remedy.replace("{others}", others)
    return replace(result, remedy=remedy, halts_advice=is_zero, explains_everywhere=_FOLLOW_FROM_FALSE_ZEROS * is_zero)


def _lost_by_score(
    tally: Tally, unlabelled: Tally | None
) -> list[tuple[str, tuple[float, float], tuple[float, float]]]:
    """For the top and the bottom fifth of the scores: the rows without an outcome and with one, then the rest's."""
    if unlabelled is None or not unlabelled.positives:
        return []
    cuts = np.sort(np.concatenate([each.thresholds[each.quantile_entries(100)[1:]] for each in (tally, unlabelled)]))
    gone = unlabelled.take(unlabelled.index_at(cuts)).tp * unlabelled.rows / unlabelled.total
    evaluated = tally.take(tally.index_at(cuts))
    kept = (evaluated.tp + evaluated.fp) * tally.rows / tally.total
    reached = (gone + kept) / (gone[0] + kept[0])
    high, low = (int(np.abs(reached - share).argmin()) for share in (0.2, 0.8))
    above, below = ([(gone[at], kept[at]), (gone[0] - gone[at], kept[0] - kept[at])] for at in (high, low))
    return [("likeliest cases", above[0], above[1]), ("least likely cases", below[1], below[0])]
