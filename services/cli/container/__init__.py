"""What runs in each container of a Compose stack."""
