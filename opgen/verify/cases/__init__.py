"""Test cases. `generated` makes them from a spec alone, with one module for each family's shapes."""
