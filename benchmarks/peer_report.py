"""One peer's report of a CSV file, as HTML: `peer_report.py skore|evidently SOURCE OUTPUT`. It runs in .venv-peers."""

import io
import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd


def skore_page(rows):
    """Its table of metrics, with its ROC, precision-recall and confusion matrix charts."""
    from sklearn.base import BaseEstimator, ClassifierMixin
    from skore import EstimatorReport

    class Scored(ClassifierMixin, BaseEstimator):
        """skore reviews estimators, so this one hands back the scores."""

        def fit(self, X, truth):
            self.classes_ = np.array([0, 1])
            return self

        def predict_proba(self, X):
            return np.column_stack([1 - X["p"], X["p"]])

        def predict(self, X):
            return (X["p"].to_numpy() >= 0.5).astype(int)

    metrics = EstimatorReport(Scored().fit(None, None), X_test=rows[["p"]], y_test=rows["y"], pos_label=1).metrics
    page = io.StringIO(metrics.summarize().frame().to_frame().to_html())
    page.seek(0, io.SEEK_END)
    for display in (metrics.roc(), metrics.precision_recall(), metrics.confusion_matrix()):
        display.plot().savefig(page, format="svg")
    return page.getvalue()


def evidently_page(rows):
    from evidently import BinaryClassification, DataDefinition, Dataset, Report
    from evidently.presets import ClassificationPreset

    definition = DataDefinition(classification=[BinaryClassification(target="y", prediction_probas="p")])
    return Report([ClassificationPreset()]).run(Dataset.from_pandas(rows, definition)).get_html_str(as_iframe=False)


if __name__ == "__main__":
    os.environ |= {"DO_NOT_TRACK": "1", "EVIDENTLY_DISABLE_TELEMETRY": "1", "MPLBACKEND": "agg"}
    peer, source, output = sys.argv[1:]
    Path(output).write_text({"skore": skore_page, "evidently": evidently_page}[peer](pd.read_csv(source)))
