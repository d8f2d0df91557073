"""Reviews and parity certificates of a file, a frame or a database, and their files."""

import html
import os
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from evreport.analyses.comparison import Comparison, ModelComparison
from evreport.analyses.decision import DecisionAnalysis
from evreport.analyses.decision.policies import Decision
from evreport.analyses.metric_table import shown_metrics
from evreport.analyses.ranking import Ranking
from evreport.api.options import ParityOptions, ReviewOptions
from evreport.api.signature import shows_its_options
from evreport.document import format as fmt
from evreport.errors import InputError
from evreport.files import write_atomically
from evreport.render.pdf import render_pdf
from evreport.render.text import as_text
from evreport.render.workbook import workbook_bytes
from evreport.reviews.build import build_review
from evreport.reviews.contents import review_document
from evreport.reviews.page_one import message, page_one
from evreport.reviews.result import ReviewResult
from evreport.reviews.sheets import review_sheets
from evreport.reviews.stored import StoredReview
from evreport.reviews.storing import stored_review
from evreport.settings import Settings, configured
from evreport.storable import json_bytes

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

    from evreport.parity.certify import Certificate

REVIEW_FORMATS = ("pdf", "html", "json", "xlsx")
CERTIFICATE_FORMATS = ("pdf", "html", "json")


def check_outputs(
    paths: Iterable[str | os.PathLike[str]], formats: tuple[str, ...], settings: Settings
) -> dict[Path, str]:
    """Each path with its format. It can be called before the work, so that a slip in a name costs nothing."""
    data = settings.data
    inputs = [data.source, data.baseline, data.outcomes, settings.report.template]
    outputs = {Path(path).expanduser(): Path(path).suffix[1:].lower() for path in paths}
    for path, ending in outputs.items():
        if ending not in formats:
            endings = ", ".join(f".{each}" for each in formats)
            raise InputError(f"Cannot tell the format of {path}. End its name with one of {endings}.")
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name a file.")
        if path.exists() and any(isinstance(each, Path) and each.exists() and each.samefile(path) for each in inputs):
            raise InputError(f"{path} is one of the inputs, and would be lost. Choose another name.")
    return outputs


class _Saved(ABC):
    """What can be written as a page, a PDF and JSON."""

    settings: Settings
    _formats: tuple[str, ...]

    @abstractmethod
    def to_html(self) -> str: ...

    @abstractmethod
    def to_dict(self) -> dict[str, Any]: ...

    def to_bytes(self, format: str) -> bytes:
        """The file that `save` would write for this ending."""
        look = self.settings.report
        if format not in self._formats:
            raise InputError(f"{format!r} is not a format. Use one of {', '.join(self._formats)}.")
        if format == "html":
            return self.to_html().encode()
        if format == "json":
            return json_bytes(self.to_dict())
        return render_pdf(self.to_html(), look, self.to_bytes("json") if look.pdfa else None)

    def save(self, *paths: str | os.PathLike[str]) -> None:
        """Write each file in the format that its name ends with. If one cannot be made, none is written."""
        outputs = check_outputs(paths, self._formats, self.settings)
        write_atomically({path: self.to_bytes(ending) for path, ending in outputs.items()})

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and the notebook's apart.
        style = "width:100%;height:900px;border:1px solid #e3e7eb"
        return f'<iframe sandbox title="evreport" style="{style}" srcdoc="{html.escape(self.to_html())}"></iframe>'


