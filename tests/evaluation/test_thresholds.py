"""The positive class, and thresholds that are chosen for a goal."""

import json
import shlex

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats
from sklearn import metrics
from sklearn.base import clone

import fastbayes as fb


def loans(rows=600, seed=0, labels=("good", "bad")):
    """The second label is the rarer."""
    generator = np.random.default_rng(seed)
    x = generator.normal(size=rows)
    is_second = x + generator.normal(size=rows) > 1
    return pd.DataFrame({"x": x, "y": [labels[second] for second in is_second.tolist()]})


def fitted(labels=("good", "bad"), continuous="gaussian"):
    return fb.NaiveBayes(continuous).fit(loans(labels=labels), "y")


@pytest.mark.parametrize(
    "labels", [(1, 0), (1, -1), (1.0, 0.0), (True, False), ("Yes", "No"), ("Y", "N"), ("TRUE", "unknown"), ("1", "0")]
)
def test_an_evident_positive_wins_over_the_rarer_class(labels):
    model = fitted(labels)
    rows = loans(labels=labels)
    assert fb.evaluate(model, rows).positive == labels[0]
    flagged = fb.score_batches(model, rows, threshold=0.9).read_pandas()["prediction"] == labels[0]
    assert (flagged == (model.predict_proba(rows)[:, model.classes_.tolist().index(labels[0])] >= 0.9)).all()


@pytest.mark.parametrize("labels", [("good", "bad"), ("bad", "good"), (1, 2), ("y", "x"), ("yes", "true")])
def test_without_one_a_report_takes_the_rarer_class_and_a_bare_threshold_is_refused(labels):
    model = fitted(labels)
    rows = loans(labels=labels)
    assert fb.evaluate(model, rows).positive == labels[1]
    assert fb.evaluate(model, rows, positive=labels[0]).positive == labels[0]
    with pytest.raises(fb.InputError, match="Say which one of the classes"):
        fb.score_batches(model, rows, threshold=0.1)


@pytest.mark.parametrize("positive", ["bad", "good"])
@pytest.mark.parametrize("continuous", ["gaussian", "quantile"])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_figures_of_the_positive_class_agree_with_scikit_learn(positive, continuous, is_weighted):
    model = fitted(continuous=continuous)
    rows = loans(seed=1)
    weights = np.random.default_rng(0).random(len(rows)) if is_weighted else None
    result = fb.evaluate(model, rows, sample_weight=weights, positive=positive)
    place = model.classes_.tolist().index(positive)
    y = rows["y"] == positive
    p = model.predict_proba(rows)[:, place]
    prior = np.full(len(rows), model.class_prior_[place])
    false_positive_rates, recalls, _ = metrics.roc_curve(y, p, sample_weight=weights)
    assert result.pr_auc == approx(metrics.average_precision_score(y, p, sample_weight=weights), abs=1e-9)
    assert result.auc == approx(metrics.roc_auc_score(y, p, sample_weight=weights), abs=1e-9)
    assert result.brier == approx(metrics.brier_score_loss(y, p, sample_weight=weights), abs=1e-9)
    assert result.prior_brier == approx(metrics.brier_score_loss(y, prior, sample_weight=weights), abs=1e-9)
    assert result.ks == approx(abs(recalls - false_positive_rates).max(), abs=1e-9)
    assert result.thresholds[5]["recall"] == approx(metrics.recall_score(y, p >= 0.3, sample_weight=weights))


