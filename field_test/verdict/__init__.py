"""What a run's attempts add up to: the rule, the schedule, the summary and the findings.

Nothing here reads a clock or a disk. The time, and whatever is needed from a run's folder, are handed in.
"""
