"""[report] and [limits]: how a review looks, and when it raises a finding."""

import re
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from evreport.settings.base import FilePath, Section


class ReportSettings(Section):
    logo: FilePath | None = Field(None, description="PNG, JPEG or SVG image for page one")
    colour: str = Field("#14507a", description="accent colour, as #14507a")
    paper: Literal["A4", "Letter"] = Field("A4", description="paper size of the PDF (default: A4)")
    template: FilePath | None = Field(None, description="Jinja2 template that extends review.html")
    pdfa: bool = Field(False, description="write the PDF as PDF/A-3u, with the JSON attached")
    fail_on: Literal["amber", "red"] | None = Field(None, description="exit with 1 at this verdict or a worse one")

    @field_validator("colour")
    @classmethod
    def _is_hex(cls, colour: str) -> str:
        if not re.fullmatch(r"#([0-9a-fA-F]{3}){1,2}", colour):
            raise ValueError(f"{colour!r} is not a hex colour. Write it like #14507a.")
        return colour

    @field_validator("paper", mode="before")
    @classmethod
    def _any_case(cls, paper: object) -> str:
        return str(paper).capitalize()


class Limits(Section):
    """The defaults are conventions, not results of theory."""

    psi_amber: float = Field(0.10, gt=0, description="PSI of the scores from which a shift is amber")
    psi_red: float = Field(0.25, gt=0, description="and red")
    gini_amber: float = Field(0.95, gt=0, le=1, description="share of the reference's Gini under which it is amber")
    gini_red: float = Field(0.90, gt=0, le=1, description="and red")
    gini_floor: float = Field(0.2, ge=0, lt=1, description="Gini under which a model is amber, whatever the reference")
    leakage_amber: float = Field(
        0.4, gt=0, lt=1, description="share of the reference's ranking errors under which a rise in AUC is amber"
    )
    leakage_red: float = Field(0.2, gt=0, lt=1, description="and red")
    odds_amber: float = Field(1.2, gt=1, description="factor, either way, from which miscalibrated odds are amber")
    odds_red: float = Field(1.5, gt=1, description="and red")
    odds_side: Literal["both", "understate", "overstate"] = Field(
        "both", description="test only whether the scores understate the odds, or only whether they overstate them"
    )
    slope_amber: float = Field(1.5, gt=1, description="factor, either way, from which the calibration slope is amber")
    slope_red: float = Field(2, gt=1, description="and red")
    left_out_amber: float = Field(0.05, gt=0, le=1, description="share of rows left out from which it is amber")
    left_out_red: float = Field(0.20, gt=0, le=1, description="and red")
    silent_share: float = Field(0.25, gt=0, le=1, description="share of a period, at its end, that may have no rows")
    volume_low: float = Field(0.5, ge=0, lt=1, description="share of the usual rows under which a period is amber")
    volume_high: float = Field(1.75, gt=1, description="and the multiple over which it is")
    segment_share: float = Field(0.05, gt=0, le=1, description="share from which a vanished or new segment is amber")
    least_cases: int = Field(20, ge=2, description="with fewer positives or negatives, there is no green")
    significance: float = Field(0.05, gt=0, lt=1, description="chance of any false alarm in a whole review")

    @property
    def changed(self) -> dict[str, Any]:
        """Those that are not the defaults."""
        return self.model_dump(exclude_defaults=True)

    @model_validator(mode="after")
    def _amber_comes_first(self) -> Self:
        for name, worse in (("psi", 1), ("gini", -1), ("leakage", -1), ("odds", 1), ("slope", 1), ("left_out", 1)):
            amber, red = getattr(self, f"{name}_amber"), getattr(self, f"{name}_red")
            if worse * amber > worse * red:
                raise ValueError(f"limits.{name}_red ({red:g}) comes before {name}_amber ({amber:g}). Change one.")
        return self
