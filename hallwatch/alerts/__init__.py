"""From findings and controls to alerts."""