def test_many_classes_give_means_or_the_figures_of_a_named_class():
    rows = loans().assign(y=lambda own: np.where(own["x"] + np.sin(np.arange(600)) < -1, "best", own["y"]))
    model = fb.NaiveBayes("gaussian").fit(rows, "y")
    p = model.predict_proba(rows)
    members = rows["y"].to_numpy()[:, None] == model.classes_
    distances = [stats.ks_2samp(own[is_member], own[~is_member]).statistic for own, is_member in zip(p.T, members.T)]
    result = fb.evaluate(model, rows)
    assert (result.positive, result.lift, result.thresholds) == (None, [], [])
    assert result.pr_auc == approx(metrics.average_precision_score(members, p), abs=1e-9)
    assert result.ks == approx(np.mean(distances), abs=1e-9)
    assert result.brier == approx(metrics.brier_score_loss(rows["y"], p), abs=1e-9)
    with pytest.raises(fb.InputError, match="option positive"):
        result.choose_threshold(recall=0.5)

    of_best = fb.evaluate(model, rows, positive="best")
    assert of_best.pr_auc == approx(metrics.average_precision_score(members[:, 1], p[:, 1]), abs=1e-9)
    assert of_best.ks == approx(distances[1], abs=1e-9)


def test_lift_is_that_of_the_sorted_rows():
    model = fitted()
    rows = loans(seed=1)
    is_bad = (rows["y"] == "bad").to_numpy()
    tenths = is_bad[np.argsort(-model.predict_proba(rows)[:, 0])].reshape(10, -1)
    lift = pd.DataFrame(fb.evaluate(model, rows).lift)
    np.testing.assert_allclose(lift["frequency"], tenths.mean(axis=1), atol=1e-12)
    np.testing.assert_allclose(lift["lift"], tenths.mean(axis=1) / is_bad.mean(), atol=1e-12)
    np.testing.assert_allclose(lift["recall"], tenths.sum(axis=1).cumsum() / is_bad.sum())


def every_threshold(model, rows):
    p = model.predict_proba(rows)[:, 0]
    is_bad = (rows["y"] == "bad").to_numpy()
    flags = p >= np.unique(p)[::-1, None]
    hits = (flags & is_bad).sum(axis=1)
    return pd.DataFrame(
        {
            "flagged": flags.mean(axis=1),
            "precision": hits / flags.sum(axis=1),
            "recall": hits / is_bad.sum(),
            "cost": 4 * (is_bad.sum() - hits) + flags.sum(axis=1) - hits,
        }
    )


@pytest.mark.parametrize("continuous", ["gaussian", "quantile"])
@pytest.mark.parametrize(
    ("goal", "best"),
    [
        ({"precision": 0.6}, lambda table: table.query("precision >= 0.6")["recall"].idxmax()),
        ({"recall": 0.9}, lambda table: table.query("recall >= 0.9")["flagged"].idxmin()),
        ({"share": 0.3}, lambda table: table.query("flagged <= 0.3")["flagged"].idxmax()),
        ({"miss_cost": 4}, lambda table: table["cost"].idxmin()),
    ],
)
def test_the_chosen_threshold_is_the_best_of_all_and_scores_as_it_says(continuous, goal, best):
    model = fitted(continuous=continuous)
    rows = loans(seed=1)
    chosen = fb.evaluate(model, rows).choose_threshold(**goal)
    table = every_threshold(model, rows)
    expected = table.loc[best(table), ["flagged", "precision", "recall"]].tolist()
    assert [chosen.flagged, chosen.precision, chosen.recall] == approx(expected)
    predictions = fb.score_batches(model, rows, threshold=chosen.threshold).read_pandas()["prediction"]
    assert (predictions == "bad").mean() == approx(chosen.flagged)


def test_probabilities_that_round_to_one_are_not_parted():
    model = fb.NaiveBayes("gaussian").fit({"x": [0, 2, -2, 0]}, ["bad", "bad", "good", "good"])
    rows = pd.DataFrame({"x": [200, 100, 0, -1], "y": ["bad", "good", "bad", "good"]})
    assert model.predict_proba(rows)[:2, 0].tolist() == [1, 1]
    result = fb.evaluate(model, rows, "y", positive="bad")
    assert result.choose_threshold(recall=0.5).flagged == 0.5
    with pytest.raises(fb.InputError, match="tie at the top"):
        result.choose_threshold(share=0.25)
    with pytest.raises(fb.InputError, match=r"The highest is 0\.6667"):
        result.choose_threshold(precision=0.9)


