"""A strategy for each stage of a plan: how its tiles are split among the cores and moved."""
