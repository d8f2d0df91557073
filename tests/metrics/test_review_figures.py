"""The figures in a review's JSON, against scikit-learn, SciPy, statsmodels and brute force on generated rows."""

import math

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import logit
from scipy.stats import beta, chi2, ks_2samp, norm
from sklearn import metrics as sklearn
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

import evreport as ev

Z = norm.ppf(0.975)


def reviewed(rows, score="p", **options):
    return ev.review(rows, score=score, truth="y", **options).to_dict()


def model_of(rows, **options):
    return reviewed(rows, **options)["models"][0]


def with_bounds(figure):
    return figure["value"], figure["low"], figure["high"]


def normal_mean(values):
    mean, reach = np.mean(values), Z * np.std(values, ddof=1) / math.sqrt(len(values))
    return mean, mean - reach, mean + reach


def close(expected):
    return pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize("weight", [None, "weight"])
def test_auc_average_precision_and_brier_are_those_of_scikit_learn(sample, weight):
    model, weights = model_of(sample, weight=weight), sample.get(weight)
    oracles = {
        "auc": sklearn.roc_auc_score,
        "average_precision": sklearn.average_precision_score,
        "brier": sklearn.brier_score_loss,
    }
    expected = {key: oracle(sample.y, sample.p, sample_weight=weights) for key, oracle in oracles.items()}
    assert {key: model[key]["value"] for key in oracles} == pytest.approx(expected, abs=1e-13)
    assert ev.roc_auc(sample.p, sample.y, weights=weights) == pytest.approx(expected["auc"], abs=1e-13)


def test_each_rate_has_the_wilson_interval_of_statsmodels(sample):
    model, flagged, positive = model_of(sample, threshold=0.2), sample.p >= 0.2, sample.y == 1
    trials = {
        "recall": flagged[positive],
        "specificity": ~flagged[~positive],
        "precision": positive[flagged],
        "prevalence": positive,
        "share_flagged": flagged,
    }
    for key, hits in trials.items():
        bounds = proportion_confint(hits.sum(), len(hits), method="wilson")
        assert with_bounds(model[key]) == close((hits.mean(), *bounds)), key


def test_ks_is_that_of_scipy(sample):
    expected = ks_2samp(sample.p[sample.y == 1], sample.p[sample.y == 0], method="asymp").statistic
    assert model_of(sample)["ks"]["value"] == close(expected)


def test_lift_counts_tied_scores_in_proportion(sample):
    # Over all orders of the tied rows, each place holds on average its tie's share of positives.
    places = sample.assign(y=sample.groupby("p").y.transform("mean")).sort_values("p", ascending=False).y.to_numpy()
    depths = model_of(sample)["depths"]
    taken = [np.clip(depth["share_flagged"] * len(places) - np.arange(len(places)), 0, 1) for depth in depths]
    assert len(depths) == 7
    assert [depth["lift"] for depth in depths] == close([np.average(places, weights=w) / places.mean() for w in taken])


def test_brier_and_log_loss_have_the_normal_interval_of_a_mean(sample_named):
    rows = sample_named("untied")
    model = model_of(rows)
    assert with_bounds(model["brier"]) == close(normal_mean((rows.y - rows.p) ** 2))
    assert with_bounds(model["log_loss"]) == close(normal_mean(-np.log(np.where(rows.y, rows.p, 1 - rows.p))))


def test_observed_over_expected_has_the_delta_methods_interval(sample):
    means = np.array([sample.y.mean(), sample.p.mean()])
    gradient = np.array([1, -1]) / means
    reach = Z * math.sqrt(gradient @ np.cov(sample.y, sample.p, ddof=0) @ gradient / len(sample))
    expected = means[0] / means[1] * np.exp([0, -reach, reach])
    assert with_bounds(model_of(sample)["observed_over_expected"]) == close(tuple(expected))


def test_the_slope_is_that_of_statsmodels_without_the_certain_scores(sample):
    uncertain = sample[sample.p.between(0, 1, inclusive="neither")]
    fit = sm.Logit(uncertain.y.to_numpy(), sm.add_constant(logit(uncertain.p.to_numpy()))).fit(disp=False, tol=1e-12)
    expected = (fit.params[1], *fit.conf_int()[1])
    assert with_bounds(model_of(sample)["calibration_slope"]) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(("name", "bins"), [("untied", 10), ("tied", 11), ("rare", 23)])
