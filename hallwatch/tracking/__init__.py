"""Who is where: numbers a site's readings and strings them into trajectories."""
