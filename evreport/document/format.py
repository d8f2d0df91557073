"""Numbers and names as people read them. Undefined is a dash, never 0 or nan."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date

from evreport.metrics.estimate import Estimate

DASH = "—"
Formatter = Callable[[float], str]


def fixed(value: float, places: int) -> str:
    if not math.isfinite(value):
        return DASH
    if abs(value) >= 1e15 or places > 12:
        return f"{value:.3g}".replace("-", "−")
    return f"{round(value, places) + 0.0:,.{max(places, 0)}f}".replace("-", "−")


def _places(value: float, digits: int) -> int:
    """The decimal places that show this many significant digits."""
    return digits - 1 - math.floor(math.log10(abs(value))) if value and math.isfinite(value) else 0


def count(value: float) -> str:
    """Whole, unless it is a small sum of weights."""
    return fixed(value, 0 if not abs(value) < 100 or value == round(value, 0) else _places(value, 3))


def number(value: float, places: int = 3) -> str:
    """With more places where that keeps a small figure from reading as 0."""
    return fixed(value, max(places, _places(value, 1)) if abs(value) > 1e-9 else places)


def percent(share: float, places: int = 1) -> str:
    """With more places where that keeps a share from reading as none or all."""
    if not math.isfinite(share):
        return DASH
    margin = 100 * min(abs(share), abs(1 - share))
    return fixed(100 * share, max(places, _places(margin, 1)) if margin > 1e-9 else places) + "%"


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else ">0.999" if 0.999 < p < 1 else fixed(p, 3)


def signed(text: str) -> str:
    """A formatted change, with its plus sign."""
    return f"+{text}" if not text.startswith("−") and re.search("[1-9]", text) else text


def threshold(value: float, digits: int = 15, as_percent: bool = False) -> str:
    """In full unless told otherwise, since a rounded threshold flags other cases."""
    if math.isinf(value):
        return "flag no one"
    if math.isnan(value):
        return DASH
    # Near 1, it is the digits after the nines that count.
    digits += _places(1 - value, 1) - 1 if 0.99 < value < 1 else 0
    rounded = float(f"{value:.{digits}g}")
    text = f"{100 * rounded:.13g}%" if as_percent else f"{rounded:,.15g}"
    return (f"{text}0" if re.fullmatch(r"-?0\.\d", text) else text).replace("-", "−")


def money(amount: float, currency: str = "", places: int | None = None) -> str:
    """Whole from 1,000 up; below that with cents, or more places where they would all be 0."""
    if places is None:
        places = 0 if abs(amount) >= 1000 or abs(amount) < 1e-9 else max(2, _places(amount, 2))
    text = fixed(amount, places)
    if text == DASH:
        return text
    symbol = f"{currency}\N{NO-BREAK SPACE}" if currency[-1:].isalpha() else currency
    return f"−{symbol}{text[1:]}" if text.startswith("−") else symbol + text


def total_money(amount: float, currency: str = "") -> str:
    return money(amount, currency, 0 if not abs(amount) < 100 or amount == round(amount, 0) else None)


def about(amount: float, currency: str = "", like: float | None = None) -> str:
    """To three significant digits, or to those of the figure `like`."""
    return money(amount, currency, _places(amount if like is None else like, 3))


@dataclass(frozen=True)
class Units:
    """Amounts and thresholds in the user's own units."""

    currency: str = ""
    as_percent: bool = False

    def money(self, amount: float) -> str:
        return money(amount, self.currency)

    def total(self, amount: float) -> str:
        return total_money(amount, self.currency)

    def about(self, amount: float, like: float | None = None) -> str:
        return about(amount, self.currency, like)

    def estimate(self, amount: Estimate) -> str:
        like = max(abs(amount.value), amount.standard_error)
        ends = "" if math.isnan(amount.low) else f" (95% interval {interval(amount, lambda x: self.about(x, like))})"
        return f"about {self.about(amount.value, like)}{ends}"

    def change(self, amount: Estimate) -> str:
        """Such as "add about $1,000" or "lose about $1,000"."""
        return f"add {self.estimate(amount)}" if amount.value >= 0 else f"lose {self.estimate(amount.scaled(-1))}"

    def threshold(self, value: float, digits: int = 15) -> str:
        return threshold(value, digits, self.as_percent)

    def style(self, name: str) -> Formatter:
        """That of a metric in the catalog."""
        styles: dict[str, Formatter] = {"number": number, "percent": percent, "money": self.money}
        return styles[name]

    def symbol(self, style: str) -> str:
        return {"number": "", "percent": "%", "money": self.currency}[style]


def interval(estimate: Estimate, style: Formatter) -> str:
    return DASH if math.isnan(estimate.low) else f"{style(estimate.low)} to {style(estimate.high)}"


def day(value: date) -> str:
    return f"{value.day} {value:%B %Y}"


def name(text: str, longest: int = 40) -> str:
    """A user's label on one line, shortened in the middle so that its ending still tells it apart."""
    shown = "".join(c for c in " ".join(text.split()) if c.isprintable() or c in "\u200c\u200d") or "(empty)"
    tail = longest // 3
    return shown if len(shown) <= longest else f"{shown[: longest - tail - 1]}…{shown[-tail:]}"


def listing(items: Sequence[str], most: int = 3) -> str:
    shown = list(items) if len(items) <= most + 1 else [*items[:most], f"{len(items) - most:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def plural(number_of: float, noun: str) -> str:
    return f"{count(number_of)} {noun}{'' if number_of == 1 else 's'}"
