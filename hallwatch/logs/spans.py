"""CASAS's labels, which mark only the first and last event of an activity: `Sleep begin` ... `Sleep end`."""

import re
from collections.abc import Sequence

_MARK = re.compile(r'(.+?)[\s_=]+"?(begin|end)"?', re.I)


def spread_labels(labels: Sequence[str], running: list[str]) -> Sequence[str]:
    """The label in force at each event: that of the activity begun last, of those not yet ended.

    A marked event has its own mark's label. `running` holds the activities still open, from one file to the next.
    """
    marks = {label: (found[1], found[2].lower()) for label in set(labels) if (found := _MARK.fullmatch(label))}
    if not running and all(edge == "end" for _, edge in marks.values()):
        return labels
    spread = []
    current = running[-1] if running else ""
    for label in labels:
        if label not in marks:
            spread.append(label or current)
            continue
        activity, edge = marks[label]
        if activity in running:
            running.remove(activity)
        if edge == "begin":
            running.append(activity)
        spread.append(activity)
        current = running[-1] if running else ""
    return spread
