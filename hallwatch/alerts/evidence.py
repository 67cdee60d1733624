"""What goes into every alert's `evidence`, besides what its detector puts there."""

from pydantic import JsonValue

from hallwatch.alerts.ledger import moment
from hallwatch.alerts.snapshot import Memory
from hallwatch.detectors.base import Finding
from hallwatch.detectors.scene import MINUTE
from hallwatch.messages.aadp import Route

ROUTE_SECONDS = 10 * MINUTE
"""A route that ended longer than this before an incident began has nothing to do with it."""


def gather_evidence(finding: Finding, memory: Memory) -> dict[str, JsonValue]:
    scene, verdict = memory.scene, memory.verdict
    evidence: dict[str, JsonValue] = {}
    if scene.sensor:
        time = moment(scene.moved).isoformat()
        evidence["last_movement"] = {"time": time, "sensor": scene.sensor, "room": scene.room}
    if finding.category == "system":
        return evidence
    if verdict is not None and verdict.time >= finding.since - ROUTE_SECONDS:
        routes = {"route": verdict.route, "nearest": verdict.nearest}
        evidence |= {name: _stays(route) for name, route in routes.items() if route}
        if verdict.blind:
            evidence["degraded"] = True
    if scene.faulty or any(outage.part != "battery" for outage in memory.outages):
        evidence["degraded"] = True
    return evidence


def _stays(route: Route) -> JsonValue:
    return [{"sensor": stay.sensor, "seconds": round(stay.seconds, 1)} for stay in route]
