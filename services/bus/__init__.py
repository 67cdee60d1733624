"""The MQTT connection, the topics and the payloads, written once. Needs only paho and pydantic."""
