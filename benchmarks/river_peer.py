"""The peer of `detect`: a CSV log's window features through river's HalfSpaceTrees, scoring and learning.

It is given every advantage: the standard library's CSV reader, our own features, and no work on its scores.
"""

import csv
import sys
from datetime import datetime
from pathlib import Path

from river.anomaly import HalfSpaceTrees

from hallwatch.activity.features import LONG_AGO_SECONDS, WINDOW_EVENTS, standard_features
from hallwatch.events import Event
from hallwatch.floorplan.schema import Floorplan


def main() -> None:
    with Path(sys.argv[1]).open(newline="") as file:
        rows = csv.reader(file)
        next(rows)
        events = [Event(datetime.fromisoformat(row[0]).timestamp(), row[1], row[2]) for row in rows]
    plan = Floorplan.model_validate({"sensors": sorted({event.sensor for event in events})})
    count = len(plan.sensors)
    tops = [7, 24, 86_400, count, count, 3600, count, count, count, count, 5, 3600]
    tops += [WINDOW_EVENTS] * count + [LONG_AGO_SECONDS] * count
    trees = HalfSpaceTrees(limits={number: (0, top) for number, top in enumerate(tops)}, seed=1)
    highest = 0.0
    for _, features in standard_features(events, plan):
        window = dict(enumerate(features))
        highest = max(highest, trees.score_one(window))
        trees.learn_one(window)
    print(highest)


if __name__ == "__main__":
    main()
