"""Trains each site from its journal, and pushes the tables to its agents."""
