"""Turns scikit-learn's fitted forests into `Forest`s that give the same answers."""

from collections.abc import Callable
from math import log
from typing import Any

import numpy as np

from hallwatch.activity.forest import LEAF, Forest, Leaf, pack


def export_classifier(fitted: Any) -> Forest:
    """A `RandomForestClassifier`, with classes 0, 1, 2 and so on. Its votes are `predict_proba` times the trees."""

    def shares(tree: Any, node: int, _depth: int) -> Leaf:
        return tuple((output, share) for output, share in enumerate(tree.value[node, 0].tolist()) if share)

    return _export(fitted, shares, fitted.n_classes_)


def export_isolation(fitted: Any) -> Forest:
    """An `IsolationForest`. Its one vote is E(h(x)) / c(n) of Equation 1."""
    scale = len(fitted.estimators_) * _mean_path(fitted.max_samples_)

    def length(tree: Any, node: int, depth: int) -> Leaf:
        return ((0, (depth + _mean_path(int(tree.n_node_samples[node]))) / scale),)

    return _export(fitted, length, 1)


def _mean_path(points: int) -> float:
    """c(n) = 2H(n − 1) − 2(n − 1)/n: how deep a random tree over so many points would go on."""
    if points <= 2:
        return max(points - 1.0, 0.0)
    return 2 * (log(points - 1) + np.euler_gamma) - 2 * (points - 1) / points


def _single_precision_floor(thresholds: Any) -> list[float]:
    """Features are single-precision, so rounding a threshold down to one changes no comparison."""
    nearest = thresholds.astype(np.float32)
    return list(np.where(nearest > thresholds, np.nextafter(nearest, np.float32(-np.inf)), nearest).tolist())


def _export(fitted: Any, leaf_at: Callable[[Any, int, int], Leaf], outputs: int) -> Forest:
    roots, features, thresholds, jumps = [], list[int](), list[float](), list[int]()
    leaves: dict[Leaf, int] = {}
    for tree in (estimator.tree_ for estimator in fitted.estimators_):
        roots.append(len(features))
        limits = _single_precision_floor(tree.threshold)
        left, right, asked = tree.children_left.tolist(), tree.children_right.tolist(), tree.feature.tolist()
        pending: list[tuple[int, int, int | None]] = [(0, 0, None)]
        while pending:
            node, depth, right_child_of = pending.pop()
            here, is_leaf = len(features), left[node] < 0
            if right_child_of is not None:
                jumps[right_child_of] = here - right_child_of
            features.append(LEAF if is_leaf else asked[node])
            thresholds.append(0.0 if is_leaf else limits[node])
            jumps.append(leaves.setdefault(leaf_at(tree, node, depth), len(leaves)) if is_leaf else 0)
            if not is_leaf:
                pending += [(right[node], depth + 1, here), (left[node], depth + 1, None)]
    return Forest(
        width=fitted.n_features_in_,
        outputs=outputs,
        roots=tuple(roots),
        feature=pack("h", features),
        threshold=pack("f", thresholds),
        jump=pack("H", jumps),
        leaf_sizes=pack("H", map(len, leaves)),
        leaf_outputs=pack("H", (output for leaf in leaves for output, _ in leaf)),
        leaf_weights=pack("d", (weight for leaf in leaves for _, weight in leaf)),
    )
