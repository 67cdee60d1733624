"""A model carries the priors that it was trained with, so a release that changes them leaves its alerts alone."""

import subprocess
import sys

from tests.hallwatch.detectors.cottage import NEW, SLOW, fitted

RELEASE = """
import sys
from hallwatch.detectors.hazard import priors

if sys.argv[2] == "later":
    for name in ("SILENCE", "STAY"):
        curves = getattr(priors, name)
        halved = {trait: tuple(point / 2 for point in curve) for trait, curve in curves.priors.items()}
        setattr(priors, name, curves.model_copy(update={"priors": halved, "doubt": 0.9, "soonest": 3600.0}))
    priors.BUILT_IN_PRICE /= 9
    priors.BUILT_IN_LADDER = tuple((rate, price / 9) for rate, price in priors.BUILT_IN_LADDER)

from hallwatch import Event, detect, load_model, train

stored = load_model(sys.argv[1])
for model in (stored, train([], stored.floorplan, alerts_only=True)):
    for start in range(1_800_000_000, 1_800_086_400, 11_000):
        for stirs in (1, 20):
            fall = [Event(start, "hall", "ON"), *(Event(start + 9 + 800 * n, "bathroom", "ON") for n in range(stirs))]
            print(detect(fall, model, until=start + 86_400)[0].time, end=" ")
    print()
"""


@fitted(SLOW, NEW)
def test_other_priors_change_a_new_models_alerts_and_not_a_stored_ones(home, tmp_path):
    home.model().save(tmp_path / "model")
    (stored, new), (stored_later, new_later) = (
        subprocess.check_output([sys.executable, "-c", RELEASE, tmp_path / "model", release], text=True).splitlines()
        for release in ("this", "later")
    )
    assert stored == stored_later
    assert new != new_later
