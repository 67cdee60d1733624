"""The route that an alert shows, with the real agents' verdicts."""

from functools import cache

import pytest

from hallwatch.engine import detect
from hallwatch.training import train
from hallwatch.wording import duration
from tests.hallwatch.detectors.homes import DAY, FLAT, HOUR, NOON, fidget, go_out, life, walk

APPROACH = walk(NOON - 15, "sofa", "living_room", "hall")


@cache
def model():
    return train(life(), FLAT, detectors=["overstay", "no_movement"], alerts_only=True)


def sensors(legs):
    return [leg["sensor"] for leg in legs]


@pytest.mark.parametrize(
    ("kind", "stay"), [("overstay", fidget(NOON, "bathroom", HOUR)), ("no_movement", walk(NOON, "bathroom"))]
)
def test_the_route_ends_with_the_stay_that_raised_the_alert_and_the_nearest_with_its_usual_length(kind, stay):
    alert = detect(sorted(APPROACH + stay), model(), until=NOON + 3 * HOUR)[0]
    route, nearest = alert.evidence["route"], alert.evidence["nearest"]
    assert alert.kind == kind
    assert route[-1] == {"sensor": "bathroom", "seconds": pytest.approx(alert.time.timestamp() - NOON, abs=0.1)}
    assert sensors(route).count("bathroom") == sensors(nearest).count("bathroom") == 1
    assert sensors(route)[-2:] == sensors(nearest)[-2:] == ["hall", "bathroom"]
    assert f"usually under {duration(nearest[-1]['seconds'])}." in alert.reason


def test_a_stay_under_several_sensors_of_one_room_is_counted_once():
    (alert,) = detect(walk(NOON, *["hall", "entrance"] * 9, every=200), model())
    (leg,) = alert.evidence["route"]
    assert leg["seconds"] == pytest.approx(alert.time.timestamp() - NOON, abs=0.1)


def test_an_outing_is_not_shown_as_a_stay():
    (alert,) = detect(go_out(NOON), model(), until=NOON + 2 * DAY)
    assert alert.kind == "long_absence"
    assert all(leg["seconds"] < alert.time.timestamp() - NOON - HOUR for leg in alert.evidence.get("route", []))
