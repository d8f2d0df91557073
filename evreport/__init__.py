"""Model reviews that a committee can act on."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from evreport.errors import InputError, OutsideError
from evreport.version import VERSION

if TYPE_CHECKING:
    from evreport.api.arrays import (
        ThresholdResult,
        ValueCurve,
        performance_by_probability,
        roc_auc,
        table_at_threshold,
        value_curve,
    )
    from evreport.api.reports import ParityResult, Review, check_parity, review
    from evreport.metrics.confusion import Confusion
    from evreport.metrics.value import CostBenefit, expected_value

__version__ = VERSION
__all__ = [
    "Confusion",
    "CostBenefit",
    "InputError",
    "OutsideError",
    "ParityResult",
    "Review",
    "ThresholdResult",
    "ValueCurve",
    "check_parity",
    "expected_value",
    "performance_by_probability",
    "review",
    "roc_auc",
    "table_at_threshold",
    "value_curve",
]

# Imported on first use, lightest first, so that the command line starts without NumPy.
_HOMES = ("evreport.metrics.value", "evreport.api.arrays", "evreport.api.reports")


def _load(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'evreport' has no attribute {name!r}")
    globals()[name] = next(getattr(home, name) for home in map(import_module, _HOMES) if hasattr(home, name))
    return globals()[name]


def __dir__() -> list[str]:
    return __all__


# Out of a type checker's sight, so that it still reports a misspelt name.
globals()["__getattr__"] = _load
