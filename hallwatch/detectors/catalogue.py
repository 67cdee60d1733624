"""Every detector there is."""

from hallwatch.detectors.alarms import DeviceAlarm
from hallwatch.detectors.base import AnyDetector, Learned
from hallwatch.detectors.entry_watch import EntryWatch
from hallwatch.detectors.erratic import Erratic
from hallwatch.detectors.expectations import Expectations
from hallwatch.detectors.faults import Chatter, DeadSensor
from hallwatch.detectors.intrusion import Intrusion
from hallwatch.detectors.left_on import LeftOn
from hallwatch.detectors.night_activity import NightActivity
from hallwatch.detectors.no_movement import NoMovement
from hallwatch.detectors.open_door import OpenDoor
from hallwatch.detectors.outlier import Outlier
from hallwatch.detectors.overstay import Overstay
from hallwatch.detectors.pacing import Pacing
from hallwatch.detectors.route import AbnormalRoute
from hallwatch.detectors.search import Search
from hallwatch.detectors.temperature import Temperature
from hallwatch.floorplan.schema import Floorplan

DEFAULT: tuple[type[AnyDetector], ...] = (
    NoMovement,
    Overstay,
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
"""Hooks are called in this order."""

OPTIONAL: tuple[type[AnyDetector], ...] = (Outlier,)
"""These run only in a model that was trained with them."""

DEVICES: tuple[type[AnyDetector], ...] = (DeviceAlarm, Temperature, LeftOn)
"""These learn nothing, and are outside the dial."""

ASKED_FOR: tuple[type[AnyDetector], ...] = (Expectations,)
"""These run where the floorplan asks for them."""

DETECTORS = {detector.name: detector for detector in OPTIONAL + DEFAULT + DEVICES + ASKED_FOR}


def for_devices(floorplan: Floorplan) -> dict[str, Learned]:
    """The detectors that this home's devices, and its user's expectations, call for."""
    called = {detector.name: Learned() for detector in DEVICES if floorplan.showing(detector.needs)}
    return called | ({Expectations.name: Learned()} if floorplan.expect or floorplan.announce else {})
