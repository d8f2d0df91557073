"""Made-up scored populations, and a schedule to review them in."""

from dataclasses import dataclass, field
from datetime import date

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.special import expit

import evreport as ev
from evreport.api.reports import Review
from evreport.delivery.period_data import settings_of
from evreport.periods import Period
from evreport.reviews.build import build_review
from evreport.settings import settings_for

COLUMNS = {"score": "p", "truth": "y"}
REGIONS = {"North": 0.3, "East": 0.2, "South": 0.2, "West": 0.15, "Central": 0.15}
JANUARY = Period(date(2025, 1, 1), "month")


def sound(random, rows, centre=-1.6, spread=1.35, month=None):
    """Logits are normal and outcomes are drawn from the scores. By default AUC is near 0.8, over a year."""
    logit = random.normal(centre, spread, rows)
    start, days = (month.start, month.last_day.day) if month else (JANUARY.start, 365)
    return pd.DataFrame(
        {
            "p": expit(logit),
            "y": (random.random(rows) < expit(logit)).astype(int),
            "region": random.choice(list(REGIONS), rows, p=list(REGIONS.values())),
            "day": np.datetime64(start) + np.sort(random.integers(0, days, rows)).astype("m8[D]"),
        }
    )


def panel(random, customers, months=12, persistence=0.9, first_id=0):
    """Month-end snapshots with a flag that looks a year ahead, so that a customer's outcomes mostly agree.

    Each row by itself is as in `sound`.
    """
    shocks = random.normal(size=(customers, months))
    shocks[:, 1:] *= (1 - persistence**2) ** 0.5
    logit = -1.6 + 1.35 * lfilter([1], [1, -persistence], shocks, axis=1)
    ends = pd.date_range(JANUARY.start, periods=months, freq="ME")
    return pd.DataFrame(
        {
            "customer_id": np.repeat(np.arange(customers) + first_id, months),
            "p": expit(logit).ravel(),
            "y": (random.random((customers, 1)) < expit(logit)).astype(int).ravel(),
            "region": np.repeat(random.choice(list(REGIONS), customers, p=list(REGIONS.values())), months),
            "day": np.tile(ends, customers),
        }
    )


def weakened(random, rows, among, share):
    """For this share of the chosen rows the outcome follows another row's score, so only the ranking suffers."""
    chosen = np.flatnonzero(np.asarray(among) & (random.random(len(rows)) < share))
    outcomes = rows.y.to_numpy().copy()
    outcomes[chosen] = outcomes[random.permutation(chosen)]
    return rows.assign(y=outcomes)


def in_points(rows):
    """As a scorecard's whole points, of which few mean a high risk. A chance of 40% is 620."""
    return rows.assign(p=(600 - 50 * np.log(rows.p / (1 - rows.p))).round())


def review(rows, **options):
    return ev.review(rows, **COLUMNS | options)


def kinds(result):
    return [finding.kind for finding in result.findings]


@dataclass
class Schedule:
    """Monthly reviews, each with the stored ones before it, but without files or mail."""

    options: dict = field(default_factory=dict)
    month: Period = JANUARY
    stored: list = field(default_factory=list)

    def review(self, rows, **options):
        settings = settings_for(rows, COLUMNS | {"date": "day", "by": "region"} | self.options | options)
        result = Review.of(build_review(settings_of(settings, self.month), self.month.label, self.stored[::-1]))
        self.stored.append(result.stored)
        self.month = self.month.next
        return result

    def after(self, random, rows, months=4):
        """With so many sound months behind it."""
        for _ in range(months):
            self.review(self.draw(random, rows))
        return self

    def draw(self, random, rows, **shape):
        return sound(random, rows, month=self.month, **shape)