def test_the_bins_and_the_parts_of_the_brier_score(sample_named, name, bins):
    rows = sample_named(name)
    grouped = rows.groupby(pd.qcut(rows.p, 10, labels=False) if name == "untied" else rows.p)
    cases, positives, score = grouped.size(), grouped.y.sum(), grouped.p.mean()
    found = model_of(rows)["calibration"]
    assert len(found["bins"]) == bins
    jeffreys = beta.cdf(score, positives + 0.5, cases - positives + 0.5)
    assert [each["jeffreys_p"] for each in reversed(found["bins"])] == close(jeffreys.tolist())
    rate, mean_score = grouped.y.transform("mean"), grouped.p.transform("mean")
    assert found["brier_parts"] == close(
        {
            "uncertainty": rows.y.var(ddof=0),
            "resolution": rate.var(ddof=0),
            "reliability": ((rate - mean_score) ** 2).mean(),
            "within_bins": ((rows.p - mean_score) * (rows.p - mean_score - 2 * (rows.y - rate))).mean(),
        }
    )


@pytest.mark.parametrize(("tp", "fp"), [(1900, -100), (45, -30)])
def test_the_best_total_is_that_of_trying_every_threshold(sample, tp, fp):
    worth, scores = np.where(sample.y, tp, fp), sample.p.to_numpy()
    totals = {threshold: worth[scores >= threshold].sum() for threshold in [math.inf, *np.unique(scores)[::-1]]}
    best = max(totals, key=totals.get)
    document = reviewed(sample, value={"tp": tp, "fp": fp}, threshold=0.2)
    policy = document["decision"]["policies"]["best"]
    assert (policy["total"], policy["flagged"]) == (totals[best], (scores >= best).sum())
    assert with_bounds(document["models"][0]["expected_value"]) == close(normal_mean(worth * (scores >= 0.2)))


def test_who_flags_whom_and_what_the_difference_is_worth(sample):
    (found,) = reviewed(sample, ["p", "q"], threshold=0.2, value={"tp": 45, "fp": -30})["comparisons"]
    first, second = sample.p >= 0.2, sample.q >= 0.2
    groups = {
        "both": first & second,
        "champion_only": first & ~second,
        "challenger_only": ~first & second,
        "neither": ~first & ~second,
    }
    assert found["flagged_by"] == {who: [sample.y[of].sum(), (1 - sample.y[of]).sum()] for who, of in groups.items()}
    by_row = (first.astype(int) - second) * np.where(sample.y, 45, -30)
    assert with_bounds(found["value_difference"]) == close(normal_mean(by_row))


@pytest.fixture
def drift(sample_named, tmp_path):
    """The untied sample, and a function that gives the drift of other rows from it."""
    before = sample_named("untied")
    before.to_parquet(tmp_path / "before.parquet")
    return before, lambda now: reviewed(now, baseline=tmp_path / "before.parquet")["drift"]


@pytest.mark.parametrize(("highest", "empty_bins"), [(1, 0), (0.6, 1)])
def test_psi_and_its_chi_squared_test(drift, highest, empty_bins):
    before, drift_of = drift
    now = before.head(900).assign(p=before.q).query(f"p <= {highest}")
    counts = np.histogram(now.p, [0, *np.sort(before.p)[150::150], 1])[0]
    assert (counts == 0).sum() == empty_bins
    shares = np.maximum(counts, 0.5) / len(now)
    psi = np.sum((shares - 0.1) * np.log(shares / 0.1))
    p_value = chi2.sf(psi / (1 / len(now) + 1 / len(before)), 9)
    found = drift_of(now)
    assert (found["psi"], found["psi_p_value"]) == pytest.approx((psi, p_value), rel=1e-9, abs=0)


def test_the_change_in_prevalence_has_the_wald_interval_of_statsmodels(drift, sample_named):
    (before, drift_of), now = drift, sample_named("tied")
    bounds = confint_proportions_2indep(now.y.sum(), len(now), before.y.sum(), len(before), method="wald")
    assert with_bounds(drift_of(now)["prevalence_change"]) == close((now.y.mean() - before.y.mean(), *bounds))
