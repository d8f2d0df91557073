"""Python values to and from the triples that cross to R: type, data and attributes."""

import datetime
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Value = tuple[str, Any, dict[str, Any]]

NA_REAL: float = np.uint64(0x7FF80000000007A2).view(np.float64).item()
"""R's NA among doubles: a NaN that carries the number 1954."""
_NA_INTEGER = -(2**31)


def is_na(doubles: Any) -> NDArray[np.bool_]:
    """Which doubles are R's NA, and not merely NaN."""
    values = np.asarray(doubles, np.float64)
    return np.asarray(np.isnan(values) & (values.view(np.uint64) & 0xFFFFFFFF == 1954))


def to_r(value: Any) -> Value:
    import pandas as pd

    if value is None:
        return "NULL", b"", {}
    if isinstance(value, pd.DataFrame):
        # R's short form for rows that are merely numbered.
        rows = _names(value.index) or {"names": to_r([None, -len(value)] if len(value) else np.empty(0, int))}
        columns = [_column(column) for _, column in value.items()]
        return "list", columns, {"names": _text(value), "row.names": rows["names"], "class": to_r("data.frame")}
    if isinstance(value, Mapping):
        return "list", [to_r(each) for each in value.values()], {"names": _text(value)}
    if isinstance(value, pd.Series):
        kind, data, attributes = _column(value)
        return kind, data, attributes | _names(value.index)
    if isinstance(value, pd.Index | pd.api.extensions.ExtensionArray):
        return _column(pd.Series(value))
    if isinstance(value, list | tuple | range):
        return _items(list(value))
    if pd.api.types.is_scalar(value):
        return _items([value])
    if hasattr(value, "__array__"):
        array = np.asanyarray(value)
        kind, data, attributes = _vector(array.ravel("F"))
        return kind, data, attributes | ({"dim": to_r(array.shape)} if array.ndim > 1 else {})
    raise TypeError(f"A {type(value).__name__} has no counterpart in R. Pass numbers, text, lists, dicts or frames.")


def _text(items: Any) -> Value:
    return "character", [str(each) for each in items], {}


def _names(index: Any) -> dict[str, Value]:
    return {"names": _text(index)} if len(index) and index.inferred_type == "string" else {}


def _items(items: list[Any]) -> Value:
    """Scalars of one kind make a vector, with None for NA. Anything else makes a list."""
    import pandas as pd

    missing = np.array([each is None or each is pd.NA or each is pd.NaT for each in items], bool)
    present = [each for each, absent in zip(items, missing, strict=True) if not absent]
    kind = pd.api.types.infer_dtype(present, skipna=False)
    if kind == "string":
        return "character", [None if absent else str(each) for each, absent in zip(items, missing, strict=True)], {}
    if kind in ("datetime", "datetime64") and not isinstance(present[0], np.datetime64):
        return _column(pd.Series(items))
    stored = {"boolean": bool, "empty": bool, "integer": np.int64, "date": "M8[D]", "datetime64": None}
    stored |= dict.fromkeys(["floating", "mixed-integer-float", "integer-na"], np.float64)
    if kind in stored and items:
        values = np.array(present, stored[kind])  # type: ignore[call-overload]
        vector = np.ma.masked_array(np.zeros(len(items), values.dtype), missing)
        vector.data[~missing] = values
        return _vector(vector)
    if len(items) == 1 and pd.api.types.is_scalar(items[0]):
        raise TypeError(f"{items[0]!r} has no counterpart in R. Pass it as a number, a date or text.")
    return "list", [to_r(each) for each in items], {}


def _column(column: Any) -> Value:
    import pandas as pd

    if isinstance(column.dtype, pd.CategoricalDtype):
        codes = column.cat.codes.to_numpy(np.int64)
        kind, data, _ = _vector(np.ma.masked_array(codes + 1, codes < 0))
        classes = ["ordered", "factor"] if column.cat.ordered else ["factor"]
        return kind, data, {"levels": _text(column.cat.categories), "class": to_r(classes)}
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        kind, data, attributes = _vector(column.dt.tz_convert(None).to_numpy())
        # R would read a fixed offset, such as UTC+02:00, with the opposite sign.
        return kind, data, attributes | {"tzone": to_r(getattr(column.dt.tz, "key", "UTC"))}
    if isinstance(column.dtype, np.dtype) and column.dtype != object:
        return _vector(column.to_numpy())
    if column.dtype.kind in "biuf":
        return _vector(np.ma.masked_array(column.to_numpy(column.dtype.numpy_dtype, na_value=0), column.isna()))
    return _items(column.astype(object).where(column.notna(), None).tolist())


