"""Chooses test data under which the result depends on the kernel, and tells whether it did."""
