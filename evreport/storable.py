"""Types for results that are stored. JSON is strict, so what is undefined or infinite is null there, and NaN again."""

import math
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import PlainSerializer, PlainValidator
from pydantic_core import to_json


def _written(number: Any) -> Any:
    return (number.item() if isinstance(number, np.generic) else number) if math.isfinite(number) else None


def _read(stored: Any) -> float:
    return stored if isinstance(stored, int) else math.nan if stored is None else float(stored)


Real = Annotated[float, PlainValidator(_read), PlainSerializer(_written)]
"""A number that may be undefined. Whole counts stay whole."""
Reals = Annotated[
    NDArray[np.float64],
    PlainValidator(lambda stored: np.asarray(stored, float)),
    PlainSerializer(lambda numbers: np.where(np.isfinite(numbers), numbers, np.array(None)).tolist()),
]


def json_bytes(data: Any) -> bytes:
    return to_json(data, indent=1, inf_nan_mode="null") + b"\n"