@pytest.mark.parametrize(
    ("goal", "message"), [({}, "one goal"), ({"recall": 0.5, "share": 0.5}, "one goal"), ({"recall": 90}, "not 90")]
)
def test_bad_goals_are_refused(goal, message):
    with pytest.raises(fb.InputError, match=message):
        fb.evaluate(fitted(), loans()).choose_threshold(**goal)


def test_the_command_names_its_class_and_prints_a_threshold_to_score_with(command):
    loans(labels=("good", "bad loan")).to_csv("loans.csv", index=False)
    command("fit loans.csv -t y --continuous gaussian -o model.fbm")
    printed = command("evaluate model.fbm loans.csv --thresholds --choose share=0.1").stdout
    assert "The positive class is bad loan" in printed
    assert "p(bad loan) from" in printed
    option = printed.split("Score with ")[1].splitlines()[0]
    assert shlex.split(option)[0] == "--threshold"
    command(f"score model.fbm loans.csv {option} -o scores.csv")
    assert (pd.read_csv("scores.csv")["prediction"] == "bad loan").sum() == 60

    fields = json.loads(command("evaluate model.fbm loans.csv --positive good --choose recall=1 --json").stdout)
    assert (fields["positive"], fields["chosen"]["recall"], len(fields["lift"])) == ("good", 1, 10)


@pytest.mark.parametrize(
    "model",
    [fb.AdditiveClassifier(), fb.GaussianNB(), fb.NetworkClassifier("tan"), fb.NeuralTreeClassifier(max_steps=50)],
    ids=lambda model: type(model).__name__,
)
def test_a_saved_threshold_decides_every_prediction(model, tmp_path):
    rows = loans()
    clone(model).fit(rows, "y").set_threshold({"bad": 0.15}).save(tmp_path / "model.fbm")
    loaded = fb.load(tmp_path / "model.fbm")
    p_bad = loaded.predict_proba(rows)[:, 0]
    expected = np.where(p_bad >= 0.15, "bad", "good")
    likeliest = np.where(p_bad >= 0.5, "bad", "good")
    assert (expected != likeliest).any()

    assert loaded.threshold_ == {"bad": 0.15}
    assert loaded.predict(rows).tolist() == expected.tolist()
    assert fb.score_batches(loaded, rows).read_all()["prediction"].to_pylist() == expected.tolist()
    assert loaded.score(rows) == approx(np.mean(expected == rows["y"]))
    assert fb.evaluate(loaded, rows).confusion == approx(metrics.confusion_matrix(rows["y"], expected))
    overridden = fb.score_batches(loaded, rows, threshold={"bad": 0.5}).read_all()
    assert overridden["prediction"].to_pylist() == likeliest.tolist()
    assert loaded.set_threshold(None).predict(rows).tolist() == likeliest.tolist()


def test_a_threshold_gives_no_class_to_an_impossible_row():
    model = fb.NaiveBayes(alpha=0).fit({"a": ["u", "v"], "b": ["u", "v"]}, ["yes", "no"]).set_threshold(0.2)
    rows = {"a": ["u", "u"], "b": ["u", "v"]}
    assert model.score(rows, ["yes", "no"]) == fb.evaluate(model, rows, ["yes", "no"]).accuracy == 0.5
    with pytest.raises(fb.ImpossibleEvidenceError, match="row 2"):
        model.predict(rows)


def test_the_command_saves_a_copy_with_the_threshold(command):
    loans().to_csv("loans.csv", index=False)
    command("fit loans.csv -t y --continuous gaussian -o model.fbm")
    command("evaluate model.fbm loans.csv --positive good --choose share=0.1 -o strict.fbm")
    command("score strict.fbm loans.csv -o scores.csv")
    assert (pd.read_csv("scores.csv")["prediction"] == "good").sum() == 60
    assert "The positive class is good" in command("evaluate strict.fbm loans.csv").stdout
    for line in ("show strict.fbm", "evaluate strict.fbm loans.csv", "score strict.fbm loans.csv"):
        assert "it predicts good from" in command(line).stderr
    command("evaluate model.fbm loans.csv --choose share=0.1 -o model.fbm", status=1)
    assert fb.load("model.fbm").threshold_ is None
