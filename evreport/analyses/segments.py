"""The champion in each segment, worst first."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from evreport.analyses.base import Analysis
from evreport.analyses.by_part import measures, part_table
from evreport.document import format as fmt
from evreport.document.blocks import Block, Columns, Heading, Text
from evreport.document.chart import Axis, Chart
from evreport.evaluation.evaluate import Evaluation
from evreport.evaluation.parts import Part

MOST_CHARTED, MOST_LISTED = 12, 20


class Segments(Analysis):
    name = "segments"

    def section(self, review: Evaluation) -> Iterator[Block]:
        for column, of_column in groupby(review.segments, lambda part: part.column):
            parts, intro = (
                list(of_column),
                "Worst first, with 95% intervals; a triangle marks a finding on that figure.",
            )
            if len(parts) > MOST_CHARTED:
                intro += (
                    f" Of {fmt.count(len(parts))} segments, the charts show {MOST_CHARTED} and the table "
                    f"{min(len(parts), MOST_LISTED)}. The JSON and the workbook hold them all."
                )
            yield Heading(f"Segments: {fmt.name(column)}")
            yield Text(intro, "intro")
            yield Columns(list(_charts(review, parts[:MOST_CHARTED])), across=3)
            yield part_table(review, "Segment", parts[:MOST_LISTED])


def _charts(review: Evaluation, parts: Sequence[Part]) -> Iterator[Chart]:
    rows = range(0, -len(parts), -1)
    # Chinese, Japanese and Korean letters are twice as wide.
    names = [fmt.name(part.value, 19 if max(part.value, default="") < "\u2e80" else 11) for part in parts]
    y = Axis("", rows[-1] - 0.6, 0.6, list(zip(rows, names, strict=True)), grid=False)
    for measure in measures(review, parts):
        x, series = measure.axis([part.verdict != "grey" for part in parts], 3), measure.series(rows, y, upright=False)
        yield Chart(measure.title, measure.reading, x, y, series, width=226, height=32 + 16 * len(parts))
