"""Formula text in, a typed expression graph out."""
