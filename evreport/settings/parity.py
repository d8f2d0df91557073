"""[parity]: the R script to compare with."""

from pydantic import Field

from evreport.settings.base import FilePath, Section


class ParitySettings(Section):
    script: FilePath | None = Field(None, description="R script to compare with, unmodified")
    r_home: FilePath | None = Field(None, description="the R to use: the folder that `R RHOME` prints")
    r_timeout: float = Field(600, gt=0, description="seconds that R may take for one call (default: 600)")
