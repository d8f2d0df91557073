"""Each finding as one plain sentence."""

from collections.abc import Callable

from evreport.render import format as fmt
from evreport.render.sentences.terms import constraints, place
from evreport.reviews.checks import left_out_share
from evreport.reviews.result import RANKING_KINDS, Finding, Part, ReviewResult


def finding(review: ReviewResult, found: Finding) -> str:
    """One plain sentence, with its figure."""
    worst, *others = found.parts
    if worst.scope == "period":
        others.sort(key=lambda part: part.value, reverse=True)
    claim = _CLAIMS[found.kind](review, worst)
    sentence = claim[0].upper() + claim[1:] if worst.scope == "overall" else f"In {place(worst)}, {claim}"
    if others:
        sentence += f" (also in {fmt.listing([fmt.name(part.value) for part in others])})"
    # Segments and periods share their rows, so a second amount would invite counting the same money twice.
    if found is next((each for each in review.findings if _at_stake(each) > 0), None):
        amount = fmt.about(_at_stake(found), review.settings.decision.currency)
        sentence += f", with about {amount} at stake{' in all' if others else ''}"
    return f"{sentence}."


def _at_stake(found: Finding) -> float:
    return sum(part.drift.at_stake for part in found.parts if part.drift and found.kind in RANKING_KINDS)


def _auc(part: Part) -> str:
    return f"AUC {fmt.number(part.champion.metrics['auc'].value, 2)}"


def _gini_fall(review: ReviewResult, part: Part) -> str:
    assert part.drift
    drift, gini = part.drift, part.champion.metrics["gini"].value
    figures = f"Gini {fmt.number(gini, 2)} against {fmt.number(2 * drift.reference_auc - 1, 2)}"
    return f"the model ranks worse than in the {drift.against}: {figures}"


def _outcomes(review: ReviewResult, part: Part) -> str:
    whole = part.champion.as_one_bin
    assert whole
    seen, expected = fmt.count(whole.positives), fmt.about(whole.mean_score * whole.cases)
    return f"{seen} of {fmt.count(whole.cases)} cases were positive, where the scores expect about {expected}"


def _slope(review: ReviewResult, part: Part) -> str:
    slope = part.champion.metrics["calibration_slope"].value
    manner = "extreme" if slope < 1 else "cautious"
    return f"the scores are too {manner} to be read as probabilities: the calibration slope is {fmt.number(slope, 2)}"


def _calibration(review: ReviewResult, part: Part) -> str:
    odds = part.champion.odds_ratio.value
    direction, factor = ("understate", odds) if odds > 1 else ("overstate", 1 / max(odds, 1e-300))
    return f"the scores {direction} the odds of “{fmt.name(review.positive)}” by a factor of {fmt.number(factor, 2)}"


def _shift(review: ReviewResult, part: Part) -> str:
    assert part.drift
    assert part.drift.shift
    return f"the scores have shifted from those of the {part.drift.against}: PSI {fmt.number(part.drift.shift.psi, 2)}"


def _below(policy: str, words: str) -> Callable[[ReviewResult, Part], str]:
    def claim(review: ReviewResult, part: Part) -> str:
        assert review.decision
        shortfall = fmt.about(-review.decision.leads[policy].value, review.settings.decision.currency)
        return f"at today’s threshold the model is worth about {shortfall} less than flagging {words}"

    return claim


def _stops_early(review: ReviewResult, part: Part) -> str:
    last, end = review.last_day, review.settings.data.until
    assert last
    assert end
    return f"the rows stop on {fmt.day(last)}, {(end - last).days} days before the period ends, so some may be missing"


def _parity(review: ReviewResult, part: Part) -> str:
    assert review.certificate
    return f"parity with R is “{review.certificate.verdict}”. {fmt.name(review.certificate.summary, 300).rstrip('.')}"


_CLAIMS: dict[str, Callable[[ReviewResult, Part], str]] = {
    "parity": _parity,
    "reversed": lambda review, part: (
        f"the scores look reversed: {_auc(part)} is worse than guessing, "
        f"so check that they predict “{fmt.name(review.positive)}” and not its opposite"
    ),
    "no_skill": lambda _, part: f"the model cannot be shown to rank better than guessing: {_auc(part)}",
    "labels": lambda *_: "every score is 0 or 1, so they look like predicted labels, which offer no other threshold",
    "left_out": lambda review, _: (
        f"{fmt.percent(left_out_share(review.row_counts))} of the rows were left out, which may bias every figure"
    ),
    "stops_early": _stops_early,
    "below_nobody": _below("nobody", "no one"),
    "below_everyone": _below("everyone", "everyone"),
    "gini_fall": _gini_fall,
    "calibration": _calibration,
    "outcomes": _outcomes,
    "slope": _slope,
    "shift": _shift,
    "constraint": lambda review, _: f"today’s threshold breaks a constraint: {constraints(review)}",
}
