"""Opens the detectors' part of a model of format 1, which held only additions to the priors of its day."""

from typing import Any

from hallwatch.detectors.hazard.priors import SILENCE

MERGED = ("out_at_night", "no_sign_of_person")
"""Detectors whose work `no_movement` does."""

RENAMED_TRAITS = {"door": "out"}
LONG_LIE_SHARE = 0.6


def upgrade(stored: dict[str, Any]) -> dict[str, Any]:
    """What was learned of each place is kept. Prices were in another unit, so the built-in ones hold until training."""
    limits, habits = dict(stored["limits"]), dict(stored.get("habits", {}))
    if any([limits.pop(name, None) is not None for name in MERGED]):  # noqa: C419
        limits.setdefault("no_movement", {})
    if "no_movement" in limits:
        curves = limits["no_movement"].get("curves", {})
        own = {RENAMED_TRAITS.get(trait, trait): (*curve, 0.0) for trait, curve in curves.items()}
        silence = SILENCE.model_dump() | {"own": own}
        limits["no_movement"] = {"silence": silence, "budget": LONG_LIE_SHARE * stored["alerts_per_week"]}
    if "overstay" in limits:
        limits["overstay"] = {}
    if "sensor_silent" in limits:
        habits["idle_minutes"], limits["sensor_silent"] = limits["sensor_silent"].get("minutes", {}), {}
    return stored | {"limits": limits, "habits": habits}
