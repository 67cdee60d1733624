"""Alerts out: contacts, responses, Home Assistant, and the watchdog."""
