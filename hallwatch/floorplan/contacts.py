"""The floorplan's `notify` and `responses`: who is told, and what is set off."""

from hallwatch.floorplan.section import Section


class Notify(Section):
    """Who is told about alerts."""


class Response(Section):
    """A command or a webhook for when an alert opens or ends."""
