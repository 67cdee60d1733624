"""Detectors: each turns what the sensors report into findings of one sort."""
