import re
from pathlib import Path
from typing import get_args

import pytest

from hallwatch.alerts.blindness import PARTS
from hallwatch.detectors.alarms import ALARMS
from hallwatch.detectors.catalogue import DETECTORS, DEVICES
from hallwatch.detectors.left_on import COOKER, WATER
from hallwatch.detectors.temperature import COLD, HOT
from hallwatch.errors import InputError
from hallwatch.floorplan.file import parse_floorplan
from hallwatch.messages.alert import Kind


def test_a_misspelt_kind_in_a_filter_is_refused():
    text = "sensors: [hall]\nresponses:\n  - {kinds: [intruder], webhook: 'http://127.0.0.1:1/'}"
    with pytest.raises(InputError, match="intrusion"):
        parse_floorplan(text, "plan.yaml")


def test_a_filter_can_name_every_kind_that_is_raised_or_documented():
    rows = re.findall(
        r"^\| (.*?) \| (?:care|security|system) \|",
        (Path(__file__).parents[3] / "docs/reference/alerts.md").read_text(),
        re.M,
    )
    assert set(re.findall(r"`(\w+)`", " ".join(rows))) == set(get_args(Kind))
    several = {"entry_watch", *(detector.name for detector in DEVICES)}
    raised = {*DETECTORS, *ALARMS, *(kind for kind, *_ in (*PARTS.values(), COLD, HOT, COOKER, WATER))}
    assert raised - several <= set(get_args(Kind))