@dataclass(frozen=True, eq=False, repr=False)
class Review(ReviewResult, _Saved):
    """Its attributes hold every figure; `to_dict()` and `tables()` give them in plain forms."""

    _formats = REVIEW_FORMATS

    @classmethod
    def of(cls, result: ReviewResult) -> "Review":
        return cls(**vars(result))

    @cached_property
    def stored(self) -> StoredReview:
        """The typed model behind the JSON."""
        return stored_review(self)

    @cached_property
    def _page(self) -> str:
        from evreport.render.pages import render_page

        look = self.settings.report
        return render_page(review_document(self), look, look.template, review=self, champion=self.champion)

    def to_html(self) -> str:
        return self._page

    def to_dict(self) -> dict[str, Any]:
        return self.stored.model_dump(mode="json", exclude_unset=True)

    def to_bytes(self, format: str) -> bytes:
        if format == "xlsx":
            return workbook_bytes(review_sheets(self.to_dict(), self.analyses), self.settings.report.colour)
        return super().to_bytes(format)

    @property
    def decision(self) -> Decision | None:
        """What the champion is worth, and which threshold to use. None where no costs or values were given."""
        return self.analysis(DecisionAnalysis).decision

    @property
    def comparisons(self) -> tuple[Comparison, ...]:
        """The champion against each challenger."""
        return self.analysis(ModelComparison).comparisons

    @property
    def messages(self) -> list[str]:
        """The findings in words, worst first."""
        return [message(self, finding) for finding in self.findings]

    def tables(self) -> dict[str, "DataFrame"]:
        """The workbook's sheets: models, comparisons, segments, periods, calibration and the rest."""
        import pandas

        return {name: pandas.DataFrame(rows) for name, rows in review_sheets(self.to_dict(), self.analyses).items()}

    def compare(self) -> "DataFrame":
        """The models side by side. As in the report, differences are a challenger's figure less the champion's."""
        import pandas

        keys = [metric.key for metric in shown_metrics(self) if metric.compares_models]
        columns = {model.name: {key: model.metrics[key].value for key in keys} for model in self.overall.models}
        for curves in self.model_curves if self.decision else ():
            columns[curves.name]["best_value"] = curves.best_value
        for each in self.comparisons:
            gains = {"auc_gain": each.auc_difference} | ({"value_gain": each.value_difference} if self.decision else {})
            for name, lead in gains.items():
                columns[each.models[1]] |= {name: -lead.value, f"{name}_low": -lead.high, f"{name}_high": -lead.low}
            columns[each.models[1]]["delong_p_value"] = each.p_value
        return pandas.DataFrame(columns)

    def plot(self) -> "Figure":
        """Page one's chart and the ranking charts, with the models overlaid."""
        from evreport.render.figure import figure

        value = [self.analysis(DecisionAnalysis).headline_chart] if self.decision else []
        return figure([*value, *self.analysis(Ranking).charts(self)], self.settings.report.colour)

    def __repr__(self) -> str:
        return as_text(fmt.name(self.title, 500), list(page_one(self)))


@shows_its_options
def review(source: Any, **options: Unpack[ReviewOptions]) -> Review:
    """Review the scores in a frame, a file, a database or a review.toml.

    >>> rows = {"p": [0.9, 0.8, 0.4, 0.3], "churned": ["yes", "no", "yes", "no"]}
    >>> review(rows, score="p", truth="churned", value="tp=45,fp=-30").decision.policies["best"].total
    60.0

    Args:
        source: the rows, or a settings file whose keys the other arguments override.
    """
    if isinstance(earlier := options.get("baseline"), Review):
        options["baseline"] = earlier.to_dict()
    with configured(source, options) as settings:
        return Review.of(build_review(settings))


@dataclass(frozen=True, eq=False, repr=False)
class ParityResult(_Saved):
    certificate: "Certificate"
    settings: Settings

    _formats = CERTIFICATE_FORMATS

    @property
    def verdict(self) -> str:
        """identical, explained, different or not run."""
        return self.certificate.verdict

    @property
    def defects(self) -> list[str]:
        """The names of the R script's defects that show on this data."""
        return list(self.certificate.defects)

    def to_html(self) -> str:
        from evreport.parity.certificate_blocks import certificate_document
        from evreport.render.pages import render_page

        return render_page(certificate_document(self.certificate), self.settings.report)

    def to_dict(self) -> dict[str, Any]:
        return self.certificate.stored()

    def __repr__(self) -> str:
        from evreport.parity.certificate_blocks import certificate_blocks

        return as_text("", list(certificate_blocks(self.certificate)))


def certify_settings(settings: Settings) -> ParityResult:
    from evreport.parity.certify import certify

    return ParityResult(certify(settings), settings)


@shows_its_options
def check_parity(source: Any = None, **options: Unpack[ParityOptions]) -> ParityResult:
    """Run an R script on the source, and compare every figure that it gives with evreport's.

    >>> check_parity("scores.csv", score="p", truth="y", script="legacy.R").save("parity.pdf")  # doctest: +SKIP

    Args:
        source: the rows, or a settings file. Without one, the script is tried on a battery of hard inputs.
    """
    with configured(source, options) as settings:
        return certify_settings(settings)
