"""DetectingAct: usual routes with their durations, and verdicts at each step."""
