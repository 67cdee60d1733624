"""The life cycle of alerts: which findings are one incident, and how its status changes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from hashlib import sha256
from math import inf

from pydantic import JsonValue

from hallwatch.detectors.base import Finding
from hallwatch.messages.alert import SEVERITIES, Alert, Status
from hallwatch.units import HOUR
from hallwatch.wording import duration

# An alert goes back only to remind. Somebody's "normal" or "resolve" closes it as the end of the situation does, but
# its case stays `running` until the situation has really ended, so that the same incident does not ring again at once.
# "Confirm" says that somebody knows, and leaves the alert to end with the situation. Anything else changes nothing.
TRANSITIONS: dict[tuple[Status, str], Status] = {
    ("open", "acknowledge"): "acknowledged",
    ("open", "confirm"): "acknowledged",
    ("open", "resolve"): "resolved",
    ("open", "normal"): "resolved",
    ("open", "ended"): "resolved",
    ("acknowledged", "resolve"): "resolved",
    ("acknowledged", "normal"): "resolved",
    ("acknowledged", "ended"): "resolved",
    ("acknowledged", "remind"): "open",
}

LONGEST_UNTOLD_SECONDS = 11.5 * HOUR
"""Reminders of an urgent alert grow further apart, up to this. One that somebody has closed is raised anew after it."""

MAX_ENDED = 20
"""Ended cases that are kept for feedback that comes late: some months' worth at the default dial."""


@dataclass(slots=True)
class Case:
    """One finding and its alert. A finding that joined another's incident has no alert of its own."""

    detector: str
    finding: Finding
    seen: float
    """When it was last reported; once it has ended, when that was."""
    peak: float
    alert: Alert | None
    joined: str = ""
    """The id of the alert that speaks for it."""
    normal: bool = False
    remind: float | None = None
    """When it rings again, having been answered, if it is still running."""

    def is_open(self) -> bool:
        return self.alert is not None and self.alert.status != "resolved"

    @property
    def ends(self) -> float:
        return inf if self.finding.lasts is None else self.seen + self.finding.lasts


@dataclass(slots=True)
class Cases:
    running: list[Case] = field(default_factory=list)
    ended: list[Case] = field(default_factory=list)


def moment(time: float) -> datetime:
    return datetime.fromtimestamp(time, UTC)


