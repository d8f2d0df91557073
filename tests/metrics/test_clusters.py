"""Intervals where customers repeat, against statsmodels' clustered errors and a bootstrap by customer."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import logit
from sklearn.metrics import average_precision_score, roc_auc_score

import evreport as ev
from benchmarks.populations import panel, review

CUSTOMERS, MONTHS, THRESHOLD = 1500, 6, 0.4


@pytest.fixture(scope="module")
def rows():
    random = np.random.default_rng(3)
    frame = panel(random, CUSTOMERS, MONTHS)
    return frame.assign(rival=frame.p * random.uniform(0.3, 1, CUSTOMERS).repeat(MONTHS))


@pytest.fixture(scope="module")
def result(rows):
    return review(rows, score=["p", "rival"], id="customer_id", threshold=THRESHOLD, value="tp=45,fp=-30")


def error(figure):
    return (figure.high - figure.low) / (2 * 1.959964)


def clustered(model, groups):
    return np.asarray(model.fit(cov_type="cluster", cov_kwds={"groups": groups.to_numpy()}).bse)[-1]


def test_means_and_rates_match_statsmodels(rows, result):
    flagged, positive = rows.p >= THRESHOLD, rows.y == 1
    means = {
        "prevalence": rows.y,
        "recall": flagged[positive],
        "specificity": flagged[~positive],
        "precision": rows.y[flagged],
        "brier": (rows.p - rows.y) ** 2,
        "log_loss": -np.log(rows.p.where(positive, 1 - rows.p)),
        "expected_value": flagged * (75 * rows.y - 30),
    }
    for key, values in means.items():
        expected = clustered(sm.OLS(values.astype(float), np.ones(len(values))), rows.customer_id[values.index])
        assert error(result.champion.metrics[key]) == pytest.approx(expected, rel=0.02), key


def test_calibration_matches_statsmodels(rows, result):
    family, logits = sm.families.Binomial(), logit(rows.p)
    fits = {
        "calibration_intercept": sm.GLM(rows.y, np.ones(len(rows)), family, offset=logits),
        "calibration_slope": sm.GLM(rows.y, sm.add_constant(logits), family),
    }
    for key, model in fits.items():
        assert error(result.champion.metrics[key]) == pytest.approx(clustered(model, rows.customer_id), rel=0.03), key


def test_ranking_matches_a_bootstrap_by_customer(rows, result):
    random, draws = np.random.default_rng(0), []
    for _ in range(400):
        weight = random.multinomial(CUSTOMERS, np.full(CUSTOMERS, 1 / CUSTOMERS)).repeat(MONTHS)
        own, rival = (roc_auc_score(rows.y, rows[name], sample_weight=weight) for name in ("p", "rival"))
        draws.append((own, average_precision_score(rows.y, rows.p, sample_weight=weight), rival - own))
    metrics = result.champion.metrics
    figures = (metrics["auc"], metrics["average_precision"], result.comparisons[0].auc_difference)
    # The bootstrap's own error is 3.5%.
    assert [error(each) for each in figures] == pytest.approx(np.std(draws, axis=0), rel=0.1)


def test_rows_that_repeat_exactly_are_worth_one(rows):
    once = rows[::MONTHS].drop(columns="customer_id")
    single, repeated = (review(each).champion.metrics["auc"] for each in (once, once.loc[once.index.repeat(4)]))
    assert error(repeated) == pytest.approx(error(single), rel=0.01)


def test_a_telling_column_is_used_and_page_one_says_so(rows, result):
    guessed = review(rows)
    assert error(guessed.champion.metrics["auc"]) == error(result.champion.metrics["auc"])
    assert "customer_id" in str(guessed)
    assert review(rows, id=False).to_dict()["repetition"] is None


@pytest.mark.parametrize(
    "change",
    [
        lambda rows: rows.rename(columns={"customer_id": "income"}),
        lambda rows: rows.assign(customer_id=rows.customer_id % 199),
        lambda rows: rows.assign(customer_id=rows.customer_id.clip(lower=20)),
    ],
    ids=["no telling name", "too few values", "one value on over 1%"],
)
def test_no_other_column_is_guessed(rows, change):
    assert review(change(rows)).to_dict()["repetition"] is None


def test_too_few_customers_to_guess_by_are_pointed_out(rows):
    assert "name it with the setting id" in " ".join(str(review(rows[: 150 * MONTHS])).split())


def test_a_placeholder_in_a_named_column_is_refused_and_blanks_are_not(rows):
    known = rows.customer_id >= CUSTOMERS // 2
    with pytest.raises(ev.InputError, match=r"One value of 'customer_id' is on 50% of the rows .* placeholder"):
        review(rows.assign(customer_id=rows.customer_id.where(known, 0)), id="customer_id")
    blank, alone = (
        rows.assign(customer_id=rows.customer_id.where(known, other)) for other in (np.nan, -1 - rows.index)
    )
    errors = [error(review(each, id="customer_id").champion.metrics["auc"]) for each in (blank, alone)]
    assert errors[0] == pytest.approx(errors[1])


def test_a_sample_of_a_large_file_read_in_pieces_serves_as_well(tmp_path):
    rows = panel(np.random.default_rng(4), 50_000).sample(frac=1, random_state=0)
    rows.to_parquet(tmp_path / "rows.parquet", row_group_size=50_000)
    expected = clustered(sm.OLS(rows.y, np.ones(len(rows))), rows.customer_id)
    for options in ({}, {"exact_scores": 20_000}):
        figure = review(tmp_path / "rows.parquet", **options).champion.metrics["prevalence"]
        assert error(figure) == pytest.approx(expected, rel=0.03)
