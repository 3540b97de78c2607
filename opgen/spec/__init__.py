"""YAML with positions in, a frozen model out; and the diagnostics."""
