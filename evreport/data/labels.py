"""Which outcome is the positive one. A label's class never depends on the other labels, so rows may come in pieces."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from evreport.data.coded import Coded
from evreport.data.wording import MISSING, as_text, counted, listed, quoted
from evreport.errors import InputError, suggestion
from evreport.metrics.tally import Flags
from evreport.naming import setting

_PAIRS = (("1", "0"), ("1", "-1"), ("yes", "no"), ("y", "n"))
_OPPOSITES = {"-1": "1", "1": "0", "True": "False", "Yes": "No", "yes": "no", "YES": "NO", "Y": "N", "y": "n"}
_OPPOSITES = {negative: positive for positive, negative in _OPPOSITES.items()} | _OPPOSITES
MOST_LABELS = 1000


class Classes(NamedTuple):
    positive: Flags
    missing: Flags
    other: Flags
    """Neither of two named classes."""


def _spelling(value: Any) -> str:
    text = as_text(value)
    if re.fullmatch(r"[-+−]?\d{1,30}([.,]\d{1,30})?([eE][-+]?\d{1,2})?", text):
        return f"{Decimal(text.replace(',', '.').replace('−', '-')).normalize() + 0:f}"
    return text.capitalize() if text.lower() in ("true", "false") else text


def _key(spelling: str) -> str:
    return {"True": "1", "False": "0"}.get(spelling, spelling.casefold())


def label_key(value: Any) -> str:
    """What the spellings of one label share: Yes and " YES"; 1, 1.0 and True."""
    return _key(_spelling(value))


class Labels:
    """Classify each piece of a column, then call `names`, which refuses labels that do not make two classes."""

    def __init__(self, column: str, positive: Any, negative: Any, offers_negative: bool = True) -> None:
        self._column, self._offers_negative = column, offers_negative
        self._named = [None if label is None else _spelling(label) for label in (positive, negative)]
        self._positive, self._negative = (None if label is None else _key(label) for label in self._named)
        self._options = (setting("positive"), setting("negative"))
        self._ask_for_positive = setting("positive", ...)
        self._seen: dict[str, Counter[str]] = {}
        self._first_places: dict[str, str] = {}
        if self._positive is not None and self._positive == self._negative:
            raise InputError(f"{' and '.join(self._options)} both name {quoted(positive)}. Name two different labels.")

    def classify(self, column: Coded, place: Callable[[int], str] | None, sizes: Sequence[int] = ()) -> Classes:
        """`sizes` are the rows behind each value, where an engine has counted them."""
        sizes = sizes or column.counts()
        if sum(map(bool, sizes)) > MOST_LABELS:
            raise InputError(
                f"{self._column} holds over {MOST_LABELS:,} different values, such as {listed(column.values[:3])}, "
                "so these are not outcomes. Are scores and outcomes swapped?"
            )
        kinds = []
        for code, (value, rows) in enumerate(zip(column.values, sizes, strict=True)):
            spelling = _spelling(value) if rows else ""
            key = _key(spelling)
            kinds.append(self._kind(key) if rows else "unused")
            if kinds[-1] not in ("missing", "unused"):
                self._seen.setdefault(key, Counter())[spelling] += rows
                if place and 2 < len(sizes) < 20 and key not in self._first_places:
                    self._first_places[key] = place(int((column.codes == code).argmax()))
        if len(self._seen) > 2 and None in self._named:
            self.names()
        return Classes(*(column.where([kind == wanted for kind in kinds]) for wanted in Classes._fields))

    def positives_among(self, column: Coded, sizes: Sequence[int]) -> int:
        """For outcomes that are not final, which may be anything and so are not held to two classes."""
        return sum(
            rows
            for value, rows in zip(column.values, sizes, strict=True)
            if rows and self._kind(label_key(value)) == "positive"
        )

    def _kind(self, key: str) -> str:
        if key in (self._positive, self._negative):
            return "positive" if key == self._positive else "negative"
        # A dash alone may be the opposite of +.
        if key in MISSING and key != "-":
            return "missing"
        if self._positive is not None:
            return "negative" if self._negative is None else "other"
        return "positive" if self._negative is not None or any(key == pair[0] for pair in _PAIRS) else "negative"

    def names(self) -> tuple[str, str]:
        """The positive and the negative label: as named, or else as most rows spell them."""
        ranked = sorted(self._seen.items(), key=lambda seen: (-seen[1].total(), seen[0]))
        found = {key: min(each, key=lambda spelling: (-each[spelling], spelling)) for key, each in ranked}
        self._check(found)
        positive, negative = (
            named or next((text for key, text in found.items() if self._kind(key) == kind), "")
            for named, kind in zip(self._named, ("positive", "negative"), strict=True)
        )
        return (
            positive or _OPPOSITES.get(negative, f"not {negative}"),
            negative or _OPPOSITES.get(positive, f"not {positive}"),
        )

    def _check(self, found: dict[str, str]) -> None:
        holds = f"{self._column} holds {listed(found.values())}"
        unnamed = [text for key, text in found.items() if key not in (self._positive, self._negative)]
        for option, label in zip(self._options, self._named, strict=True):
            if label is None or _key(label) in found:
                continue
            # One class may be absent from the rows, but then one label is all there is.
            is_pair = any({_key(label), *found} == set(pair) for pair in _PAIRS)
            hint = "" if is_pair else suggestion(label, unnamed)
            is_other_class = bool(unnamed) and (None not in self._named or (not is_pair and is_known_pair(*found)))
            if len(unnamed) > 1 or hint or is_other_class:
                raise InputError(f"{option} is {quoted(label)}, but {holds}.{hint or ' Name one of those.'}")
        if len(found) > 2 and None in self._named:
            way_out = f"name both {' and '.join(self._options)} to leave the other rows out"
            way_out = way_out if self._offers_negative else "take those rows out"
            rarest = list(found)[-1]
            first = f", first at {self._first_places[rarest]}" if rarest in self._first_places else ""
            raise InputError(
                f"{holds}: more than two outcomes ({quoted(found[rarest])} is in "
                f"{counted(self._seen[rarest].total(), 'row')}{first}). "
                f"Correct them, or {way_out}."
            )
        if self._named == [None, None] and not is_known_pair(*found):
            raise InputError(f"{holds}. Name the outcome that high scores predict with {self._ask_for_positive}.")


def is_same_outcome(one: str, other: str) -> bool:
    """Whether two positive labels mean the same: 1, True and yes do."""
    keys = {label_key(one), label_key(other)}
    return len(keys) == 1 or keys <= {pair[0] for pair in _PAIRS}


def is_known_pair(*keys: str) -> bool:
    """Whether these labels need no naming."""
    return any(set(keys) <= set(pair) for pair in _PAIRS)
