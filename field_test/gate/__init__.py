"""The gate: the rule, the plan, the schedule and the attempt."""
