"""Readings in, the journal and the clock."""
