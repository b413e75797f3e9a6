"""The estimators are scikit-learn's, and have the options of C++."""

import pickle
import tomllib
import typing
from dataclasses import fields
from pathlib import Path

import mensura
import numpy as np
import pytest
import sklearn
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

LEARNERS = mensura.Learner.__subclasses__()
ESTIMATORS = [each() for each in (*LEARNERS, mensura.KnnClassifier, mensura.KnnRegressor)]
ESTIMATORS.append(
    mensura.NeighbourIndex(mensura.Lfda())
)  # With Auto it is the slow half of the above.

EXPECTED_FAILURES = {
    mensura.Adapter: {
        "check_fit2d_1feature": "positive rows of one column all have the same direction, so a "
        "cosine metric refuses them as equal, in other words than scikit-learn's"
    }
}

pytestmark = pytest.mark.filterwarnings("ignore::mensura.DataWarning")


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_check_estimator(estimator):
    results = check_estimator(estimator, on_fail=None, on_skip=None)
    failed = {
        each["check_name"]: each["exception"] for each in results if each["status"] == "failed"
    }
    assert failed.keys() == EXPECTED_FAILURES.get(type(estimator), {}).keys(), failed
    assert sum(each["status"] == "passed" for each in results) > 35


def test_the_version_is_that_of_the_library():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())
    assert mensura.__version__ == project["project"]["version"]


@pytest.mark.parametrize("learner", LEARNERS)
def test_each_option_reaches_the_library(learner, iris):
    """The library names an option whose value is bad, and so has taken it."""
    x, y = iris
    own = {each.name for each in fields(learner)} - {each.name for each in fields(mensura.Learner)}
    for name in own - {"prior", "warm_start", "degree"}:
        with pytest.raises(ValueError, match=rf"^the {name.rstrip('_')} (option|\")"):
            learner(**{name: "bad"}).fit(x, x[:, 0] if learner is mensura.Mlkr else y)


def test_each_named_value_is_known_to_the_library(iris):
    x, y = iris[0][::3], iris[1][::3]
    for learner in (mensura.Rkml, mensura.Nca, mensura.Cdml, mensura.Adapter):
        for name, annotation in learner.__annotations__.items():
            for value in typing.get_args(typing.get_args(annotation)[0]):
                if isinstance(value, str):
                    quick = {"rank": 3} if learner is mensura.Rkml else {"steps": 2}
                    assert len(learner(**quick, **{name: value}).fit_transform(x, y)) == len(x)


def test_options_that_are_matrices_or_metrics(iris):
    x, y = iris
    assert mensura.Nystrom(landmark_rows=x[:7]).fit_transform(x).shape == (150, 7)
    prior = mensura.Metric.from_matrix(np.diag([1.0, 2, 3, 4]))
    held = clone(mensura.Itml(prior=prior, margins=(1e6, 1e7), gamma=1e-12)).fit(x, y).matrix_
    assert held / held[0, 0] == pytest.approx(prior.matrix_, abs=1e-2)


def test_a_vote_is_that_of_scikit_learn_on_the_same_metric(iris):
    x, y = iris
    x = x + np.random.default_rng(0).normal(0, 0.1, x.shape)  # So that there are no ties.
    theirs = make_pipeline(mensura.Nca(dimensions=2), KNeighborsClassifier(7)).fit(x[::2], y[::2])
    ours = mensura.KnnClassifier(mensura.Nca(dimensions=2), k=7).fit(x[::2], y[::2])
    assert ours.predict_proba(x[1::2]) == pytest.approx(theirs.predict_proba(x[1::2]))
    points = theirs[0].transform(x[1::2])
    assert ours.kneighbors(x[1::2], 7)[0] == pytest.approx(theirs[1].kneighbors(points)[0], 1e-4)

    theirs = make_pipeline(mensura.Mlkr(), KNeighborsRegressor(3)).fit(x[::2, :2], x[::2, 2:])
    ours = mensura.KnnRegressor(mensura.Mlkr(), k=3).fit(x[::2, :2], x[::2, 2:])
    assert ours.predict(x[1::2, :2]) == pytest.approx(theirs.predict(x[1::2, :2]))


def test_a_grid_search_routes_groups_to_the_learner(iris):
    x, y = iris
    groups = np.arange(150) % 10
    grid = {"metric__dimensions": [1, 2], "k": [1, 5]}
    search = GridSearchCV(mensura.KnnClassifier(mensura.Lfda()), grid, cv=GroupKFold(2))
    with sklearn.config_context(enable_metadata_routing=True):
        assert search.fit(x, y, groups=groups).best_score_ > 0.9
        with pytest.raises(ValueError, match="all rows are in one group"):
            search.fit(x, y, groups=groups % 2)
    assert mensura.Auto().fit(x, y, groups=groups).report_.held_out["count"] > 0


def test_a_metric_is_not_learned_again(iris):
    x, y = iris
    metric = mensura.Lfda(dimensions=2).fit(x, y).metric_
    other = clone(pickle.loads(pickle.dumps(mensura.KnnClassifier(metric)))).fit(x[::3], y[::3])
    assert np.array_equal(other.metric_.transform(x), metric.transform(x))


def test_a_transformer_gives_frames_on_request(customers):
    learner = mensura.Lfda(dimensions=2).set_output(transform="pandas")
    assert list(learner.fit_transform(customers[["age", "plan"]], customers["churned"])) == [
        "lfda0",
        "lfda1",
    ]
