"""Sensors on the home's own broker: Zigbee2MQTT, Home Assistant, ESPHome and any other."""
