"""Mosquitto as Hallwatch runs it: its configuration, who may log in, what each may do, and the launcher."""
