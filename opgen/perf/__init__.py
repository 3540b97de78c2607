"""Estimates of a kernel's time, from a replay of the simulator's trace. Nothing here is a measurement."""
