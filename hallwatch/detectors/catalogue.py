"""Every detector there is."""

from hallwatch.detectors.base import AnyDetector
from hallwatch.detectors.chatter import Chatter
from hallwatch.detectors.dead_sensor import DeadSensor
from hallwatch.detectors.entry_watch import EntryWatch
from hallwatch.detectors.erratic import Erratic
from hallwatch.detectors.intrusion import Intrusion
from hallwatch.detectors.night_activity import NightActivity
from hallwatch.detectors.night_exit import NightExit
from hallwatch.detectors.no_movement import NoMovement
from hallwatch.detectors.open_door import OpenDoor
from hallwatch.detectors.outlier import Outlier
from hallwatch.detectors.overstay import Overstay
from hallwatch.detectors.pacing import Pacing
from hallwatch.detectors.route import AbnormalRoute
from hallwatch.detectors.search import Search
from hallwatch.detectors.unattended import Unattended

DEFAULT: tuple[type[AnyDetector], ...] = (
    NightExit,
    NoMovement,
    Overstay,
    Unattended,
    OpenDoor,
    Intrusion,
    EntryWatch,
    Search,
    NightActivity,
    Pacing,
    Erratic,
    AbnormalRoute,
    DeadSensor,
    Chatter,
)
"""Hooks are called in this order. `Chatter` comes last, because it may wind the scene back."""

OPTIONAL: tuple[type[AnyDetector], ...] = (Outlier,)
"""These run only in a model that was trained with them."""

DETECTORS = {detector.name: detector for detector in OPTIONAL + DEFAULT}
