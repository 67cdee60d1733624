"""What every service runs on: the loop, the clock, scheduling, shares of the sites, and the rule of health."""
