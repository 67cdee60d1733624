"""What people say back, from a phone or from Home Assistant, on its way into the journal."""

from sqlalchemy import Connection

from hallwatch.messages.controls import Feedback
from services.store import audit, commands, outbox


def acknowledge(connection: Connection, site: str, alert: str, by: str) -> None:
    """The escalation stops at once, without waiting for the monitor to have heard."""
    commands.submit(connection, site, Feedback(alert=alert, action="acknowledge", by=by))
    outbox.call_off_escalation(connection, site, alert, "the alert was acknowledged")
    audit.record(connection, by, "acknowledge", site, alert)
