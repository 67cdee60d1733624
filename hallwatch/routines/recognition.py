"""Recognition by sequence alignment (Aïzan, Motamed and Ezin 2020, section 3.3).

    sim(A, B) = 1 - e(A, B) / max(|A|, |B|),  where e is the Levenshtein distance

>>> similarity(["kettle", "fridge", "cup", "tap"], ["kettle", "cup", "tap"])
0.75

Known weakness: frequent patterns are much shorter than real episodes, so a class with long patterns wins long episodes.
"""

from collections.abc import Iterable, Mapping, Sequence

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


class PatternMatcher:
    """Scores an episode against each activity's patterns."""

    def __init__(self, patterns: Mapping[str, Iterable[Items]]) -> None:
        self._alphabet = Alphabet()
        self._patterns = {name: [self._alphabet.spell(items) for items in found] for name, found in patterns.items()}

    def scores(self, items: Items) -> dict[str, float]:
        """Each activity's best similarity, or 0 if it has no patterns."""
        spelt = self._alphabet.spell(items)
        best = {
            name: process.extractOne(spelt, patterns, scorer=Levenshtein.normalized_similarity)
            for name, patterns in self._patterns.items()
        }
        return {name: match[1] if match else 0.0 for name, match in best.items()}

    def recognise(self, items: Items) -> str:
        """The activity with the highest score. A tie goes to the one given first."""
        scores = self.scores(items)
        return max(scores, key=scores.__getitem__)


def most_typical(patterns: Sequence[Items], occurrences: Sequence[Items]) -> Items:
    """The pattern most like the occurrences as a whole; empty if there is none."""
    if not patterns:
        return ()
    alphabet = Alphabet()
    rows, columns = ([alphabet.spell(items) for items in group] for group in (patterns, occurrences))
    likeness = process.cdist(rows, columns, scorer=Levenshtein.normalized_similarity)
    return patterns[int(likeness.sum(axis=1).argmax())]
