import numpy as np
import pytest
from pydantic import ValidationError
from sklearn.ensemble import RandomForestClassifier

from hallwatch.activity.forest import Forest, pack
from hallwatch.activity.forest_export import export_classifier, export_isolation
from hallwatch.activity.isolation import fit_isolation, outlier_score, score_many

RANDOM = np.random.default_rng(0)
POINTS = RANDOM.normal(size=(400, 5)) * [1, 1e-3, 1e5, 1, 1]

STUMP = {
    "width": 1,
    "outputs": 2,
    "roots": [0],
    "feature": pack("h", [0, -1, -1]),
    "threshold": pack("f", [0.5, 0, 0]),
    "jump": pack("H", [2, 0, 1]),
    "leaf_sizes": pack("H", [1, 1]),
    "leaf_outputs": pack("H", [0, 1]),
    "leaf_weights": pack("d", [1, 1]),
}


def test_a_saved_random_forest_votes_as_scikit_learn_does_even_on_its_thresholds():
    labels = (POINTS[:, 0] > 0).astype(int) + (POINTS[:, 2] + RANDOM.normal(size=400) * 1e5 > 0)
    fitted = RandomForestClassifier(7, max_leaf_nodes=20, random_state=0).fit(POINTS, labels)
    forest = Forest.model_validate_json(export_classifier(fitted).model_dump_json())
    on_thresholds = [[threshold] * 5 for tree in fitted.estimators_ for threshold in tree.tree_.threshold]
    asked = [*POINTS.tolist(), *on_thresholds]
    assert np.array([forest.votes(row) for row in asked]) / 7 == pytest.approx(fitted.predict_proba(asked))
    assert list(map(forest.votes_in_place, asked)) == list(map(forest.votes, asked))


def test_a_saved_isolation_forest_scores_as_scikit_learn_does_and_outliers_score_high():
    fitted = fit_isolation(POINTS)
    forest, asked = export_isolation(fitted), [*POINTS[:50].tolist(), [9, 1, 1e7, 9, 9]]
    scores = [outlier_score(forest, row) for row in asked]
    assert scores == pytest.approx(score_many(fitted, asked))
    assert scores[-1] > max(scores[:-1])


def test_a_value_on_the_threshold_goes_left():
    assert [Forest(**STUMP).votes([value]) for value in (0.5, 0.6)] == [[1, 0], [0, 1]]


@pytest.mark.parametrize(
    "damage",
    [
        {"jump": pack("H", [0, 0, 1])},
        {"jump": pack("H", [3, 0, 1])},
        {"jump": pack("H", [2, 0, 2])},
        {"jump": pack("H", [2, 0])},
        {"feature": pack("h", [1, -1, -1])},
        {"feature": pack("h", [0, -2, -1])},
        {"feature": "not base64!"},
        {"feature": "AA=="},
        {"threshold": pack("f", [float("nan"), 0, 0])},
        {"leaf_weights": pack("d", [1, float("inf")])},
        {"leaf_outputs": pack("H", [0, 2])},
        {"leaf_sizes": pack("H", [1, 2])},
        {"roots": [3]},
        {"roots": []},
    ],
)
def test_a_damaged_forest_is_refused_on_load(damage):
    with pytest.raises(ValidationError):
        Forest(**{**STUMP, **damage})
