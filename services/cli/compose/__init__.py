"""Writes a Compose file. `context/` links to the files that an image is built with, so that the wheel holds them."""
