"""Recognition by sequence alignment (Aïzan, Motamed and Ezin 2020, section 3.3).

    sim(A, B) = 1 - e(A, B) / max(|A|, |B|),  where e is the Levenshtein distance

>>> similarity(["kettle", "fridge", "cup", "tap"], ["kettle", "cup", "tap"])
0.75
"""

from collections.abc import Sequence

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

Items = Sequence[str]


class Alphabet:
    """Spells each item as one character: RapidFuzz is then at its quickest, and hashes nothing."""

    def __init__(self) -> None:
        self._letters: dict[str, str] = {}

    def spell(self, items: Items) -> str:
        return "".join([self._letters.setdefault(item, chr(len(self._letters))) for item in items])


def similarity(a: Items, b: Items) -> float:
    """Equation 3: 1 for equal sequences, 0 for sequences with nothing in common."""
    alphabet = Alphabet()
    return Levenshtein.normalized_similarity(alphabet.spell(a), alphabet.spell(b))


def most_typical(patterns: Sequence[Items], occurrences: Sequence[Items]) -> Items:
    """The pattern most like the occurrences as a whole; empty if there is none."""
    if not patterns:
        return ()
    alphabet = Alphabet()
    rows, columns = ([alphabet.spell(items) for items in group] for group in (patterns, occurrences))
    likeness = process.cdist(rows, columns, scorer=Levenshtein.normalized_similarity)
    return patterns[int(likeness.sum(axis=1).argmax())]
