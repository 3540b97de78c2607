"""The scatter strategy: an indexed store that combines, or whose index differs along the last axis."""
