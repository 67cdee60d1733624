"""A sensor's agent on the wire. It needs only paho and pydantic, and has no database."""
