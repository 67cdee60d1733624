"""Decision trees as plain arrays, walked without scikit-learn or NumPy.

Nodes are in depth-first order, so a split's left child is the next node and its right child is `jump` nodes on. Every
step goes forward: whatever a model file holds, a walk ends. A leaf's `jump` is instead the number of its entry in
the `leaf_` arrays, which many leaves share. A random forest's leaves hold class shares; an isolation forest's, a
path length.
"""

import sys
from array import array
from base64 import b64decode, b64encode
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate, count, pairwise
from math import isfinite
from operator import add
from typing import Any, Self

from pydantic import Field, model_validator

from hallwatch.floorplan.section import Section

MAX_TREES = 1000

LEAF = -1
"""The `feature` of a node that has no children."""

Leaf = tuple[tuple[int, float], ...]
"""What a leaf adds to each of the forest's outputs."""

_Node = tuple[int | None, float, Any, Any]
"""A feature, a threshold and two children; or None, a leaf's first weight and output, and the range of any others."""


def pack(code: str, numbers: Iterable[float]) -> str:
    """Numbers as base64 of a little-endian array, whose type is an `array` type code."""
    packed: array[Any] = array(code, numbers)
    if sys.byteorder == "big":
        packed.byteswap()
    return b64encode(packed).decode()


def _unpack(code: str, text: str) -> "array[Any]":
    numbers: array[Any] = array(code, b64decode(text, validate=True))
    if sys.byteorder == "big":
        numbers.byteswap()
    return numbers


class Forest(Section):
    """Trees over `width` features that vote for `outputs` things. `hallwatch.activity.forest_export` makes them."""

    width: int = Field(ge=1)
    outputs: int = Field(ge=1, le=2**16)
    roots: tuple[int, ...] = Field(min_length=1, max_length=MAX_TREES)
    feature: str
    threshold: str
    jump: str
    leaf_sizes: str
    leaf_outputs: str
    leaf_weights: str

    def _decode(self) -> "list[array[Any]]":
        texts = self.feature, self.threshold, self.jump, self.leaf_sizes, self.leaf_outputs, self.leaf_weights
        return [_unpack(code, text) for code, text in zip("hfHHHd", texts, strict=True)]

    @model_validator(mode="after")
    def _every_walk_ends_at_a_leaf(self) -> Self:
        feature, threshold, jump, sizes, outputs, weights = self._decode()
        nodes = len(feature)
        sound = (
            nodes == len(threshold) == len(jump)
            and all(0 <= root < nodes for root in self.roots)
            and sum(sizes) == len(outputs) == len(weights)
            and max(outputs, default=0) < self.outputs
            and isfinite(sum(threshold) + sum(weights))
            and all(
                step < len(sizes) if asked == LEAF else 0 <= asked < self.width and step > 0 and right < nodes
                for asked, step, right in zip(feature, jump, map(add, jump, count()), strict=True)
            )
        )
        if not sound:
            raise ValueError("the forest is damaged")
        return self

    @cached_property
    def _trees(self) -> tuple[list[_Node], Sequence[int], Sequence[float]]:
        """Linked tuples, which Python walks over twice as fast as arrays. Most of what the leaves add stays packed."""
        feature, threshold, jump, sizes, outputs, weights = self._decode()
        leaves = [
            (None, weights[start], outputs[start], range(start + 1, end) or ()) if end > start else (None, 0.0, 0, ())
            for start, end in pairwise(accumulate(sizes, initial=0))
        ]
        nodes: dict[int, _Node] = {}
        for at in reversed(range(len(feature))):
            asked, step = feature[at], jump[at]
            nodes[at] = leaves[step] if asked == LEAF else (asked, threshold[at], nodes[at + 1], nodes[at + step])
        return [nodes[root] for root in self.roots], outputs, weights

    @cached_property
    def _arrays(self) -> "list[array[Any]]":
        feature, threshold, jump, sizes, outputs, weights = self._decode()
        return [feature, threshold, jump, array("I", accumulate(sizes, initial=0)), outputs, weights]

    def votes_in_place(self, features: Sequence[float]) -> list[float]:
        """The same as `votes`, but slower and in far less memory: for a monitor with thousands of homes."""
        values = array("f", features).tolist()
        feature, threshold, jump, starts, outputs, weights = self._arrays
        totals = [0.0] * self.outputs
        for node in self.roots:
            while (asked := feature[node]) != LEAF:
                node += 1 if values[asked] <= threshold[node] else jump[node]
            for at in range(starts[jump[node]], starts[jump[node] + 1]):
                totals[outputs[at]] += weights[at]
        return totals

    def votes(self, features: Sequence[float]) -> list[float]:
        """Each output's sum over the trees. Features are rounded to single precision, as scikit-learn rounds them."""
        values = array("f", features).tolist()
        roots, outputs, weights = self._trees
        totals = [0.0] * self.outputs
        for asked, threshold, left, right in roots:
            while asked is not None:
                asked, threshold, left, right = left if values[asked] <= threshold else right
            totals[left] += threshold
            if right:
                for at in right:
                    totals[outputs[at]] += weights[at]
        return totals
