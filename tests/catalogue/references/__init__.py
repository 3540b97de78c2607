"""What the operators with indices, scans, order, windows and loops mean, in PyTorch, with calls to compare them on."""

from tests.catalogue.references import general, images, serving

REFERENCES = general.REFERENCES | images.REFERENCES | serving.REFERENCES
"""For each operator, a function of float64 tensors, and its calls: the inputs, and the attrs."""
