"""The table and the charts that segments and periods share."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from evreport.analyses.calibration.odds import CALIBRATION
from evreport.analyses.ranking import GINI_FALL, REVERSED
from evreport.document import format as fmt
from evreport.document.blocks import Badge, Block, Cell, Stack, Table
from evreport.document.chart import Axis, Chart, Series, axis, whiskers, with_intervals
from evreport.evaluation.evaluate import Evaluation
from evreport.evaluation.parts import Part
from evreport.metrics.catalog import METRIC
from evreport.metrics.estimate import Estimate

MOST_CHARTED_PERIODS = 60


@dataclass(frozen=True)
class Measure:
    """One figure for each segment or period."""

    title: str
    reading: str
    estimates: Sequence[Estimate]
    alerts: Sequence[bool]
    unit: str = ""
    ideal: float = math.nan

    def axis(self, judged: Sequence[bool], ticks: int) -> Axis:
        """Over every figure, and the intervals of the parts that were judged; a tiny part's would swamp the rest."""
        figures = with_intervals(self.estimates)
        return axis("", [self.ideal, figures[0], figures[:, judged] if any(judged) else figures], self.unit, ticks)

    def series(self, along: Sequence[float], span: Axis, upright: bool) -> list[Series]:
        """The ideal, the intervals and the points, at these positions on the axis `span`."""
        (values, low, high), at, alert = with_intervals(self.estimates), np.array(along, float), np.array(self.alerts)
        ideal = Series("", [span.low, span.high], [self.ideal] * 2, "guide", 2)
        points = [Series("", at[~alert], values[~alert], "dot"), Series("", at[alert], values[alert], "alert")]
        return [each if upright else each.turned() for each in (ideal, whiskers(at, low, high), *points)]

    def over_time(self, periods: Sequence[str], judged: Sequence[bool]) -> Chart:
        at, stride = range(len(periods)), -(-len(periods) // 4)
        x = Axis("", -0.5, len(periods) - 0.5, [(n, periods[n]) for n in at[::-stride][::-1]], grid=False)
        line = Series("", at, [each.value for each in self.estimates], "guide")
        return Chart(self.title, self.reading, x, self.axis(judged, 4), [line, *self.series(at, x, True)], height=118)


def of_metric(review: Evaluation, parts: Sequence[Part], key: str, reading: str, kind: str = "") -> Measure:
    """`kind` is that of the findings to mark."""
    unit = review.units.symbol(METRIC[key].style)
    estimates = [part.champion.metrics[key] for part in parts]
    return Measure(METRIC[key].title, reading, estimates, [kind in part.failed_checks for part in parts], unit)


def measures(review: Evaluation, parts: Sequence[Part]) -> Iterator[Measure]:
    yield of_metric(review, parts, "auc", "Higher ranks better.", GINI_FALL.kind)
    if review.is_probability:
        odds, alerts = (
            [part.champion.odds_ratio for part in parts],
            [CALIBRATION.kind in part.failed_checks for part in parts],
        )
        yield Measure("Odds ratio", "Above 1, the scores run too low.", odds, alerts, ideal=1)
    if review.has_values:
        yield of_metric(review, parts, "expected_value", f"At {review.threshold_name}.")
    else:
        yield of_metric(review, parts, "recall", f"Caught at {review.threshold_name}.")


def part_table(review: Evaluation, heading: str, parts: Sequence[Part]) -> Block:
    references = dict.fromkeys(part.drift.against for part in parts if part.drift)
    has_psi = any(part.drift and part.drift.against != "other segments" for part in parts)
    has_unlabelled = not review.settings.data.weight and any(part.rows < 0.95 * part.volume.rows for part in parts)

    def row(part: Part) -> dict[str, Cell]:
        own, drift, has_stake = part.champion.metrics, part.drift, part.failed_checks & {GINI_FALL.kind, REVERSED.kind}
        return {
            heading: fmt.name(part.value, 28),
            "Verdict": Badge(part.verdict),
            "Rows": fmt.count(part.rows),
            "Scored": fmt.count(part.volume.rows) if has_unlabelled else None,
            "Positive": fmt.percent(own["prevalence"].value),
            "AUC": fmt.number(own["auc"].value),
            "Gini, of reference": fmt.percent(drift.gini_ratio if drift else math.nan) if references else None,
            "PSI": fmt.fixed(drift.psi if drift else math.nan, 3) if has_psi else None,
            "Odds ratio": fmt.number(part.champion.odds_ratio.value, 2) if review.is_probability else None,
            "Value per case": review.units.money(own["expected_value"].value) if review.has_values else None,
            "Recall": None if review.has_values else fmt.percent(own["recall"].value),
            "At stake": review.units.about(drift.at_stake)
            if drift and has_stake and not math.isnan(drift.at_stake)
            else None,
        }

    rows = [row(part) for part in parts]
    names = ("median of the other segments" if each == "other segments" else each for each in references)
    notes = {
        f"The reference is the {', else the '.join(names)}.": references,
        "At stake, shown with a finding on ranking, is what these cases would have added at the reference’s recall "
        "and specificity.": any(each["At stake"] for each in rows),
        f"Grey has under {review.settings.limits.least_cases} positives or negatives.": any(
            part.verdict == "grey" for part in parts
        ),
        "A figure past a limit stays green where chance could explain it. A dash means too few cases, or no "
        "reference.": True,
    }
    table = Table(rows, note=" ".join(note for note, applies in notes.items() if applies), words=["Verdict"])
    return Stack([table], "keep" if len(parts) <= 12 else "")
