"""Recognition by sequence alignment (Aïzan, Motamed and Ezin 2020, section 3.3).

    sim(A, B) = 1 - e(A, B) / max(|A|, |B|),  where e is the Levenshtein distance

>>> similarity(["kettle", "fridge", "cup", "tap"], ["kettle", "cup", "tap"])
0.75
"""

from collections.abc import Sequence

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

Items = Sequence[str]


def similarity(a: Items, b: Items) -> float:
    """Equation 3: 1 for equal sequences, 0 for sequences with nothing in common."""
    return Levenshtein.normalized_similarity(a, b)


def most_typical(patterns: Sequence[Items], occurrences: Sequence[Items]) -> Items:
    """The pattern most like the occurrences as a whole; empty if there is none."""
    if not patterns:
        return ()
    likeness = process.cdist(patterns, occurrences, scorer=Levenshtein.normalized_similarity)
    return patterns[int(likeness.sum(axis=1).argmax())]
