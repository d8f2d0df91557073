"""A made-up year of churn scores. A rival enters the South in spring, and the champion slowly loses its grip there."""

from datetime import date
from pathlib import Path

import numpy as np

from evreport.errors import InputError
from evreport.files import write_atomically
from evreport.periods import Period

SEED = 7
REGIONS = {"North": 0.24, "East": 0.21, "South": 0.2, "West": 0.19, "Central": 0.16}
_MARK = "# Written by `evreport demo`, which replaces this folder's files while this line stands."
_SETTINGS = f"""{_MARK}
title = "Customer churn model"

[data]
source = "scores.csv"
baseline = "baseline.csv"           # the sample on which the model was validated
score = ["p_churn", "p_churn_v2"]   # the champion, then a challenger
truth = "churned"
date = "scored_on"
by = ["region"]

[decision]
threshold = 0.5
# A flagged customer gets an offer that costs $40. It keeps three churners in ten, and with them a year's revenue.
value = {{ tp = "0.3*annual_value-40", fp = -40 }}
currency = "$"

[schedule]
every = "month"
archive = "reviews"

# With no host, messages go to an outbox folder.
[email]
from = "reviews@example.com"
to = ["committee@example.com"]
"""


def write_demo(folder: Path, today: date | None = None) -> Path:
    """Write the data, which ends with last month, and its review.toml, whose path is returned."""
    settings = folder / "review.toml"
    names = ("scores.csv", "baseline.csv", "review.toml", "review.html", "review.json", "review.pdf")
    ours = settings.is_file() and settings.read_bytes().startswith(_MARK.encode())
    if not ours and (taken := [name for name in names if (folder / name).exists()]):
        raise InputError(f"{folder / taken[0]} is not the demo's, and would be lost. Choose another folder.")
    months = [Period.containing(today or date.today(), "month").previous]
    while len(months) < 15:
        months.insert(0, months[0].previous)
    random = np.random.default_rng(SEED)
    baseline = _customers(random, months[:3], rivalry=np.zeros(3), first_id=100_000, per_month=8000)
    scores = _customers(random, months[3:], np.clip((np.arange(12) - 3) / 6, 0, 1), 200_000, per_month=4000)
    write_atomically({folder / "scores.csv": scores, folder / "baseline.csv": baseline, settings: _SETTINGS.encode()})
    return settings


def _customers(
    random: np.random.Generator, months: list[Period], rivalry: np.ndarray, first_id: int, per_month: int
) -> bytes:
    rows = per_month * len(months)
    month = np.repeat(np.arange(len(months)), per_month)
    starts, lengths = np.array([each.start for each in months], "M8[D]"), np.array([m.last_day.day for m in months])
    days = starts[month] + (np.arange(rows) % per_month * lengths[month] // per_month).astype("m8[D]")
    region = random.choice(list(REGIONS), rows, p=list(REGIONS.values()))
    annual_value = np.round(random.lognormal(6.15, 0.45, rows))

    # Both models see tenure and usage. Only the challenger sees support calls.
    usage, calls, rival_offer = random.normal(size=(3, rows))
    angle = 1.3 * rivalry[month] * (region == "South")
    risk = -2.1 + 1.5 * (np.cos(angle) * usage + np.sin(angle) * rival_offer) + 0.45 * calls
    churned = random.random(rows) < _probability(risk)
    champion, challenger = _probability(0.965 * (-2.1 + 1.5 * usage)), _probability(-2.1 + 1.5 * usage + 0.45 * calls)

    outcomes = np.where(churned, "yes", "no")
    # A few customers' outcomes are not known yet.
    outcomes[random.random(rows) < 0.002] = ""
    columns = (days.astype(str), region, annual_value, champion, challenger, outcomes)
    lines = [
        f"{customer},{day},{area},{value:.0f},{p:.4f},{p2:.4f},{outcome}\n"
        for customer, (day, area, value, p, p2, outcome) in enumerate(
            zip(*(column.tolist() for column in columns), strict=True), start=first_id
        )
    ]
    return "".join(["customer_id,scored_on,region,annual_value,p_churn,p_churn_v2,churned\n", *lines]).encode()


def _probability(logit: np.ndarray) -> np.ndarray:
    return np.asarray(np.clip(1 / (1 + np.exp(-logit)), 0.0001, 0.9999))
