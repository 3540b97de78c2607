"""What a change does to the operators, in a reviewer's terms."""
