"""What is learned about a home's activities."""

from collections.abc import Mapping
from typing import Self

from hallwatch.activity.forest import Forest
from hallwatch.floorplan.section import Section


class ActivityModel(Section):
    """A random forest and the name of each of its classes."""

    classes: tuple[str, ...]
    forest: Forest

    @property
    def names(self) -> tuple[str, ...]:
        """Every activity that can be recognised."""
        return tuple(sorted(set(self.classes)))

    def renamed(self, mapping: Mapping[str, str]) -> Self:
        return self.model_copy(update={"classes": tuple(mapping.get(name, name) for name in self.classes)})