class Ledger:
    """Keeps the cases of one site. Each alert that opens or changes is added to `changes`."""

    def __init__(self, site: str, cases: Cases) -> None:
        self.site = site
        self.cases = cases
        self.changes: list[Alert] = []

    def report(
        self, detector: str, finding: Finding, now: float, moved: float, evidence: Mapping[str, JsonValue]
    ) -> None:
        """Open an alert, unless one that is at least as grave already tells of this incident.

        The resident may last have `moved` to another spot at that time.
        """
        gravity = SEVERITIES.index(finding.severity)
        related = [
            case
            for case in self.cases.running
            if _same_incident(case, finding, moved) and SEVERITIES.index(case.finding.severity) >= gravity
        ]
        for case in related:
            if case.finding.kind == finding.kind:
                case.seen, case.peak = now, max(case.peak, finding.value or 0.0)
                return
        case = Case(detector, finding, now, finding.value or 0.0, None)
        self.cases.running.append(case)
        for other in related:
            if other.alert and other.is_open():
                case.joined = other.alert.id
                self._revise(other, now, {f"also_{finding.kind}": finding.reason})
                return
        self._open(case, now, evidence)

    def _open(self, case: Case, now: float, evidence: Mapping[str, JsonValue]) -> None:
        finding = case.finding
        case.alert = Alert(
            id=self._new_id(finding, now),
            site=self.site,
            category=finding.category,
            kind=finding.kind,
            severity=finding.severity,
            time=moment(now),
            sensor=finding.sensor or None,
            reason=finding.reason,
            evidence={"since": moment(finding.since).isoformat(), **evidence, **finding.evidence},
        )
        self.changes.append(case.alert)

    def _new_id(self, finding: Finding, now: float) -> str:
        taken = {case.alert.id for case in self.cases.running + self.cases.ended if case.alert}
        name = f"{finding.kind}/{finding.sensor or finding.context}/{now:.3f}"
        while (name := sha256(name.encode()).hexdigest()[:16]) in taken:
            pass
        return name

    def end(self, case: Case, now: float) -> None:
        """The situation is over. The alert is resolved once every finding that it speaks for has ended."""
        cases = self.cases
        cases.running[:] = [other for other in cases.running if other is not case]
        case.seen = now
        if case.finding.value is None:
            case.peak = now - case.finding.since
        heir = next((other for other in cases.running if case.alert and other.joined == case.alert.id), None)
        if heir and case.alert:
            heir.alert, heir.remind, case.joined, case.alert = case.alert, case.remind, case.alert.id, None
        self.apply(case, "ended", now)
        cases.ended[:] = [*cases.ended[1 - MAX_ENDED :], case]

    def behind(self, alert: str) -> list[Case]:
        """The cases that an alert speaks for."""
        cases = self.cases.running + self.cases.ended
        return [case for case in cases if alert and alert in (case.joined, case.alert and case.alert.id)]

    def apply(self, case: Case, action: str, now: float, by: str = "") -> None:
        """Move a case's alert on. A verdict on it, `normal` or `confirm`, is published even if the status stays."""
        if case.alert is None:
            return
        status = TRANSITIONS.get((case.alert.status, action), case.alert.status)
        notes: dict[str, JsonValue] = {}
        if action in ("normal", "confirm") and case.alert.evidence.get("feedback") != action:
            notes["feedback"] = action
        if status == case.alert.status and not notes:
            return
        if action == "ended":
            notes["until"] = moment(now).isoformat()
        if status != case.alert.status:
            case.remind = _reminder_after(case, status, now)
        self._revise(case, now, notes | ({"by": by} if by else {}), status)

    def remind(self, case: Case, now: float) -> None:
        """Somebody answered, and nothing has changed since."""
        assert case.alert is not None
        case.remind, finding = None, case.finding
        reason = f"Nothing has changed, {duration(now - finding.since)} after it began. {finding.reason}"
        if case.is_open():
            self._revise(case, now, {"reminder": _reminders(case.alert) + 1}, TRANSITIONS["acknowledged", "remind"])
            self.changes[-1] = case.alert = case.alert.model_copy(update={"reason": reason})
        else:
            again = Case(case.detector, finding._replace(reason=reason), now, case.peak, None)
            self.cases.running.append(again)
            self._open(again, now, {})
            again.finding = finding

    def _revise(self, case: Case, now: float, notes: Mapping[str, JsonValue], status: Status | None = None) -> None:
        assert case.alert is not None
        case.alert = case.alert.model_copy(
            update={
                "status": status or case.alert.status,
                "evidence": {**case.alert.evidence, **notes},
                "revision": case.alert.revision + 1,
                "updated": moment(now),
            }
        )
        self.changes.append(case.alert)


def _reminders(alert: Alert) -> int:
    return count if isinstance(count := alert.evidence.get("reminder"), int) else 0


def _is_urgent(finding: Finding) -> bool:
    return finding.severity in ("high", "critical")


def _reminder_after(case: Case, status: Status, now: float) -> float | None:
    first = case.finding.reminder
    if first is None or case.alert is None:
        return None
    if status == "acknowledged":
        return now + min(first * 2.0 ** min(_reminders(case.alert), 9), max(first, LONGEST_UNTOLD_SECONDS))
    return now + LONGEST_UNTOLD_SECONDS if _is_urgent(case.finding) else None


def _same_incident(case: Case, finding: Finding, moved: float) -> bool:
    """A family's findings are one incident, but for an urgent one that began later, after a move or an answer."""
    known = case.finding
    if not finding.family:
        return (known.kind, known.sensor, known.context) == (finding.kind, finding.sensor, finding.context)
    covers = known.lasts is not None or finding.since <= case.seen or not _is_urgent(finding)
    covers = covers or (case.is_open() and known.sensor == finding.sensor and moved <= case.seen)
    return known.family == finding.family and covers
