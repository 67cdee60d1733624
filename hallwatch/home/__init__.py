"""What is believed about a home: where the resident is, their visits and rhythm, and which sensors to trust."""
