"""The floorplan's `sources`: brokers that live readings come from."""

from hallwatch.floorplan.section import Section


class Source(Section):
    """One broker and the way its topics map to sensors."""

    broker: str
