"""Example sites, as data: read them with `hallwatch.simulation.examples.example_floorplan`."""
