"""Every detector there is."""

from hallwatch.detectors.base import AnyDetector
from hallwatch.detectors.no_movement import NoMovement
from hallwatch.detectors.overstay import Overstay

DEFAULT: tuple[type[AnyDetector], ...] = (
    NoMovement,
    Overstay,
)

OPTIONAL: tuple[type[AnyDetector], ...] = ()
"""These run only in a model that was trained with them."""

DETECTORS = {detector.name: detector for detector in DEFAULT + OPTIONAL}
