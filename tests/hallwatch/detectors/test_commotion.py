from random import Random

import pytest

from hallwatch.engine import detect
from hallwatch.events import ON
from hallwatch.simulation.resident import run_simulation
from hallwatch.training import train
from tests.hallwatch.detectors.homes import FLAT, HOUR, NOON, at, go_out, kinds, life, opened, trained, untrained, walk

ROOMS = ["kitchen", "entrance", "hall", "bathroom", "hall", "bedroom", "bed", "bedroom", "hall", "living_room", "sofa"]


def jumps(count):
    rng = Random(0)
    return walk(NOON, *(rng.choice(sorted(FLAT.sensors.keys() - {"front_door"})) for _ in range(count)), every=50)


def test_half_an_hour_up_and_about_rings_at_night_and_not_by_day():
    def pottering(start):
        return walk(start, *["kitchen", "entrance", "hall", "living_room", "hall", "entrance"] * 4, every=90)

    assert kinds(opened(trained(), pottering(at("02:00")))) == ["night_activity"]
    assert not opened(trained(), pottering(NOON))


def test_a_trip_to_the_bathroom_at_night_does_not_ring():
    assert not opened(trained(), walk(at("02:00"), "bed", "bedroom", "hall", "bathroom", "hall", "bedroom", every=40))


@pytest.mark.parametrize(("model", "every"), [(trained, 6), (untrained, 36)])
def test_pacing_is_caught_by_fast_and_by_slow_sensors(model, every):
    laps = walk(NOON, *["hall", "living_room"] * (450 // every), every=every)
    assert kinds(opened(model(), laps)) == ["pacing"]


def test_going_to_and_from_the_fridge_is_not_pacing():
    assert not opened(
        trained(), walk(NOON, *["hall", "entrance", "kitchen", "fridge", "kitchen", "entrance"] * 9, every=17)
    )


def test_a_search_while_the_resident_is_out_is_a_security_alert():
    alerts = opened(trained(), go_out(NOON), walk(NOON + HOUR, *[*ROOMS, "fridge"] * 4, every=9))
    assert (alerts[-1].kind, alerts[-1].category) == ("search", "security")


@pytest.mark.parametrize(("opened_on_the_way", "rings"), [([], False), (["fridge"], True)])
def test_with_pets_a_search_takes_a_hand(opened_on_the_way, rings):
    model = trained().under(FLAT.model_copy(update={"pets": True}))
    alerts = opened(model, go_out(NOON), walk(NOON + HOUR, *[*opened_on_the_way, *ROOMS] * 5, every=9))
    assert ("search" in kinds(alerts)) == rings
    assert "search" in kinds(opened(trained(), go_out(NOON), walk(NOON + HOUR, *ROOMS * 5, every=9)))


def test_movement_that_ignores_the_paths_is_caught():
    assert "erratic_movement" in kinds(opened(trained(), jumps(30)))


def test_the_agents_verdicts_alone_raise_an_alert_that_shows_the_route():
    model = train(life(), FLAT, detectors=["abnormal_route"], alerts_only=True)
    (alert,) = detect(jumps(120), model)
    assert alert.kind == "abnormal_route"
    assert {"sensor", "seconds"} == alert.evidence["route"][0].keys()


@pytest.mark.parametrize("activations_only", [False, True])
def test_each_simulated_incident_is_caught_and_nothing_else_rings(activations_only):
    events, incidents = run_simulation(FLAT, days=26, seed=0, incidents=True)
    events = [event for event in events if event.state == ON or not activations_only]
    cut = incidents[0].start - 9 * HOUR
    model = train([event for event in events if event.time < cut], FLAT, alerts_only=True)
    times = [alert.time.timestamp() for alert in detect([event for event in events if event.time >= cut], model)]
    counts = [sum(incident.start < time <= incident.end for time in times) for incident in incidents]
    assert all(1 <= count <= 2 for count in counts)
    assert sum(counts) == len(times)


def test_a_few_minutes_of_fetching_and_carrying_are_not_pacing():
    assert not opened(trained(), walk(NOON, *["hall", "living_room"] * 50, every=4))
