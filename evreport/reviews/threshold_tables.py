"""R's table.at.threshold for each model of a source."""

from evreport.data.evidence import RowCounts
from evreport.data.load import load_evidence, load_rows
from evreport.errors import InputError
from evreport.evaluation.evaluate import matrix_of
from evreport.metrics.threshold_table import ThresholdTable, threshold_table
from evreport.naming import setting
from evreport.settings import Settings


def threshold_tables(settings: Settings, legacy: bool) -> tuple[list[ThresholdTable], RowCounts]:
    if settings.data.outcomes_known in ("flagged", "passed"):
        raise InputError(
            f"R's statistics need outcomes on both sides of the threshold, and {setting('outcomes_known')} says that "
            "one side has none. Make a review, which gives the figures that can be known."
        )
    if legacy:
        from evreport.parity.legacy import legacy_table_for

        rows, evidence = load_rows(settings)
        return [legacy_table_for(settings, rows, evidence)], evidence.row_counts
    evidence, label = load_evidence(settings), settings.title or "Confusion Matrix"
    tables = [
        threshold_table(
            tally,
            column.scale,
            threshold=column.threshold,
            matrix=matrix_of(settings.decision, tally),
            resolution=settings.decision.resolution,
            label=f"{label}: {column.name}" if len(evidence.models) > 1 else label,
            positive=evidence.positive,
            negative=evidence.negative,
        )
        for column, tally in zip(evidence.models, evidence.tallies, strict=True)
    ]
    return tables, evidence.row_counts
