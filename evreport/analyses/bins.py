"""The table by probability."""

import math
from collections.abc import Iterator

from evreport.analyses.base import Analysis
from evreport.data.evidence import Evidence
from evreport.document import format as fmt
from evreport.document.blocks import Block, Heading, Stack, Table, Text
from evreport.evaluation.evaluate import Evaluation
from evreport.metrics.threshold_table import bin_table

MOST_LISTED = 100
_HEADINGS = "Bin Pos. Neg. TP FP TN FN Prec. Recall F1 Acc. FPR TNR NPV RPP Gain"
_NEED_EVERY_OUTCOME = ("TN", "FN", "Recall", "F1.Score", "Accuracy", "FPR", "TNR", "NPV", "RPP", "Cumulative.Gain")
_KEY = (
    "Pos. and Neg. are the examples in the bin; Prec. is precision, Acc. accuracy, FPR and TNR the false positive and "
    "true negative rates, NPV the negative predictive value, RPP the share flagged, and Gain the cumulative gain. "
    "As in R, precision is 1 where nothing is flagged and NPV is 1 where everything is. A dash would divide by 0."
)


def _known(cell: str | float) -> str | float | None:
    return None if isinstance(cell, float) and math.isnan(cell) else cell


class Bins(Analysis):
    name = "table"
    table: list[dict[str, str | int | float | None]]

    def __init__(self, review: Evaluation, evidence: Evidence) -> None:
        columns = bin_table(evidence.tallies[0], review.columns[0].scale, review.settings.decision.resolution)
        for key in _NEED_EVERY_OUTCOME if review.one_sided else ():
            columns[key] = columns[key] * math.nan
        names, *figures = columns.values()
        self._rows = list(zip(names, *(column.tolist() for column in figures), strict=True))
        self.table = [dict(zip(columns, map(_known, row), strict=True)) for row in self._rows]

    def section(self, review: Evaluation) -> Iterator[Block]:
        stride = -(-len(self._rows) // MOST_LISTED)
        intro = "Each row from TP onwards shows what flagging that bin and all above it would give."
        if not review.is_probability:
            intro += (
                " The bins are of equal count. Calibration is left out, because these scores are not probabilities of "
                "the positive outcome."
            )
        if stride > 1:
            intro += (
                f" One in {stride} of the {len(self._rows):,} bins is shown; the JSON and the workbook hold them all."
            )
        cells = (
            [row[0], *map(fmt.count, row[1:7]), *(fmt.fixed(rate, 3) for rate in row[7:])]
            for row in self._rows[::-stride][::-1]
        )
        note = _KEY + (f" Or it is unknown, since {review.one_sided.reason}." if review.one_sided else "")
        table = Table([dict(zip(_HEADINGS.split(), row, strict=True)) for row in cells], note=note, dense=True)
        heading = Heading(f"Performance by {'probability' if review.is_probability else 'score'}")
        yield Stack([heading, Text(intro, "intro"), table], "keep" if len(table.rows) <= 12 else "")
