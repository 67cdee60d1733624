"""The benchmarks add and remove sites, so they must never find a real deployment through the environment."""

import os

for setting in ("HALLWATCH_DATA", "HALLWATCH_DATABASE", "HALLWATCH_BROKER"):
    os.environ.pop(setting, None)
