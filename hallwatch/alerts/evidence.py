"""What goes into every alert's `evidence`, besides what its detector puts there."""

from pydantic import JsonValue

from hallwatch.alerts.ledger import moment
from hallwatch.alerts.snapshot import Memory
from hallwatch.detectors.base import Finding
from hallwatch.messages.aadp import Route, Verdict
from hallwatch.messages.alert import DEVICE_KINDS
from hallwatch.units import MINUTE

ROUTE_SECONDS = 10 * MINUTE
"""A route that ended longer than this before an incident began has nothing to do with it."""

ROUNDING_SECONDS = 0.001
"""Times that are worked back from the lengths of stays may be off by this much."""


def gather_evidence(finding: Finding, memory: Memory) -> dict[str, JsonValue]:
    scene, verdict = memory.scene, memory.verdict
    evidence: dict[str, JsonValue] = {}
    if scene.sensor:
        time = moment(scene.moved).isoformat()
        evidence["last_movement"] = {"time": time, "sensor": scene.sensor, "room": scene.room}
    if finding.category == "system" or finding.kind in DEVICE_KINDS:
        return evidence
    if verdict is not None and verdict.time < finding.since - ROUTE_SECONDS:
        verdict = None
    evidence |= {name: legs for name, legs in _routes(finding, verdict, scene.now).items() if legs}
    if verdict is not None and verdict.blind:
        evidence["degraded"] = True
    if scene.faulty or any(outage.part != "battery" for outage in memory.outages):
        evidence["degraded"] = True
    return evidence


def _routes(finding: Finding, verdict: Verdict | None, now: float) -> dict[str, list[JsonValue]]:
    """A verdict covers only what its agent has judged, so a stay that is itself the incident is added to it."""
    route, nearest = (verdict.route, verdict.nearest) if verdict else ((), ())
    if verdict and finding.stays:
        route, nearest = _leading_up_to(finding.since, verdict)
    seen, usual = ([_leg(stay.sensor, stay.seconds) for stay in stays] for stays in (route, nearest))
    if finding.stays:
        seen.append(_leg(finding.sensor, now - finding.since))
        if finding.usual is not None:
            usual.append(_leg(finding.sensor, finding.usual))
    return {"route": seen, "nearest": usual}


def _leading_up_to(time: float, verdict: Verdict) -> tuple[Route, Route]:
    """A verdict's route and nearest pattern, without the stays that went on past `time`."""
    route, nearest, end = verdict.route, verdict.nearest, verdict.time
    while route and end > time + ROUNDING_SECONDS:
        route, end = route[:-1], end - route[-1].seconds
    while nearest and not (route and nearest[-1].sensor == route[-1].sensor):
        nearest = nearest[:-1]
    return route, nearest


def _leg(sensor: str, seconds: float) -> JsonValue:
    return {"sensor": sensor, "seconds": round(seconds, 1)}
