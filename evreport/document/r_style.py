"""The figures of `table.at.threshold`, laid out and named as R prints them."""

import math
import shutil
from collections.abc import Mapping, Sequence

from evreport.document import format as fmt
from evreport.metrics.bins import BinColumns
from evreport.metrics.confusion import Confusion
from evreport.metrics.threshold_table import ThresholdTable

_CARET_LABELS = (
    {
        "accuracy": "Accuracy",
        "accuracy_lower": "95% CI",
        "no_information_rate": "No Information Rate",
        "accuracy_p_value": "P-Value [Acc > NIR]",
    },
    {"kappa": "Kappa"},
    {"mcnemar_p_value": "Mcnemar's Test P-Value"},
    {
        "sensitivity": "Sensitivity",
        "specificity": "Specificity",
        "pos_pred_value": "Pos Pred Value",
        "neg_pred_value": "Neg Pred Value",
        "prevalence": "Prevalence",
        "detection_rate": "Detection Rate",
        "detection_prevalence": "Detection Prevalence",
        "balanced_accuracy": "Balanced Accuracy",
    },
    {"precision": "Precision", "recall": "Recall", "f1": "F1", "mcc": "MCC"},
)
"""In caret's groups and words."""


def _figure(value: float, spec: str = ".15g") -> str:
    return "NA" if math.isnan(value) else "Inf" if math.isinf(value) else format(value, spec)


def threshold_table_text(result: ThresholdTable, width: int | None = None) -> str:
    """Laid out as R prints it."""
    positive, negative, counts = fmt.name(result.positive), fmt.name(result.negative), result.confusion
    cells = [
        ["Predictions", positive, negative],
        [positive, _figure(counts.tp, ".10g"), _figure(counts.fp, ".10g")],
        [negative, _figure(counts.fn, ".10g"), _figure(counts.tn, ".10g")],
    ]
    contingency = [" " * max(len(row[0]) for row in cells) + " Outcomes", *_aligned(list(zip(*cells, strict=True)))]
    summary = [
        f"{fmt.name(result.label, 200)} at threshold {_figure(result.threshold)}",
        _optimum(result),
        f"AUC {_figure(result.auc)}",
    ]
    paragraphs = [contingency, summary, *_caret(result)]
    if result.one_sided:
        side = "every" if counts.flagged else "no"
        advice = "Consider another threshold."
        paragraphs.insert(
            0, [f"WARNING: At the threshold of {_figure(result.threshold)}, {side} case is flagged. {advice}"]
        )
    if any(map(math.isnan, [result.auc, *result.statistics.values()])):
        paragraphs.append([f"NA is undefined: {why_undefined(counts)}."])
    paragraphs += _wrapped(result.bins, width or shutil.get_terminal_size((160, 24)).columns)
    return "\n\n".join("\n".join(lines) for lines in paragraphs)


def why_undefined(counts: Confusion) -> str:
    sums = {
        "there are no positives": counts.positives,
        "there are no negatives": counts.negatives,
        "nothing is flagged": counts.flagged,
        "everything is flagged": counts.passed,
        "there are no errors to test": counts.fp + counts.fn,
    }
    return fmt.listing([reason for reason, total in sums.items() if not total]) or "R gives no figure"


def _optimum(result: ThresholdTable) -> str:
    matrix, (best, *ties) = result.matrix, result.optimal_thresholds.tolist()
    costs = f"At cost of FP {_figure(matrix.tn - matrix.fp, '.10g')} FN {_figure(matrix.tp - matrix.fn, '.10g')}"
    line = f"{costs} optimal threshold would be {'Inf (flag nobody)' if math.isinf(best) else _figure(best)}"
    shown = [_figure(tie) for tie in ties[:3]] + ([f"{len(ties) - 3:,} more"] if len(ties) > 3 else [])
    return f"{line}, tied with {fmt.listing(shown)}" if ties else line


def caret_groups(
    statistics: Mapping[str, float], figure: fmt.Formatter, p_value: fmt.Formatter
) -> list[list[tuple[str, str]]]:
    """Each statistic's label and text."""

    def shown(key: str) -> str:
        if key == "accuracy_lower":
            return f"({figure(statistics[key])}, {figure(statistics['accuracy_upper'])})"
        return (p_value if key.endswith("p_value") else figure)(statistics[key])

    return [[(label, shown(key)) for key, label in group.items()] for group in _CARET_LABELS]


def _caret(result: ThresholdTable) -> list[list[str]]:
    groups = caret_groups(
        result.statistics, lambda x: _figure(x, ".4f"), lambda p: "< 2.2e-16" if p < 2.2e-16 else _figure(p, ".4g")
    )
    groups.append([("'Positive' Class", fmt.name(result.positive))])
    return [[f"{label:>23} : {text}" for label, text in group] for group in groups]


def _aligned(columns: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in columns]
    return [" ".join(map(str.rjust, row, widths)) for row in zip(*columns, strict=True)]


def _wrapped(table: BinColumns, width: int) -> list[list[str]]:
    """Columns that do not fit go below, each block starting with the bins again."""
    labels, *columns = (
        [heading, *(cell if position == 0 else _figure(cell, ".10g" if position < 7 else ".4f") for cell in cells)]
        for position, (heading, cells) in enumerate(table.items())
    )
    blocks = [[labels]]
    for column in columns:
        if len(blocks[-1]) > 1 and sum(max(map(len, each)) + 1 for each in (*blocks[-1], column)) > width:
            blocks.append([labels])
        blocks[-1].append(column)
    return [_aligned(block) for block in blocks]
