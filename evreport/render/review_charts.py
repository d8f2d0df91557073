"""The charts of a review."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from evreport.metrics.estimate import Estimate
from evreport.render import curve_charts
from evreport.render import format as fmt
from evreport.render.chart import Axis, Chart, Series, axis, steps, whiskers
from evreport.render.curve_charts import ModelCurves
from evreport.reviews.result import Part, ReviewResult

MOST_SEGMENTS = 12
MOST_PERIODS = 60


def traced(review: ReviewResult) -> list[ModelCurves]:
    return [
        ModelCurves(
            detail.column.name,
            detail.curves,
            detail.column.threshold,
            detail.today,
            detail.best if review.decision else None,
            detail.column.scale.is_probability,
            review.settings.data.percent,
        )
        for detail in review.details
    ]


def headline_chart(review: ReviewResult) -> Chart:
    """The one on page one and in the mail."""
    champion, counts = traced(review)[0], review.overall.champion.confusion
    if review.decision:
        return curve_charts.value(champion, counts.total, review.settings.decision.currency)
    return curve_charts.gain([champion]) if counts.positives else _scores_by_outcome(review)


def decision_charts(review: ReviewResult) -> list[Chart]:
    champion, currency = traced(review)[0], review.settings.decision.currency
    charts = [curve_charts.cost(champion, currency) if review.decision else curve_charts.rates(champion)]
    if (curve := review.decision_curve) and review.overall.champion.confusion.positives:
        top = max(curve.net_benefit.max(), curve.flag_everyone.max(), 1e-3)
        y = axis("Net benefit", [-top / 10, top])
        series = [
            Series("Model", curve.threshold, curve.net_benefit),
            Series("Everyone", curve.threshold, curve.flag_everyone, style=1),
            Series("No one", [0, 1], [0, 0], "guide", 2),
            _today_line(review, y),
        ]
        reading = "Catches per case, net of false alarms weighed at the threshold’s odds. The highest line is best."
        charts.append(Chart("Decision curve", reading, axis("Threshold", [0, 1], "%" * champion.as_percent), y, series))
    elif review.decision:
        charts.append(curve_charts.rates(champion))
    return charts


def ranking_charts(review: ReviewResult) -> list[Chart]:
    models, counts = traced(review), review.overall.champion.confusion
    if not (counts.positives and counts.negatives):
        return [_scores_by_outcome(review)]
    curves = (curve_charts.roc, curve_charts.precision_recall, curve_charts.gain, curve_charts.lift)
    return [*(chart(models) for chart in curves), _scores_by_outcome(review)]


def _today_line(review: ReviewResult, y: Axis) -> Series:
    champion = traced(review)[0]
    return Series(champion.today_label, [champion.threshold] * 2, [y.low, y.high], "guide")


def _scores_by_outcome(review: ReviewResult) -> Chart:
    detail = review.details[0]
    edges, y = detail.histogram_edges, axis("Share of cases", [0, *detail.histogram], "%")
    x = curve_charts.score_axis(traced(review)[0], "Score")
    if edges[0] == edges[-1]:
        edges = edges[0] + np.linspace(0.01, -0.01, len(edges)) * (x.high - x.low)
    closed = np.concatenate([edges[:1], edges, edges[-1:]])
    areas = [
        Series(fmt.name(label, 24), *steps(closed, np.pad(shares, 1)), "area", style)
        for style, (label, shares) in enumerate(zip((review.positive, review.negative), detail.histogram, strict=True))
        if shares.any()
    ]
    reading = "The less the outcomes overlap, the better the ranking."
    return Chart("Scores by outcome", reading, x, y, [*areas, _today_line(review, y)])


def reliability_chart(review: ReviewResult) -> Chart:
    assert review.details[0].calibration
    bins = review.details[0].calibration.bins
    predicted = [each.mean_score for each in bins]
    observed, low, high = _columns([each.observed for each in bins])
    span = [0, predicted, high, review.overall.champion.threshold]
    x, y = axis("Mean score", span, "%"), axis("Share that was positive", span, "%")
    series = [
        Series("Perfect", [0, x.high], [0, x.high], "guide", 2),
        _today_line(review, y),
        whiskers(predicted, low, high),
        Series("Observed, with 95% interval", predicted, observed, "dot"),
    ]
    return Chart("Reliability", "Points above the diagonal mean that the scores run too low there.", x, y, series)


def shift_chart(review: ReviewResult) -> Chart:
    assert review.overall.drift
    shift = review.overall.drift.shift
    assert shift
    edges, bins = np.arange(len(shift.now) + 1) + 0.5, range(1, len(shift.now) + 1)
    x = Axis("The reference’s deciles, least likely first", edges[0], edges[-1], [(n, str(n)) for n in bins], False)
    series = [
        Series("Now", *steps(edges, shift.now)),
        Series(review.overall.drift.against.capitalize(), *steps(edges, shift.before), style=1),
    ]
    reading = "Where the lines part, the population has changed."
    return Chart("Spread of scores", reading, x, axis("Share of cases", [0, shift.now, shift.before], "%"), series)


def _columns(estimates: Sequence[Estimate]) -> np.ndarray:
    return np.array([(each.value, each.low, each.high) for each in estimates]).T


class _Measure(NamedTuple):
    """What is charted for each segment and period."""

    title: str
    reading: str
    figure: Callable[[Part], Estimate]
    unit: str = ""
    check: str = ""
    """The kind of finding to mark."""
    ideal: float = math.nan


def _metric(key: str) -> Callable[[Part], Estimate]:
    return lambda part: part.champion.metrics[key]


def _measures(review: ReviewResult) -> Iterator[_Measure]:
    yield _Measure("AUC", "Higher ranks better.", _metric("auc"), check="gini_fall")
    if review.details[0].calibration:
        reading = "Above 1, the scores run too low."
        yield _Measure("Odds ratio", reading, lambda part: part.champion.odds_ratio, check="calibration", ideal=1)
    if review.decision:
        currency = review.settings.decision.currency
        yield _Measure("Value per case", "At today’s threshold.", _metric("expected_value"), currency)
    else:
        yield _Measure("Recall", "Caught at today’s threshold.", _metric("recall"), "%")


def _points(alerts: Sequence[bool], x: np.ndarray, y: np.ndarray) -> list[Series]:
    alert = np.array(alerts)
    return [Series("", x[~alert], y[~alert], "dot"), Series("", x[alert], y[alert], "alert")]


def _span(parts: Sequence[Part], columns: np.ndarray) -> list[np.ndarray]:
    """Every figure, and the intervals of the parts that were judged; a tiny part's would swamp the rest."""
    judged = np.array([part.verdict != "grey" for part in parts])
    return [columns[0], columns[:, judged] if judged.any() else columns]


