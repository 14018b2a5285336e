"""What skl2onnx really writes."""

import numpy as np
import pytest
from skl2onnx import to_onnx
from skl2onnx.common.data_types import StringTensorType
from sklearn import ensemble, linear_model, preprocessing, svm, tree
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline

from tests.harness import assert_matches

X = np.random.default_rng(0).standard_normal((80, 4)).astype(np.float32)
SCORE = X @ [1, -2, 0.5, 0] + np.sin(9 * X[:, 3])
TARGETS = {
    "two": 2 + 3 * (SCORE > 0),
    "three": np.array(["low", "mid", "high"])[np.digitize(SCORE, [-1, 1])],
}
SMALL = {"n_estimators": 3, "random_state": 0}


def compare(estimator, target, x=X, **settings):
    example = None if "initial_types" in settings else x[:1]
    model = to_onnx(estimator.fit(x[:60], target[:60]), example, **settings)
    assert_matches(model, [{"X": x.reshape(len(x), -1)}], tolerance=1e-4)


@pytest.mark.parametrize("classes", TARGETS)
@pytest.mark.parametrize(
    "estimator",
    [
        ensemble.RandomForestClassifier(**SMALL),
        ensemble.GradientBoostingClassifier(**SMALL),
        linear_model.LogisticRegression(),
        svm.SVC(),
        svm.LinearSVC(),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_classifier(estimator, classes):
    compare(estimator, TARGETS[classes])


@pytest.mark.parametrize(
    "estimator",
    [
        ensemble.HistGradientBoostingRegressor(max_iter=3),
        make_pipeline(SimpleImputer(), preprocessing.StandardScaler(), svm.SVR()),
    ],
    ids=["boosting", "pipeline"],
)
def test_regressor_with_missing_values(estimator):
    compare(estimator, SCORE, np.where(X > 1.2, np.nan, X))


def test_decision_path():
    options = {"decision_path": True, "decision_leaf": True, "zipmap": False}
    compare(tree.DecisionTreeClassifier(max_depth=3), TARGETS["three"], options=options)


def test_text():
    texts = np.array(["The first text, here.", "and the second one", "One: the text"])
    compare(
        make_pipeline(TfidfVectorizer(ngram_range=(1, 2)), linear_model.Ridge()),
        [0.0, 1.0, 0.5],
        texts.astype(object),
        initial_types=[("X", StringTensorType([None, 1]))],
        options={TfidfVectorizer: {"locale": "C"}},
    )
