"""Turns msopgen's description of an operator into the text of a spec."""
