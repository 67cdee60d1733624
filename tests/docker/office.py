"""The 41-sensor office, in 48 containers. It is slow, so it runs only when named:

pytest -m docker tests/docker/office.py
"""

import pytest

from tests.docker.engine import CHECKOUT
from tests.docker.stack import detected, openings, peak_mib, stored

pytestmark = [pytest.mark.docker, pytest.mark.timeout(2400)]


def test_the_office_raises_the_alerts_that_detect_does_with_every_agent_under_35_mib(start, hallwatch, tmp_path):
    file = tmp_path / "compose.yml"
    hallwatch("compose", CHECKOUT / "floorplans/office.yaml", "--simulate", "--speed", "max", "-o", file)
    with start(file, HALLWATCH_AGENT_WAIT_SECONDS="55") as stack:
        stack.wait_for_log("console", "Replayed ")
        expected = detected(hallwatch, stack, tmp_path, "office")
        assert stored(stack, "office") == sorted(alert["id"] for alert in expected)
        assert openings(stack.console("hallwatch", "replay", "example/replay.csv", "--json")) == expected
        peaks = [peak_mib(stack, name) for name in stack.inspect() if name.startswith("agent-")]
        print(f"{len(peaks)} agents, {min(peaks):.1f} to {max(peaks):.1f} MiB")
        assert len(peaks) == 41
        assert max(peaks) < 35
