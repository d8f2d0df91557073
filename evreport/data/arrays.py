"""Lists, arrays and series, checked. Plain numbers are neither copied nor shown to pandas or Arrow."""

from collections.abc import Mapping, Set
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evreport.data.coded import Coded
from evreport.data.labels import Labels
from evreport.data.wording import MISSING, as_text, counted, quoted
from evreport.errors import InputError
from evreport.metrics.tally import Flags, Floats
from evreport.naming import renamed

LARGEST_AMOUNT = 1e60
"""Of a weight or an amount: sums of their products and squares must stay finite."""


@dataclass(frozen=True, eq=False)
class Scored:
    scores: NDArray[Any]
    """Finite float64, or float32 if given so."""
    is_positive: Flags
    weights: Floats | None
    positive: str
    negative: str
    dropped: int
    """Rows with a missing value, or with neither of two named labels."""
    has_text_labels: bool


def check_arrays(
    scores: Any,
    truth: Any,
    *,
    positive: Any = None,
    negative: Any = ...,
    weights: Any = None,
    drop_missing: bool = False,
) -> Scored:
    """A caller that has no argument for the negative label leaves `negative` out, and no message then offers it."""
    given = {"scores": scores, "truth": truth} | ({} if weights is None else {"weights": weights})
    columns = {name: _one_column(name, values) for name, values in given.items()}
    _check_alignment(columns)
    numbers = {name: _numbers(name, values) for name, values in columns.items() if name != "truth"}
    with renamed(positive="pos_label", negative="neg_label"):
        labels = Labels("truth", positive, None if negative is ... else negative, offers_negative=negative is not ...)
    coded = _coded(columns["truth"])
    classes = labels.classify(coded, "position {}".format)
    names = labels.names()

    gaps = {name: _gaps(name, values) for name, values in numbers.items()} | {"truth": classes.missing}
    left_out = classes.other if classes.other.any() else None
    for name, missing in gaps.items():
        if missing is None or not missing.any():
            continue
        if not drop_missing:
            raise InputError(
                f"{name} is missing in {counted(int(missing.sum()), 'row')}, first at position {missing.argmax()}. "
                "Fill them in, or pass drop_missing=True to leave them out."
            )
        left_out = missing if left_out is None else left_out | missing
    if weights is not None:
        numbers["weights"] = _weights(numbers["weights"], left_out)
    kept = slice(None) if left_out is None else ~left_out
    dropped = 0 if left_out is None else int(left_out.sum())
    if dropped == len(classes.positive):
        raise InputError(f"No row is left to evaluate: each of the {dropped:,} lacks a score, an outcome or a weight.")
    is_text = any(isinstance(label, str) for label in coded.values)
    return Scored(numbers["scores"][kept], classes.positive[kept], numbers.get("weights"), *names, dropped, is_text)


def _one_column(name: str, values: Any) -> Any:
    if isinstance(values, str | bytes | Mapping | Set) or not hasattr(values, "__iter__"):
        raise InputError(f"{name} is of type {type(values).__name__}. Pass a list, an array or a series.")
    if not hasattr(values, "__len__"):
        return list(values)
    shape = tuple(getattr(values, "shape", (len(values),)))
    if shape[1:] == (1,):
        return values.iloc[:, 0] if hasattr(values, "iloc") else np.asanyarray(values)[:, 0]
    if len(shape) != 1:
        hint = " From predict_proba, take the positive class's: [:, 1]." if name == "scores" else ""
        raise InputError(f"{name} has shape {shape}. Pass one column.{hint}")
    return values


def _check_alignment(columns: Mapping[str, Any]) -> None:
    if len({len(values) for values in columns.values()}) > 1:
        lengths = ", ".join(f"{name} has {len(values):,}" for name, values in columns.items())
        raise InputError(f"The lengths differ: {lengths}. Pass one value of each for every row.")
    if not len(columns["scores"]):
        raise InputError("scores and truth are empty. Pass at least one row.")
    indexes = [(name, values.index) for name, values in columns.items() if hasattr(values, "iloc")]
    for name, index in indexes[1:]:
        if not index.equals(indexes[0][1]):
            raise InputError(
                f"{indexes[0][0]} and {name} have different indexes, so their rows may not belong together. "
                "Align them, or pass .to_numpy() to pair them by position."
            )


def _as_array(values: Any) -> NDArray[Any]:
    if isinstance(values, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(values), np.array(None), values.data)
    return np.asarray(values)


def _numbers(name: str, values: Any) -> NDArray[Any]:
    """Missing values become NaN."""
    try:
        array = _as_array(values)
        if array.dtype.kind in "cmM" or array.ndim != 1:
            raise TypeError
        return array.astype(np.float32 if array.dtype == np.float32 else np.float64, copy=False)
    except (TypeError, ValueError, OverflowError):
        return np.array([_number(name, row, value) for row, value in enumerate(values)])


def _number(name: str, row: int, value: Any) -> float:
    text = as_text(value)
    try:
        return np.nan if text.lower() in MISSING else float(text)
    except ValueError:
        raise InputError(
            f"{name} holds {quoted(value)} at position {row}, which is not a number. "
            "Pass scores first, then truth, and None for a missing value."
        ) from None


def _gaps(name: str, values: NDArray[Any]) -> Flags | None:
    if np.isfinite(values).all():
        return None
    if (infinite := np.isinf(values)).any():
        row = infinite.argmax()
        raise InputError(f"{name} holds {values[row]} at position {row}. Replace it with a finite number.")
    return np.asarray(np.isnan(values))


def _weights(weights: NDArray[Any], left_out: Flags | None) -> Floats:
    weights = weights.astype(np.float64, copy=False)
    if (wrong := (weights < 0) | (weights > LARGEST_AMOUNT)).any():
        row = wrong.argmax()
        raise InputError(
            f"weights holds {weights[row]:g} at position {row}. Give weights from 0 to {LARGEST_AMOUNT:g}."
        )
    kept = weights if left_out is None else weights[~left_out]
    if len(kept) and not kept.any():
        raise InputError("Every weight is 0, so there is nothing to evaluate. Give some rows a weight.")
    return kept


def _coded(truth: Any) -> Coded:
    if hasattr(truth, "iloc") and not (isinstance(truth.dtype, np.dtype) and truth.dtype.kind in "biuf"):
        codes, values = truth.factorize(use_na_sentinel=False)
        return Coded(codes, values.tolist())
    if hasattr(truth, "to_arrow") and not (truth.dtype.is_numeric() and not truth.null_count()):
        from evreport.data.arrow import to_coded

        return to_coded(truth.rechunk().to_arrow())
    if hasattr(truth, "__array__"):
        array = _as_array(truth)
        if array.dtype.kind in "biufSU" and (coded := _at_most_two(array)):
            return coded
        truth = array.tolist()
    try:
        return Coded.of(truth)
    except TypeError:
        raise InputError("truth holds lists or other containers. Pass one label for every row.") from None


def _at_most_two(array: NDArray[Any]) -> Coded | None:
    """Two comparisons find the usual two labels several times faster than hashing or sorting does."""
    if array.dtype == bool:
        return Coded(array.view(np.uint8), [False, True])
    differs = array != array[0]
    second = array[differs.argmax()]
    if differs.any() and np.count_nonzero(array == second) != np.count_nonzero(differs):
        return None
    return Coded(differs.view(np.uint8), [array[0].item(), second.item()])
