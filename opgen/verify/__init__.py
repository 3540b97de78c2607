"""Cases, the golden, comparison and reports."""
