"""The SoCs, their legal instructions and their casts, as data."""