def _vector(array: NDArray[Any]) -> Value:
    data, missing = np.ma.getdata(array), np.ma.getmask(array)
    if data.dtype.kind in "OUT":
        return _items(array.tolist())
    if data.dtype.kind == "M":
        is_date = np.datetime_data(data.dtype)[0] == "D"
        elapsed = (data - np.datetime64(0, "D")) / np.timedelta64(1, "D" if is_date else "s")
        attributes = (
            {"class": to_r("Date")} if is_date else {"class": to_r(["POSIXct", "POSIXt"]), "tzone": to_r("UTC")}
        )
        return "double", _filled(elapsed, missing | np.isnat(data), np.float64, NA_REAL), attributes
    if data.dtype.kind in "biu":
        present = np.ma.compressed(array)
        largest = max(-int(present.min(initial=0)), int(present.max(initial=0)))
        if largest < 2**31:
            return "logical" if data.dtype == bool else "integer", _filled(data, missing, np.int32, _NA_INTEGER), {}
        if largest > 2**53:
            raise ValueError(f"R cannot hold a whole number as large as {largest} exactly. Pass it as text.")
    elif data.dtype.kind != "f":
        raise TypeError(f"An array of {data.dtype} has no counterpart in R. Pass numbers, dates or text.")
    return "double", _filled(data, missing, np.float64, NA_REAL), {}


def _filled(data: NDArray[Any], missing: Any, stored: type, na: float) -> bytes:
    values: NDArray[Any] = data.astype(stored)
    values[missing] = na
    return values.tobytes()


def from_r(value: Value) -> Any:
    """A plain vector of one element becomes a scalar."""
    import pandas as pd

    kind, data, attributes = value
    if kind == "NULL":
        return None
    about = _About.of(attributes)
    if "data.frame" in about.classes:
        columns = {position: _nullable(_elements(each, _About.of(each[2]))) for position, each in enumerate(data)}
        return pd.DataFrame(columns, index=about.row_names).set_axis(about.names or [], axis=1)
    if kind == "list":
        items = [from_r(each) for each in data]
        if about.names is None:
            return items
        pairs = list(zip(about.names, items, strict=True))
        return dict(pairs) if len(dict(pairs)) == len(pairs) else pairs
    vector = _elements(value, about)
    labels = [_strings(each) for each in attributes["dimnames"][1]] if "dimnames" in attributes else []
    if about.shape and len(about.shape) > 1:
        array = np.reshape(vector, about.shape, order="F")
        if len(labels) != 2:
            return array
        columns = {position: _nullable(column) for position, column in enumerate(array.T)}
        return pd.DataFrame(columns, index=labels[0]).set_axis(labels[1] or range(len(columns)), axis=1)
    if names := labels[0] if labels else about.names:
        return pd.Series(_nullable(vector), names)
    if len(vector) != 1 or "factor" in about.classes:
        return vector
    only = vector.tolist()[0]
    return pd.NA if only is None else only


class _About(NamedTuple):
    """The attributes that give a vector its meaning."""

    classes: list[str]
    names: list[str] | None
    row_names: list[str] | None
    shape: list[int] | None
    levels: list[str] | None
    zone: str

    @classmethod
    def of(cls, attributes: dict[str, Value]) -> "_About":
        text = {name: _strings(each) for name, each in attributes.items()}
        shape = np.frombuffer(attributes["dim"][1], np.int32).tolist() if "dim" in attributes else None
        zone = (text.get("tzone") or [""])[0] or "UTC"
        return cls(text.get("class") or [], text.get("names"), text.get("row.names"), shape, text.get("levels"), zone)


def _strings(value: Value) -> list[str] | None:
    return value[1] if value[0] == "character" else None


def _elements(value: Value, about: _About) -> Any:
    import pandas as pd

    kind, data, _ = value
    if kind in ("character", "list"):
        return np.fromiter(data if kind == "character" else map(from_r, data), object, len(data))
    vector = np.frombuffer(data, np.float64 if kind == "double" else np.int32)
    missing = np.isnan(vector) if kind == "double" else vector == _NA_INTEGER
    if "factor" in about.classes:
        codes = np.where(missing, -1, vector.astype(np.int64) - 1)
        return pd.Categorical.from_codes(codes, pd.Index(about.levels or []), ordered="ordered" in about.classes)
    if "Date" in about.classes:
        return np.floor(np.where(missing, np.nan, vector)).astype("M8[D]")
    if "POSIXct" in about.classes:
        microseconds = np.round(np.where(missing, np.nan, vector) * 1e6).astype("M8[us]")
        return pd.DatetimeIndex(microseconds, tz=datetime.UTC).tz_convert(about.zone).array
    if kind == "double":
        return vector.copy()
    whole = vector.astype(bool if kind == "logical" else np.int64)
    return np.ma.masked_array(whole, missing) if missing.any() else whole


def _nullable(vector: Any) -> Any:
    """pandas would turn a masked array into floats, and a Date into a time."""
    import pandas as pd

    if isinstance(vector, np.ma.MaskedArray):
        masked = pd.arrays.BooleanArray if vector.dtype == bool else pd.arrays.IntegerArray
        return masked(vector.data, np.ma.getmaskarray(vector))
    return vector.astype(object) if vector.dtype == np.dtype("M8[D]") else vector
