"""Whole-home detectors, and the alerts."""
