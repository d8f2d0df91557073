"""JSON that any parser accepts: what is undefined or infinite is null."""

import json
import math
from collections.abc import Mapping
from dataclasses import is_dataclass
from datetime import date
from typing import Any

import numpy as np


def plain(data: Any) -> Any:
    """The same data in the types of JSON."""
    if isinstance(data, float):
        return float(data) if math.isfinite(data) else None
    if data is None or isinstance(data, str | int):
        return data
    if isinstance(data, Mapping):
        return {str(key): plain(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [plain(each) for each in data]
    if isinstance(data, np.ndarray | np.generic):
        return plain(data.tolist())
    if is_dataclass(data):
        return plain(vars(data))
    if isinstance(data, date):
        return data.isoformat()
    raise TypeError(f"{type(data).__name__} has no form in JSON")


def json_bytes(data: Any) -> bytes:
    """Of what `plain` gave."""
    return json.dumps(data, ensure_ascii=False, allow_nan=False, indent=1).encode() + b"\n"