def segment_charts(review: ReviewResult, segments: Sequence[Part]) -> list[Chart]:
    parts = segments[:MOST_SEGMENTS]
    rows = -np.arange(len(parts), dtype=float)
    names = [
        (row, fmt.name(part.value, 19 if max(part.value, default="") < "\u2e80" else 11))
        for row, part in zip(rows, parts, strict=True)
    ]
    y = Axis("", rows[-1] - 0.6, 0.6, names, grid=False)
    charts = []
    for title, reading, figure, unit, check, mark in _measures(review):
        columns = _columns([figure(part) for part in parts])
        series = [
            Series("", [mark, mark], [y.low, y.high], "guide", 2),
            whiskers(rows, columns[1], columns[2], upright=False),
            *_points([check in part.raised for part in parts], columns[0], rows),
        ]
        x = axis("", [mark, *_span(parts, columns)], unit, ticks=3)
        charts.append(Chart(title, reading, x, y, series, width=226, height=32 + 16 * len(parts)))
    return charts


def trend_charts(review: ReviewResult) -> list[Chart]:
    parts = review.periods[-MOST_PERIODS:]
    prevalence = _Measure("Prevalence", "The share of cases that were positive.", _metric("prevalence"), "%")
    charts = []
    for title, reading, figure, unit, check, mark in [*_measures(review), prevalence]:
        columns = _columns([figure(part) for part in parts])
        y, alerts = axis("", [mark, *_span(parts, columns)], unit, 4), [check in part.raised for part in parts]
        charts.append(trend_chart(title, reading, [part.value for part in parts], columns, alerts, y, mark))
    return charts


def trend_chart(
    title: str,
    reading: str,
    periods: Sequence[str],
    columns: np.ndarray,
    alerts: Sequence[bool],
    y: Axis,
    ideal: float = math.nan,
) -> Chart:
    """`columns` holds the values, then the low and the high ends of their intervals."""
    at, stride = np.arange(len(periods), dtype=float), -(-len(periods) // 4)
    x = Axis("", -0.5, len(periods) - 0.5, [(n, periods[int(n)]) for n in at[::-stride][::-1]], grid=False)
    series = [
        Series("", [x.low, x.high], [ideal, ideal], "guide", 2),
        Series("", at, columns[0], "guide"),
        whiskers(at, columns[1], columns[2]),
        *_points(alerts, at, columns[0]),
    ]
    return Chart(title, reading, x, y, series, height=118)
